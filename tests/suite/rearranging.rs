//! `move`, `merge` and `edit`, and histories and relations that outgrow one reply.

use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_fields, assert_mentions, column};

#[test]
fn a_namespace_moves_with_all_under_it_or_not_at_all() {
    let sandbox = Sandbox::new();
    let scopes = ["a", "a/b", "ab", "c/b"];
    sandbox.seed(scopes.map(|scope| json!({"content": scope, "scope": scope, "key": "k"})));
    let now = || column(&sandbox.json(&["export"])["memories"], "scope");
    assert_mentions(
        &sandbox.run(&["move", "a", "c"]).stderr,
        &["nothing was moved", "c/b/k"],
    );
    assert_eq!(now(), scopes);
    assert_eq!(sandbox.json(&["move", "a", "a/b"])["moved"], 2);
    assert_eq!(now(), ["a/b", "a/b/b", "ab", "c/b"]);
    sandbox.json(&["move", "a/b", "a"]);
    assert_eq!(now(), scopes);
}

#[test]
fn a_memory_moves_between_stores_with_its_history_relations_and_note() {
    let mut sandbox = Sandbox::new();
    let vault = sandbox.file("vault/other.md", "text").with_file_name("");
    sandbox.set("LARDER_OBSIDIAN_VAULT", vault);
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory(json!({"content": "First", "data": "x".repeat(5000)}));
    sandbox.json(&["promote", &id, "--force"]);
    server.write_memory(json!({"id": id, "content": "Second"}));
    for store in ["project", "global"] {
        let other = server.write_memory(json!({"content": store, "store": store}));
        server.call("memory_relate", json!({"from_id": id, "to_id": other}));
    }
    let before = server.get_memory(&id);
    for store in ["global", "project"] {
        sandbox.json(&["move", &id, "--store", store]);
        let kept = [
            "history",
            "relations",
            "revision",
            "created_at",
            "confirmed_at",
            "promoted_to",
        ];
        let after = server.get_memory(&id);
        assert_eq!(after["store"], store);
        assert_eq!(
            kept.map(|field| &after[field]),
            kept.map(|field| &before[field])
        );
        assert_eq!(sandbox.json(&["stats"])["total"], 3);
    }
    assert_eq!(
        sandbox.json(&["promote", &id])["results"][0]["status"],
        "confirmed"
    );
}

#[test]
fn merging_keeps_the_pin_tags_files_and_relations_of_both() {
    let sandbox = Sandbox::new();
    sandbox.file("project/a.rs", "one\ntwo\n");
    let mut server = sandbox.serve(&[]);
    let old = server.write_memory(
        json!({"content": "Old", "importance": 1, "tags": ["b"], "files": ["a.rs:2"]}),
    );
    let new = server.write_memory(json!({"content": "New", "tags": ["a"]}));
    let third = server.write_memory("Third");
    server.call(
        "memory_relate",
        json!({"from_id": third, "to_id": old, "rel": "needs"}),
    );
    sandbox.json(&["merge", &new, &old]);
    let merged = server.get_memory(&new);
    assert_fields(
        &merged,
        json!({"importance": 1.0, "tags": ["a", "b"], "cites": ["a.rs:2"]}),
    );
    assert_fields(
        &merged["relations"][0],
        json!({"id": third, "rel": "needs", "direction": "in"}),
    );
    assert_eq!(server.get_memory(&old)["superseded_by"], new);
}

#[cfg(unix)]
#[test]
fn an_edit_is_saved_unless_someone_else_was_first() {
    let mut sandbox = Sandbox::new();
    let id = sandbox.serve(&[]).write_memory("First");
    sandbox.set("TMPDIR", sandbox.root.clone());
    let mut edit = |script: &str| {
        let editor = sandbox.file("editor.sh", script);
        sandbox.set("EDITOR", format!("sh {}", editor.display()));
        (sandbox.run(&["edit", &id]), sandbox.json(&["get", &id]))
    };
    assert_fields(&edit("true").1, json!({"content": "First", "revision": 1}));
    assert_fields(
        &edit("echo Second > $1").1,
        json!({"content": "Second", "revision": 2}),
    );
    assert_eq!(edit("echo Dropped > $1; exit 1").1["content"], "Second");

    let race = format!(
        "'{}' write --id {id} Theirs; echo Mine > $1",
        crate::harness::BINARY
    );
    let (run, memory) = edit(&race);
    assert_eq!((run.code, &memory["content"]), (1, &json!("Theirs")));
    let kept = run.stderr.split_once("kept in ").unwrap().1.trim();
    assert_eq!(std::fs::read_to_string(kept).unwrap(), "Mine\n");
}

