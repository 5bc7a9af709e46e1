//! Our own export, and that of links-enos.

use rstest::rstest;
use serde_json::{Value, json};

use super::*;
use crate::harness::{assert_fields, assert_mentions, column};

fn file_of(sandbox: &Sandbox, memories: Value) -> std::path::PathBuf {
    sandbox.file("in.json", format!("{:#}", json!({"memories": memories})))
}

/// Has every field in use, two memories of one text, and a gap in its numbers.
fn lived_in() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.file("project/db.toml", "pool = 20");
    let mut server = sandbox.serve(&[]);
    let pool = server.write_memory(json!({
        "content": " Pool is 10\r\n\u{0}\u{1b}[31m 🍮 ", "scope": "shop/db", "key": "pool/size",
        "tags": ["db", "a, b"], "data": "{\"max\": 10}", "kind": "fact", "importance": 0.1 + 0.2,
    }));
    server.write_memory(json!({"id": pool, "content": "Pool is 20", "title": "Pool"}));
    server.write_memory(json!({"id": pool, "tags": ["db"]}));
    server.call("memory_touch", json!({"id": pool}));
    let [erased, deleted, twin, _] =
        ["Erased", "Deleted", "Twin to be", "Twin"].map(|text| server.write_memory(text));
    server.call_raw("memory_write", json!({"id": twin, "content": "Twin"}));
    server.call(
        "memory_relate",
        json!({"from_id": pool, "to_id": twin, "rel": "part_of"}),
    );
    server.call("memory_relate", json!({"from_id": deleted, "to_id": pool}));
    server.call("memory_delete", json!({"id": deleted}));
    server.call("memory_delete", json!({"id": erased, "hard": true}));
    server.close();
    (sandbox, pool)
}

fn carry(from: &Sandbox, to: &Sandbox) -> std::path::PathBuf {
    to.file("carried.json", from.run(&["export"]).stdout)
}

#[test]
fn every_field_relation_and_revision_comes_back() {
    let ((first, _), second) = (lived_in(), Sandbox::new());
    let report = import_thoroughly(&second, &carry(&first, &second));
    assert_eq!(counts(&report), [4, 0, 0, 0, 2]);
    assert_eq!(report["warnings"], json!([]));
    assert_eq!(exported(&second), exported(&first));
    assert_eq!(
        second.json(&["search", "pool"])["results"][0]["title"],
        "Pool"
    );
}

#[test]
fn fields_that_only_an_import_sets_come_back() {
    let sandbox = Sandbox::new();
    let record = json!({
        "id": "0b9e6b0e-1111-4222-8333-444455556666", "number": 7, "aliases": ["old-7"],
        "content": "Text", "shared": true, "files": ["db.toml"], "file_hashes": {"db.toml": "ab"},
        "promoted_to": {"obsidian": "Larder/Text.md"}, "use_count": 3,
        "superseded_by": "0b9e6b0e-1111-4222-8333-444455557777",
        "last_used_at": "2025-06-01T00:00:00.250Z",
    });
    import_thoroughly(&sandbox, &file_of(&sandbox, json!([record])));
    assert_fields(&exported(&sandbox)[0], record);
}

#[test]
fn a_later_export_brings_its_revisions_and_an_earlier_one_undoes_nothing() {
    let ((first, pool), second) = (lived_in(), Sandbox::new());
    let early = second.file("early.json", first.run(&["export"]).stdout);
    import(&second, &early);
    for text in ["Pool is 30", "Pool is 40"] {
        first.json(&["write", text, "--id", &pool]);
    }
    assert_eq!(
        counts(&import(&second, &carry(&first, &second))),
        [0, 1, 3, 0, 0]
    );
    assert_eq!(exported(&second), exported(&first));
    assert_eq!(counts(&import(&second, &early)), [0, 0, 3, 1, 0]);
    assert_eq!(exported(&second), exported(&first));
}

