//! `memory_write`: new memories, repeats, keys and partial updates.

use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_fields, assert_mentions, column};

#[test]
fn a_new_memory_gets_the_defaults() {
    let sandbox = Sandbox::new();
    let arguments = json!({"content": "First line\nSecond line", "tags": ["#Postgres", "postgres", "ÄRENDE", "C++"]});
    let written = sandbox.serve(&[]).call("memory_write", arguments);
    assert_fields(
        &written,
        json!({"store": "project", "scope": "general", "title": "First line"}),
    );
    assert_fields(
        &written,
        json!({"kind": "note", "importance": 0.5, "created": true, "revision": 1}),
    );
    assert_fields(
        &written,
        json!({"tags": ["postgres", "ärende", "c++"], "similar": null, "warnings": null}),
    );
    assert!(written["updated_at"].is_string());
    let id = uuid::Uuid::parse_str(written["id"].as_str().unwrap()).unwrap();
    assert_eq!(id.get_version_num(), 4);
}

#[rstest]
#[case::identical(json!({"content": "Café\nopens"}), true)]
#[case::outer_space(json!({"content": "\n Café\nopens \t"}), true)]
#[case::line_ends(json!({"content": "Café\r\nopens"}), true)]
#[case::unicode_form(json!({"content": "Cafe\u{301}\nopens"}), true)]
#[case::same_title(json!({"content": "Café\nopens", "title": "Hours"}), true)]
#[case::other_title(json!({"content": "Café\nopens", "title": "Menu"}), false)]
#[case::other_case(json!({"content": "café\nopens"}), false)]
#[case::other_scope(json!({"content": "Café\nopens", "scope": "town"}), false)]
#[case::other_store(json!({"content": "Café\nopens", "store": "global"}), false)]
fn the_same_content_is_the_same_memory(#[case] again: Value, #[case] same: bool) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory(json!({"content": "Café\nopens", "title": "Hours"}));
    let written = server.call("memory_write", again);
    assert_eq!(written["id"] == id, same);
    assert_fields(&written, json!({"created": !same, "revision": 1}));
    assert_fields(
        &server.get_memory(&id),
        json!({"content": "Café\nopens", "title": "Hours"}),
    );
}

#[test]
fn a_repeat_merges_tags_updates_given_fields_and_revives() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let id = server
        .write_memory(json!({"content": "Use tabs", "tags": ["style"], "kind": "preference"}));
    server.call("memory_delete", json!({"id": id}));

    let again = server.call(
        "memory_write",
        json!({"content": "Use tabs", "tags": ["go"], "importance": 0.9}),
    );
    assert_fields(
        &again,
        json!({"id": id, "created": false, "revision": 2, "importance": 0.9}),
    );
    assert_fields(
        &again,
        json!({"tags": ["style", "go"], "kind": "preference"}),
    );
    assert_eq!(server.search_ids("tabs"), [id]);
}

#[test]
fn a_key_is_never_overwritten() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory(json!({"content": "Port 8080", "key": "port"}));
    let other = server.write_memory(json!({"content": "Port 8080", "key": "admin/port"}));
    assert_ne!(other, id);
    assert_eq!(
        server.write_memory(json!({"content": "Port 8080", "key": "port"})),
        id
    );
    server.write_memory(json!({"content": "Port 9090", "key": "port", "scope": "metrics"}));

    for clash in [
        json!({"content": "Port 8081", "key": "port"}),
        json!({"id": other, "key": "port"}),
    ] {
        assert_mentions(&server.refusal("memory_write", clash), &[&id]);
    }
    assert_fields(
        &server.get_memory("general/port"),
        json!({"id": id, "content": "Port 8080"}),
    );
}

#[test]
fn a_deleted_memory_gives_up_its_key_and_keeps_its_text() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let old = server.write_memory(json!({"content": "Port 8080", "key": "port"}));
    server.call("memory_delete", json!({"id": old}));
    let new = server.write_memory(json!({"content": "Port 9090", "key": "port"}));

    let restored = server.call("memory_restore", json!({"id": old}));
    assert_fields(&restored, json!({"content": "Port 8080", "key": null}));
    assert_eq!(server.get_memory(&old)["history"][0]["key"], "port");
    assert_fields(
        &server.get_memory("general/port"),
        json!({"id": new, "content": "Port 9090"}),
    );
}