#[test]
fn a_revision_does_not_copy_an_unchanged_payload_and_none_is_lost() {
    let sandbox = Sandbox::new();
    let payloads = ["a", "b"].map(|letter| letter.repeat(300_000));
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory(json!({"content": "x", "data": payloads[0]}));
    for step in 1..=24 {
        let data = &payloads[step / 10 % 2];
        server.write_memory(json!({"id": id, "importance": step as f64 / 100.0, "data": data}));
    }
    let copy = sandbox.root.join("copy.db");
    sandbox.json(&["backup", copy.to_str().unwrap()]);
    assert!(copy.metadata().unwrap().len() < 2_000_000);

    let whole = sandbox.json(&["get", &id, "--history", "--data"])["history"].take();
    let expected = (0..24).map(|step| payloads[step / 10 % 2].clone());
    assert!(column(&whole, "data").into_iter().eq(expected));
    let mut paged: Vec<Value> = Vec::new();
    loop {
        let before = paged.first().map(|oldest| &oldest["revision"]);
        let arguments = json!({"id": id, "include_history": true, "include_data": true, "history_before": before});
        let page = server.call("memory_get", arguments);
        assert!(page.to_string().len() < 2_000_000);
        paged.splice(..0, page["history"].as_array().unwrap().clone());
        if page["more_history"] != true {
            break;
        }
    }
    assert!(json!(paged) == whole);
}

#[test]
fn export_pages_are_bounded_and_import_whole() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    let mut server = sandbox.serve(&[]);
    let data = |letter: &str| letter.repeat(1 << 20);
    let id = server.write_memory(json!({"content": "x", "data": data(".")}));
    for (step, letter) in [".", ".", "-", "-", "+", "*", "/", "="]
        .into_iter()
        .enumerate()
    {
        server.write_memory(
            json!({"id": id, "data": data(letter), "importance": step as f64 / 100.0}),
        );
    }
    let (mut entry_offset, mut pages) = (json!(0), 0);
    while !entry_offset.is_null() {
        let page = server.call("memory_export", json!({"entry_offset": entry_offset}));
        assert!(page.to_string().len() < 6 << 20);
        other.seed(page["memories"].as_array().unwrap().clone());
        (entry_offset, pages) = (page["next_entry_offset"].clone(), pages + 1);
    }
    assert_eq!(pages, 2);
    assert!(other.json(&["export"]) == sandbox.json(&["export"]));
}

#[test]
fn relations_come_in_pages() {
    let sandbox = Sandbox::new();
    let spokes = (0..150).map(|n| json!({"id": format!("s{n}"), "content": format!("spoke {n}")}));
    let relations: Vec<Value> = (0..150)
        .map(|n| json!({"to_id": format!("s{n}")}))
        .collect();
    sandbox.seed(spokes.chain([json!({"id": "hub", "content": "hub", "relations": relations})]));
    let mut server = sandbox.serve(&[]);
    let first = server.call("memory_get", json!({"id": "hub"}));
    let rest = server.call("memory_get", json!({"id": "hub", "relations_offset": 100}));
    assert_eq!(
        (&first["more_relations"], &rest["more_relations"]),
        (&json!(50), &Value::Null)
    );
    let paged = [
        column(&first["relations"], "id"),
        column(&rest["relations"], "id"),
    ]
    .concat();
    assert_eq!(
        paged,
        column(&sandbox.json(&["get", "hub"])["relations"], "id")
    );
}