#[test]
fn a_deletion_or_a_restore_here_outlasts_the_next_import() {
    let sandbox = Sandbox::new();
    let id = "0b9e6b0e-1111-4222-8333-444455556666";
    let records = json!([
        {"content": "Live"},
        {"id": id, "content": "Deleted", "deleted": true, "updated_at": "2025-01-01"},
    ]);
    let file = file_of(&sandbox, records);
    import(&sandbox, &file);
    let live = column(&sandbox.json(&["list"])["results"], "id").remove(0);
    sandbox.json(&["delete", &live]);
    sandbox.json(&["restore", id]);
    let report = import(&sandbox, &file);
    assert_mentions(
        &report["left_out"].to_string(),
        &["record 1", "deleted here"],
    );
    assert_eq!(column(&sandbox.json(&["list"])["results"], "id"), [id]);
}

#[test]
fn a_repeat_is_the_same_memory_and_counts_no_use() {
    let sandbox = Sandbox::new();
    sandbox.json(&["write", "Known", "--tags", "a"]);
    let records = json!([
        {"id": "0b9e6b0e-1111-4222-8333-444455556666", "content": "Known\n", "tags": ["b"]},
        {"id": "n1", "content": "New", "importance": 0.2},
        {"id": "n2", "content": "New", "importance": 0.9, "tags": "c"},
    ]);
    let report = import(&sandbox, &file_of(&sandbox, records.clone()));
    assert_eq!(counts(&report), [1, 1, 1, 0, 0]);
    assert_eq!(
        counts(&import(&sandbox, &file_of(&sandbox, records))),
        [0, 0, 3, 0, 0]
    );
    assert_fields(
        &exported(&sandbox)[0],
        json!({"tags": ["a", "b"], "use_count": 0}),
    );
    assert_eq!(
        get(&sandbox, "0b9e6b0e-1111-4222-8333-444455556666")["content"],
        "Known"
    );
    assert_eq!(get(&sandbox, "n1")["id"], get(&sandbox, "n2")["id"]);
}

#[rstest]
#[case::no_content(json!({"title": "x"}), "no content")]
#[case::blank(json!({"content": " "}), "content is empty")]
#[case::not_text(json!({"content": 5}), "content must be text")]
#[case::not_a_record(json!("text"), "an object")]
#[case::importance(json!({"content": "x", "importance": 7}), "from 0 to 1")]
#[case::ambiguous_date(json!({"content": "x", "created_at": "01/02/2026"}), "01/02/2026")]
#[case::too_long(json!({"content": "x".repeat((1 << 20) + 1)}), "1048576")]
#[case::history(json!({"content": "x", "history": [{"content": "y"}]}), "history[0]")]
#[case::key_twice(json!({"content": "x", "key": "k"}), "record 1")]
#[case::file_outside(json!({"content": "x", "files": ["../x"]}), "outside the project")]
fn a_bad_record_is_named_and_nothing_is_written(#[case] bad: Value, #[case] cause: &str) {
    let sandbox = Sandbox::new();
    let file = file_of(&sandbox, json!([{"content": "Good", "key": "k"}, bad]));
    let finished = sandbox.run(&["import", file.to_str().unwrap()]);
    assert_eq!(finished.code, 1);
    assert_mentions(&finished.stderr, &["record 2", "line 7", cause]);
    assert!(!sandbox.store().exists());
    assert_eq!(
        counts(&import_with(&sandbox, &file, &["--keep-going"], 1)),
        [1, 0, 0, 1, 0]
    );
}

#[test]
fn a_taken_key_is_never_overwritten() {
    let sandbox = Sandbox::new();
    let holder = sandbox.json(&["write", "Mine", "--key", "k"]);
    let file = file_of(
        &sandbox,
        json!([{"content": "Other"}, {"content": "Theirs", "key": "k"}]),
    );
    let report = import_with(&sandbox, &file, &[], 1);
    assert_mentions(
        &report["problems"].to_string(),
        &["record 2", holder["id"].as_str().unwrap()],
    );
    assert_eq!(column(&exported(&sandbox).into(), "content"), ["Mine"]);
}

