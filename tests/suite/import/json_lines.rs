//! The JSON Lines of server-memory and CortexGraph.

use serde_json::json;

use super::*;
use crate::harness::{assert_fields, assert_mentions, column};

const GRAPH: &str = r#"{"type":"entity","name":"Shop API","entityType":"Service","observations":["In Rust, mostly","数据库"]}
{"type":"entity","name":"Postgres","entityType":"database","observations":[]}
{"type":"relation","from":"Shop API","to":"postgres","relationType":"depends_on"}
{"type":"relation","from":"Nobody","to":"Postgres","relationType":"knows"}"#;

#[test]
fn an_entity_is_one_memory_and_a_dangling_relation_a_warning() {
    for bytes in spellings(GRAPH) {
        let sandbox = Sandbox::new();
        let report = import_thoroughly(&sandbox, &sandbox.file("memory.json", bytes));
        assert_eq!(counts(&report), [2, 0, 0, 0, 1]);
        assert_mentions(&report["warnings"].to_string(), &["Nobody", "missing"]);
        let expected = json!({"content": "- In Rust, mostly\n- 数据库", "kind": "service"});
        assert_fields(&get(&sandbox, "Shop API"), expected);
        assert_eq!(relations(&sandbox), ["Shop API depends_on Postgres"]);
    }
}

#[test]
fn the_same_graph_is_read_from_a_list_and_from_read_graph() {
    let lines: Vec<&str> = GRAPH.lines().collect();
    let (entities, links) = (lines[..2].join(","), lines[2..].join(","));
    for text in [
        format!("[{entities},{links}]"),
        format!(r#"{{"entities":[{entities}],"relations":[{links}]}}"#),
    ] {
        let sandbox = Sandbox::new();
        assert_eq!(
            counts(&import(&sandbox, &sandbox.file("graph.json", text))),
            [2, 0, 0, 0, 1]
        );
    }
}

#[test]
fn a_new_observation_is_a_new_revision() {
    let sandbox = Sandbox::new();
    import(&sandbox, &sandbox.file("memory.jsonl", GRAPH));
    let again = r#"{"type":"entity","name":"Shop API","observations":["数据库","Has a queue"]}"#;
    let report = import(
        &sandbox,
        &sandbox.file("memory.jsonl", format!("{GRAPH}\n{again}")),
    );
    assert_eq!(counts(&report), [0, 1, 1, 0, 0]);
    let expected = json!({"content": "- In Rust, mostly\n- 数据库\n- Has a queue", "revision": 2});
    assert_fields(&get(&sandbox, "Shop API"), expected);
}

#[test]
fn damaged_lines_are_named_and_the_rest_comes_in() {
    let sandbox = Sandbox::new();
    let lines: [&[u8]; 5] = [
        br#"{"type":"entity","name":"Cut","obser"#,
        GRAPH.as_bytes(),
        br#"{"type":"entity","name":"A"}{"type":"entity","name":"B"}"#,
        br#"{"type":"entity","observations":["nameless"]}"#,
        b"{\"type\":\"entity\",\"name\":\"\xe6\x95",
    ];
    let report = import_with(
        &sandbox,
        &sandbox.file("memory.jsonl", lines.join(&b'\n')),
        &[],
        1,
    );
    assert_eq!(
        column(&report["problems"], "place"),
        ["line 1", "line 6", "line 7", "line 8"]
    );
    assert_eq!(counts(&report), [2, 0, 0, 4, 1]);
}

#[test]
fn the_last_line_of_a_cortexgraph_id_wins() {
    let sandbox = Sandbox::new();
    let [pool, outage, gone] = [1, 2, 3].map(|n| format!("0000000{n}-1111-4222-8333-444455556666"));
    let memory = |id: &str, content: &str, uses: u32| {
        json!({
            "id": id, "content": content, "meta": {"tags": ["db"], "context": "review", "extra": {}},
            "created_at": 1_769_851_800, "last_used": 1_769_851_800 + uses, "use_count": uses, "strength": 2.0,
        })
    };
    let link = |id: &str, to: &str| json!({"id": id, "from_memory_id": outage, "to_memory_id": to, "relation_type": "causes"});
    let log = |lines: &[Value]| {
        lines
            .iter()
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    let deletion = |id: &str| json!({"id": id, "_deleted": true});
    let memories = [
        memory(&pool, "Pool", 0),
        memory(&outage, "Outage", 0),
        memory(&gone, "Gone", 0),
        memory(&pool, "Pool", 5),
        deletion(&gone),
    ];
    sandbox.file("cg/memories.jsonl", log(&memories));
    sandbox.file(
        "cg/relations.jsonl",
        log(&[
            link("a", &pool),
            link("b", &outage),
            link("c", &gone),
            deletion("b"),
        ]),
    );
    sandbox.file("cg/promoted.md", "Not a memory of its own");

    assert_eq!(
        counts(&import_thoroughly(&sandbox, &sandbox.root.join("cg"))),
        [2, 0, 0, 1, 1]
    );
    let expected = json!({
        "id": pool, "use_count": 5, "tags": ["db"], "importance": 0.95, "data": r#"{"context":"review"}"#,
        "created_at": "2026-01-31T09:30:00Z", "last_used_at": "2026-01-31T09:30:05Z",
    });
    assert_fields(&exported(&sandbox)[0], expected);
    assert_eq!(relations(&sandbox), ["Outage causes Pool"]);
    assert_eq!(
        counts(&import(&sandbox, &sandbox.root.join("cg/memories.jsonl"))),
        [0, 0, 2, 1, 0]
    );
}
