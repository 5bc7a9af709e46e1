//! Files that are odd, too large or not memories at all.

use rstest::rstest;
use serde_json::json;

use super::*;
use crate::harness::{assert_fields, assert_mentions};

#[rstest]
#[case::numbers("x.json", format!("[{}0]", "0,".repeat(20_000)), "more than 10000")]
#[case::wide("x.json", format!(r#"[{{"content":"a","data":[{}0]}}]"#, "0,".repeat(500_000)), "500000 values")]
#[case::deep("x.json", format!(r#"[{{"content":"a","data":{}{}}}]"#, "[".repeat(9999), "]".repeat(9999)), "128 deep")]
#[case::deep_note("x.md", format!("---\na: {}{}\n---\nText", "[".repeat(999), "]".repeat(999)), "64 deep")]
fn a_file_past_a_limit_is_refused_by_name(
    #[case] name: &str,
    #[case] text: String,
    #[case] cause: &str,
) {
    let sandbox = Sandbox::new();
    let finished = sandbox.run(&["import", sandbox.file(name, text).to_str().unwrap()]);
    assert_eq!(finished.code, 1);
    assert_mentions(&finished.stderr, &[cause]);
    assert!(!sandbox.store().exists());
}

#[cfg(unix)]
#[test]
fn too_large_a_file_is_refused_unread() {
    let sandbox = Sandbox::new();
    let path = sandbox.root.join("huge.json");
    std::fs::File::create(&path)
        .unwrap()
        .set_len(1 << 40)
        .unwrap();
    assert_mentions(
        &sandbox.run(&["import", path.to_str().unwrap()]).stderr,
        &["1024 MiB"],
    );
}

#[rstest]
#[case(r#"{"type":"_aim","source":"mcp-knowledge-graph"}"#)]
#[case(r#"{"_meta":{"version":2}}"#)]
fn a_marker_line_and_half_an_emoji_cost_nothing(#[case] marker: &str) {
    let sandbox = Sandbox::new();
    let entity = r#"{"type":"entity","name":"Deploy","observations":["Well \ud83d"]}"#;
    let path = sandbox.file("m.jsonl", format!("{marker}\n{entity}"));
    assert_eq!(counts(&import(&sandbox, &path)), [1, 0, 0, 1, 0]);
    assert_eq!(get(&sandbox, "Deploy")["content"], "- Well \u{fffd}");
}

#[test]
fn a_secret_in_a_relations_name_is_redacted() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6");
    let graph = json!({
        "entities": [{"name": "A"}, {"name": "B"}],
        "relations": [{"from": "A", "to": "B", "relationType": token}],
    });
    let export = json!([
        {"id": "c", "content": "C"},
        {"id": "d", "content": "D", "relations": [{"rel": token, "to_id": "c"}]},
    ]);
    for source in [graph, export] {
        let report = import(&sandbox, &sandbox.file("source.json", source.to_string()));
        assert!(
            report["relations"] == 1 && !report.to_string().contains(&token),
            "{report}"
        );
    }
    assert!(!json!(exported(&sandbox)).to_string().contains(&token));
}

#[test]
fn privacy_confirmation_and_citations_come_in() {
    let sandbox = Sandbox::new();
    let record = json!({
        "content": "The pool holds 20", "private": true, "confirmed_at": "2026-02-01T00:00:00Z",
        "files": ["db.rs", "src/"],
        "cites": [{"file": "db.rs", "start": 2, "end": 3, "hash": "h", "text": "pool = 20"}],
    });
    import_thoroughly(
        &sandbox,
        &sandbox.file("export.json", json!([record]).to_string()),
    );
    assert_fields(&exported(&sandbox)[0], record);
}

#[test]
fn a_store_that_holds_only_its_marker_is_empty() {
    let sandbox = Sandbox::new();
    let path = sandbox.file("m.jsonl", r#"{"type":"_aim"}"#);
    assert_eq!(counts(&import(&sandbox, &path)), [0, 0, 0, 1, 0]);
}

#[test]
fn many_records_of_one_text_are_told_apart_by_title_and_payload() {
    let sandbox = Sandbox::new();
    let record = |n: u8| json!({"content": "Same", "title": format!("T{}", n % 10), "data": format!("{}", n / 10)});
    let mut records = Vec::from_iter((0..30).chain([7]).map(record));
    records.push(json!({"content": "Same", "title": "T3"}));
    let path = sandbox.file("export.json", json!(records).to_string());
    assert_eq!(
        counts(&import_thoroughly(&sandbox, &path)),
        [30, 0, 2, 0, 0]
    );
}