#[rstest]
#[case::empty("", "empty")]
#[case::prose("Dear diary", "neither JSON nor a database")]
#[case::other_json(r#"{"dependencies": {}}"#, "no list of \"memories\"")]
#[case::cut_short("{\"memories\": [\n{\"content\": \"a\"}\n", "cut short")]
#[case::damaged(
    "{\"memories\": [\n{\"content\": \"a\"}\n{\"content\": \"b\"}\n]}",
    "line 3"
)]
#[case::deep(&"[".repeat(100_000), "JSON")]
fn a_file_that_cannot_be_read_says_why(#[case] text: &str, #[case] cause: &str) {
    let sandbox = Sandbox::new();
    let finished = sandbox.run(&["import", sandbox.file("in.json", text).to_str().unwrap()]);
    assert_eq!(finished.code, 1);
    assert_mentions(&finished.stderr, &["in.json", cause]);
    assert!(!sandbox.store().exists());
}

#[test]
fn an_export_reads_the_same_however_it_was_saved() {
    let text = r#"{"Memories": [
        {"Content": "Möte", "TAGS": "a, b", "createdAt": "31 Jan 2026", "Importance": "0.7"}
    ]}"#;
    for bytes in spellings(text) {
        let sandbox = Sandbox::new();
        import(&sandbox, &sandbox.file("in.json", bytes));
        let expected = json!({
            "content": "Möte", "tags": ["a", "b"], "importance": 0.7,
            "created_at": "2026-01-31T00:00:00Z",
        });
        assert_fields(&exported(&sandbox)[0], expected);
    }
}

#[test]
fn a_relation_to_the_global_store_waits_for_its_other_end() {
    let (first, second) = (Sandbox::new(), Sandbox::new());
    let mut server = first.serve(&[]);
    let local = server.write_memory("Local");
    let global = server.write_memory(json!({"content": "Everywhere", "store": "global"}));
    server.call("memory_relate", json!({"from_id": local, "to_id": global}));
    let report = import(&second, &carry(&first, &second));
    assert_mentions(&report["warnings"].to_string(), &[&global, "missing"]);
    let file = second.file("global.json", first.run(&["export", "--global"]).stdout);
    assert_eq!(
        import_with(&second, &file, &["--global"], 0)["store"],
        "global"
    );
    assert_mentions(
        &second.json(&["get", &local])["relations"].to_string(),
        &[&global],
    );
}

#[test]
fn secrets_are_kept_out_of_every_revision() {
    let sandbox = Sandbox::new();
    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let history = json!([{"revision": 1, "content": format!("was {token}")}]);
    let file = file_of(
        &sandbox,
        json!([{"content": format!("is {token}"), "history": history}]),
    );
    let report = import_thoroughly(&sandbox, &file);
    assert_mentions(&report["warnings"].to_string(), &["record 1"]);
    assert!(!sandbox.run(&["export"]).stdout.contains(&token));
}

#[test]
fn the_export_of_links_enos_keeps_its_ids_and_its_good_records() {
    let sandbox = Sandbox::new();
    let records = json!([
        {"id": "mem_00000000000a", "scope": "global", "title": "A", "content": "Kept", "deleted": false},
        {"id": "mem_00000000000b", "content": "Gone", "deleted": true},
        {"id": "mem_00000000000c", "content": null},
    ]);
    let report = import_with(&sandbox, &file_of(&sandbox, records), &[], 1);
    assert_fields(
        &report,
        json!({"format": "links-enos", "created": 2, "skipped": 1}),
    );
    let found = sandbox.json(&["get", "mem_00000000000a"]);
    assert_fields(&found, json!({"scope": "global", "store": "project"}));
    assert_fields(&sandbox.json(&["stats"]), json!({"total": 1, "deleted": 1}));
}

#[test]
fn the_rule_that_an_old_export_gives_as_a_title_yields_to_the_front_matter() {
    let sandbox = Sandbox::new();
    let content = "---\ntitle: Retry rule\n---\nRetry three times";
    let old = json!([{"content": content, "title": "---", "title_derived": true}]);
    import(&sandbox, &file_of(&sandbox, old));
    let found = sandbox.json(&["search", "retry"]);
    assert_eq!(column(&found["results"], "title"), ["Retry rule"]);
}
