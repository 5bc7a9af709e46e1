//! What counts as a use, and how strength follows from uses and time.

use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::{Client, Sandbox, assert_fields, days_ago};

const ID: &str = "11111111-1111-4111-8111-111111111111";
const TEXT: &str = "Rotate the signing certificate";

fn use_counts(server: &mut Client) -> Vec<u64> {
    let export = server.call("memory_export", json!({}));
    let memories = export["memories"].as_array().unwrap();
    memories
        .iter()
        .map(|memory| memory["use_count"].as_u64().unwrap())
        .collect()
}

#[rstest]
#[case::touch("memory_touch", json!({"id": ID}), 3)]
#[case::get("memory_get", json!({"id": ID}), 1)]
#[case::repeated_write("memory_write", json!({"content": TEXT}), 1)]
#[case::block("memory_context", json!({"query": "signing certificate"}), 1)]
#[case::block_with_no_query("memory_context", json!({}), 0)]
#[case::search("memory_search", json!({"query": "signing certificate"}), 0)]
#[case::list("memory_list", json!({}), 0)]
fn three_calls_in_an_hour_count_as(
    #[case] tool: &str,
    #[case] arguments: Value,
    #[case] uses: u64,
    #[values(0, 2)] age_in_days: i64,
) {
    let sandbox = Sandbox::new();
    sandbox.seed([json!({"id": ID, "content": TEXT, "created_at": days_ago(age_in_days)})]);
    for _ in 0..3 {
        let mut server = sandbox.serve(&[]);
        server.call(tool, arguments.clone());
        server.close();
    }
    let mut server = sandbox.serve(&[]);
    assert_eq!(use_counts(&mut server), [uses]);
    assert_eq!(
        server.get_memory(ID)["revision"],
        1,
        "a use is not a change"
    );
}

#[test]
fn a_read_counts_again_after_an_hour() {
    let sandbox = Sandbox::new();
    sandbox.seed([json!({"id": ID, "content": TEXT, "use_count": 4, "last_used_at": days_ago(1)})]);
    sandbox.json(&["get", ID]);
    assert_eq!(use_counts(&mut sandbox.serve(&[])), [5]);
}

#[test]
fn only_the_first_three_entries_of_a_block_count() {
    let sandbox = Sandbox::new();
    let hosts = ["heron", "otter", "lynx", "marten", "badger"];
    sandbox.seed(hosts.map(|host| json!({"content": format!("{TEXT} on {host}")})));
    assert_eq!(sandbox.json(&["context", TEXT])["count"], 5);
    assert_eq!(use_counts(&mut sandbox.serve(&[])).iter().sum::<u64>(), 3);
}

#[test]
fn a_read_succeeds_while_another_program_holds_the_write_lock() {
    let sandbox = Sandbox::new();
    sandbox.seed([json!({"id": ID, "content": TEXT, "created_at": days_ago(2)})]);
    let other = rusqlite::Connection::open(sandbox.store()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();

    let mut server = sandbox.serve(&[]);
    assert_eq!(server.get_memory(ID)["content"], TEXT);
    assert_eq!(
        server.call("memory_context", json!({"query": TEXT}))["count"],
        1
    );
}

#[rstest]
#[case::fresh(0, 0.5, 0, "30", 1.0)]
#[case::one_half_life(0, 0.5, 30, "30", 0.5)]
#[case::shorter_half_life(0, 0.5, 30, "10", 0.125)]
#[case::much_used(31, 0.25, 60, "30", 1.5)]
#[case::pinned(0, 1.0, 3000, "30", 1.5)]
fn strength_follows_the_formula(
    #[case] uses: u32,
    #[case] importance: f64,
    #[case] days: i64,
    #[case] half_life: &str,
    #[case] expected: f64,
) {
    let mut sandbox = Sandbox::new();
    sandbox.set("LARDER_HALF_LIFE_DAYS", half_life);
    sandbox.seed([json!({
        "id": ID, "content": TEXT, "use_count": uses, "importance": importance,
        "created_at": days_ago(4000), "last_used_at": days_ago(days),
    })]);
    let mut server = sandbox.serve(&[]);
    let assert_strength = |memory: &Value, expected: f64| {
        let strength = memory["strength"].as_f64().unwrap();
        assert!(
            (strength - expected).abs() < 0.002,
            "{expected} in {memory}"
        );
    };
    assert_strength(
        &server.call("memory_list", json!({"sort": "strength"}))["results"][0],
        expected,
    );

    let touched = server.call("memory_touch", json!({"id": ID}));
    assert_fields(&touched, json!({"id": ID, "use_count": uses + 1}));
    assert_strength(&touched, f64::from(uses + 2).powf(0.6) * (0.5 + importance));
}