/// basicmachines-co/basic-memory#625.
#[test]
fn new_text_under_an_old_title_is_a_new_memory() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let morning = server.write_memory(json!({"title": "Today", "content": "Morning notes"}));
    let evening = server.write_memory(json!({"title": "Today", "content": "Evening notes"}));
    assert_eq!(server.get_memory(&morning)["content"], "Morning notes");
    assert_eq!(server.get_memory(&evening)["content"], "Evening notes");
}

#[rstest]
#[case::content(json!({"content": "New text"}), None)]
#[case::title(json!({"title": "New title"}), None)]
#[case::tags(json!({"tags": ["c"]}), None)]
#[case::rename(json!({"scope": "mall", "key": "other"}), None)]
#[case::kind_and_importance(json!({"kind": "gotcha", "importance": 0.0}), None)]
#[case::clear_tags(json!({"tags": []}), None)]
#[case::clear_title(json!({"title": ""}), Some(json!({"title": "Old text"})))]
#[case::clear_key_and_data(json!({"key": "", "data": ""}), Some(json!({"key": null, "data": null})))]
fn an_update_changes_only_what_is_given(#[case] mut change: Value, #[case] result: Option<Value>) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let before = json!({
        "content": "Old text", "title": "Old title", "tags": ["a", "b"], "scope": "shop",
        "key": "k", "kind": "fact", "importance": 0.7, "data": "payload",
    });
    let mut expected = before.as_object().unwrap().clone();
    expected.extend(
        result
            .unwrap_or(change.clone())
            .as_object()
            .unwrap()
            .clone(),
    );
    let id = server.write_memory(before.clone());

    change["id"] = json!(id);
    assert_fields(
        &server.call("memory_write", change),
        json!({"created": false, "revision": 2}),
    );
    let after = server.get_memory(&id);
    assert_fields(&after, expected.into());
    assert_fields(&after["history"][0], before);
}

#[test]
fn a_title_that_was_not_given_follows_the_content() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory("The port is 8080");
    let updated = server.call(
        "memory_write",
        json!({"id": id, "content": "The port is 9090"}),
    );
    assert_eq!(updated["title"], "The port is 9090");
    assert!(server.search_ids(r#""8080""#).is_empty());
}

#[test]
fn if_revision_fails_after_someone_elses_change() {
    let sandbox = Sandbox::new();
    let (mut ours, mut theirs) = (sandbox.serve(&[]), sandbox.serve(&[]));
    let id = ours.write_memory("Draft");
    theirs.write_memory(json!({"id": id, "content": "Their edit", "if_revision": 1}));

    let refusal = ours.refusal(
        "memory_write",
        json!({"id": id, "content": "Our edit", "if_revision": 1}),
    );
    assert_mentions(&refusal, &["revision", "2"]);
    let memory = ours.get_memory(&id);
    assert_eq!(memory["content"], "Their edit");
    assert_eq!(column(&memory["history"], "content"), ["Draft"]);
}

#[rstest]
#[case::nul("before\0after")]
#[case::emoji("👩‍👩‍👧 🇸🇪 e\u{301}")]
#[case::escapes("\x1b[2J\x1b]0;title\x07 \u{9b}31m \u{202e}")]
#[case::white_space("\u{feff}  indented\r\n\ttabbed\r\n\n")]
#[case::sql("'); DROP TABLE memories; --")]
#[case::like_a_number("007")]
#[case::like_json(r#"{"a": [1, 2.50]}"#)]
#[case::like_null("null")]
fn text_comes_back_exactly(#[case] text: &str) {
    let sandbox = Sandbox::new();
    let id = sandbox
        .serve(&[])
        .write_memory(json!({"content": text, "data": text}));
    let mut server = sandbox.serve(&[]);
    let expected = json!({"content": text, "data": text});
    assert_fields(&server.get_memory(&id), expected.clone());
    assert_fields(
        &server.call("memory_export", json!({}))["memories"][0],
        expected,
    );
    assert_eq!(
        server.search_ids(json!({"query": text, "literal": true})),
        [id]
    );
}
