//! The `kb` toolset. `tests/e2e/kb_differential.py` compares it with the real package.

use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::{Client, Sandbox, assert_mentions};
use crate::import::{KB, database};

const ALONE: [&str; 2] = ["--tools", "kb"];

#[track_caller]
fn say(server: &mut Client, tool: &str, arguments: Value) -> String {
    let result = server.call_raw(tool, arguments);
    assert_ne!(result["isError"], true, "{result}");
    assert_eq!(
        result["structuredContent"],
        json!({"result": result["content"][0]["text"]})
    );
    result["content"][0]["text"].as_str().unwrap().to_owned()
}

fn ids(text: &str) -> Vec<u32> {
    let lines = text.lines().filter_map(|line| line.strip_prefix("id="));
    lines
        .map(|line| line.split(' ').next().unwrap().parse().unwrap())
        .collect()
}

fn moved_in() -> (Sandbox, Client) {
    let sandbox = Sandbox::new();
    database(&sandbox.home.join(".ai-memory/kb.db"), KB);
    let server = sandbox.serve(&ALONE);
    (sandbox, server)
}

#[test]
fn the_old_database_is_there_on_first_use_in_the_old_layouts() {
    let (sandbox, mut server) = moved_in();
    let expected = "\
id=1 | shop/db/pool  tags=['db', 'café']  created: 2025-03-01  updated: 2025-03-02
Pool size
twenty connections
relations (3):
  [see_also] <-- id=4 | shop/style/naming — A key with a slash  (updated: 2025-03-02)
  [caused_by] --> id=2 | shop/db/outage — March outage  (updated: 2025-03-02)
  [part_of] --> id=5 | shop/editor — Only a title  (updated: 2025-03-02)

--- data ---
max=20";
    assert_eq!(
        say(&mut server, "get", json!({"id": "1", "include_data": true})),
        expected
    );
    assert_eq!(
        say(&mut server, "search", json!({"query": "twenty"})),
        "id=1 | shop/db/pool  updated: 2025-03-02\n  Pool size\n  **twenty** connections"
    );
    assert_eq!(
        say(&mut server, "list", json!({"ns": "shop/db", "limit": 1})),
        "id=1 | shop/db/pool | Pool size | 2025-03-02\n(1 of 2 — use offset=1 for more)"
    );
    assert_eq!(
        say(&mut server, "list_namespaces", json!({})),
        "shop (2) 2025-03-02\nshop/db (2) 2025-03-02"
    );
    let new = json!({"ns": "a", "key": "b", "title": "c"});
    assert_eq!(say(&mut server, "save", new), "Created: a/b (id=7)");
    assert!(!sandbox.store().exists());
}

#[test]
fn doctor_and_import_both_point_to_the_store_that_took_it_in() {
    let (sandbox, mut server) = moved_in();
    say(&mut server, "list", json!({}));
    let path = sandbox.home.join(".ai-memory/kb.db");
    database(
        &path,
        "INSERT INTO entries (ns, key, title) VALUES ('late', 'k', 'Late')",
    );
    assert_mentions(
        &sandbox.run(&["doctor"]).stdout,
        &["has changed", "--global"],
    );
    let import = |flag| sandbox.run(&["import", path.to_str().unwrap(), flag]);
    assert_mentions(&import("--dry-run").stderr, &["add --global"]);
    assert_mentions(&import("--global").stdout, &["1 created", "4 unchanged"]);
    assert_eq!(ids(&say(&mut server, "list", json!({"ns": "late"}))), [7]);
}

#[test]
fn db_path_names_the_database_which_stays_as_it_was() {
    let mut sandbox = Sandbox::new();
    let path = sandbox.root.join("kb.db");
    database(&path, KB);
    let bytes = std::fs::read(&path).unwrap();
    sandbox.set("DB_PATH", &path);
    assert_eq!(
        say(&mut sandbox.serve(&ALONE), "delete", json!({"id": 2})),
        "Deleted id=2"
    );
    assert_eq!(
        ids(&say(&mut sandbox.serve(&ALONE), "list", json!({}))),
        [1, 4, 5]
    );
    assert_eq!(std::fs::read(&path).unwrap(), bytes);
    assert!(sandbox.root.join("kb.larder.db").exists());
}

#[test]
fn reading_an_empty_knowledge_base_creates_nothing() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&ALONE);
    let answers = [
        ("list", json!({}), "No entries found."),
        ("list_namespaces", json!({}), "No namespaces found."),
        ("search", json!({"query": "a OR b"}), "No results."),
        ("get", json!({"id": 1}), "Not found: id=1"),
        (
            "get_relations",
            json!({"id": 1}),
            "No relations found for id=1",
        ),
        ("delete", json!({"id": 1}), "Not found: id=1"),
    ];
    for (tool, arguments, expected) in answers {
        assert_eq!(say(&mut server, tool, arguments), expected);
    }
    assert!(sandbox.files().is_empty());
}

#[test]
fn save_patches_clears_renames_and_never_overwrites() {
    let (_sandbox, mut server) = moved_in();
    let taken = "Error: shop/db/pool already exists (id=1) — pass id=1 to update it";
    let steps = [
        (
            json!({"ns": "shop/db", "key": "pool", "title": "Pool size"}),
            taken,
        ),
        (json!({"id": 2, "key": "pool"}), taken),
        (json!({"id": 9, "title": "x"}), "Not found: id=9"),
        (
            json!({"id": 1, "data": "", "tags": [], "description": "", "ns": "ops"}),
            "Updated: ops/pool (id=1) — fields: ns, description, tags, data",
        ),
    ];
    for (arguments, expected) in steps {
        assert_eq!(say(&mut server, "save", arguments), expected);
    }
    for refused in [
        json!({"id": 1}),
        json!({"id": 1, "title": " "}),
        json!({"ns": "a", "key": "b"}),
    ] {
        assert!(say(&mut server, "save", refused).starts_with("Error: "));
    }
    let entry = say(&mut server, "get", json!({"id": 1, "include_data": true}));
    assert!(entry.starts_with("id=1 | ops/pool  created: 2025-03-01") && !entry.contains("data"));
    assert_mentions(&entry, &["\nPool size\nrelations (3):"]);
    assert_eq!(ids(&say(&mut server, "list", json!({})))[0], 1);
}

#[test]
fn relations_go_with_a_null_name_and_with_their_entry() {
    let (_sandbox, mut server) = moved_in();
    assert_eq!(
        say(&mut server, "relate", json!({"from_id": 2, "to_id": 1})),
        "Related 2 --[see_also]--> 1"
    );
    let unlink = json!({"from_id": 1, "to_id": 2, "rel": null});
    assert_eq!(
        say(&mut server, "relate", unlink),
        "Unrelated 1 <--> 2 (2 removed)"
    );
    say(&mut server, "delete", json!({"id": 1}));
    assert_eq!(
        say(&mut server, "get_relations", json!({"id": 5})),
        "No relations found for id=5"
    );
}

#[rstest]
#[case("pool", &[1, 2])]
#[case("pool AND twenty", &[1])]
#[case("pool NOT twenty", &[2])]
#[case("twenty OR slash", &[1, 4])]
#[case("title:pool", &[1])]
#[case("title:(outage OR slash) NOT exhausted", &[4])]
#[case("data:max OR tags:cafe", &[1])]
#[case("why was the connection lost?", &[1])]
#[case("(pool AND", &[1, 2])]
#[case("\"unclosed C++ a:b", &[])]
fn search_honours_operators_and_is_never_a_syntax_error(
    #[case] query: &str,
    #[case] expected: &[u32],
) {
    let (_sandbox, mut server) = moved_in();
    let answer = say(&mut server, "search", json!({"query": query}));
    let mut found = ids(&answer);
    found.sort();
    assert_eq!(found, expected, "{answer}");
    assert_eq!(found.is_empty(), answer == "No results.");
}

#[test]
fn parallel_replacements_lose_no_edit() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&ALONE);
    let slots = |word: &str| (0..40).map(|n| format!("<{word} {n}>")).collect::<String>();
    say(
        &mut server,
        "save",
        json!({"ns": "a", "key": "b", "title": "c", "data": slots("old")}),
    );
    std::thread::scope(|scope| {
        for first in [0, 10, 20, 30] {
            let mut writer = sandbox.serve(&ALONE);
            scope.spawn(move || {
                for n in first..first + 10 {
                    let edit = json!({"id": 1, "old_string": format!("<old {n}>"), "new_string": format!("<new {n}>")});
                    writer.begin("tools/call", json!({"name": "replace", "arguments": edit}));
                }
                writer.close();
            });
        }
    });
    assert!(
        say(&mut server, "get", json!({"id": 1, "include_data": true})).ends_with(&slots("new"))
    );
    let ambiguous = json!({"id": 1, "old_string": "new", "new_string": "x"});
    assert_mentions(
        &say(&mut server, "replace", ambiguous),
        &["Error:", "40 times"],
    );
}

#[test]
fn beside_the_memory_toolset_both_see_one_store() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&["--tools", "memory,kb"]);
    let keyless = server.write_memory("No key here");
    say(
        &mut server,
        "save",
        json!({"ns": "a", "key": "b", "title": "First"}),
    );
    assert_mentions(
        &say(&mut server, "get", json!({"id": 1})),
        &[&format!("general/{}", &keyless[..8])],
    );
    server.call("memory_delete", json!({"id": "a/b"}));
    assert_eq!(say(&mut server, "get", json!({"id": 2})), "Not found: id=2");
    let again = json!({"ns": "a", "key": "b", "title": "Second"});
    assert_eq!(say(&mut server, "save", again), "Created: a/b (id=3)");
    // The first, which had only a title, has now lost its key too.
    let export = sandbox.file("export.json", sandbox.run(&["export"]).stdout);
    assert_eq!(
        Sandbox::new().json(&["import", export.to_str().unwrap()])["created"],
        3
    );
    assert!(sandbox.store().exists());
}

#[test]
fn a_zero_is_a_number_as_it_is_to_the_package() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&["--tools", "kb"]);
    let entry = json!({"ns": "shop", "key": "pool", "title": "Pool"});
    say(&mut server, "save", entry);
    let listed = say(&mut server, "list", json!({"limit": 0}));
    assert_eq!(listed, "No entries found.");
    assert_eq!(say(&mut server, "get", json!({"id": 0})), "Not found: id=0");
}
