//! Files that are not a store of ours are named and left as they are.

use std::fs;

use rstest::rstest;
use rusqlite::Connection;
use serde_json::json;

use super::global_store;
use crate::harness::{Sandbox, assert_mentions};

fn sql(sandbox: &Sandbox, statements: &str) {
    fs::create_dir_all(sandbox.store().parent().unwrap()).unwrap();
    Connection::open(sandbox.store())
        .unwrap()
        .execute_batch(statements)
        .unwrap();
}

fn text_file(sandbox: &Sandbox) {
    sandbox.file(sandbox.store(), "My shopping list\n".repeat(100));
}

/// SQLite takes a file of one byte for an empty database.
fn one_byte(sandbox: &Sandbox) {
    sandbox.file(sandbox.store(), "x");
}

fn other_tables(sandbox: &Sandbox) {
    sql(
        sandbox,
        "CREATE TABLE memories (photo); INSERT INTO memories VALUES ('beach')",
    );
}

fn other_application(sandbox: &Sandbox) {
    sql(sandbox, "PRAGMA application_id = 7");
}

fn other_with_a_log(sandbox: &Sandbox) {
    sql(
        sandbox,
        "PRAGMA journal_mode = WAL; CREATE TABLE orders (item)",
    );
}

fn newer_format(sandbox: &Sandbox) {
    sandbox.json(&["write", "From the future"]);
    sql(sandbox, "PRAGMA user_version = 999");
}

#[rstest]
#[case::text_file(text_file, "not a")]
#[case::one_byte(one_byte, "not a")]
#[case::other_tables(other_tables, "another program")]
#[case::other_application(other_application, "another program")]
#[case::other_with_a_log(other_with_a_log, "another program")]
#[case::newer_format(newer_format, "newer")]
fn a_file_that_is_not_ours_is_left_untouched(#[case] make: fn(&Sandbox), #[case] cause: &str) {
    let sandbox = Sandbox::new();
    make(&sandbox);
    let before = fs::read(sandbox.store()).unwrap();

    for command in [
        &["write", "A fact"][..],
        &["search", "fact"],
        &["export"],
        &["--selftest"],
    ] {
        let finished = sandbox.run(command);
        assert_eq!(finished.code, 2, "{command:?}: {finished:?}");
        assert_mentions(&(finished.stderr + &finished.stdout), &["memory.db", cause]);
    }
    assert_ne!(sandbox.run(&["doctor", "--repair"]).code, 0);
    let mut server = sandbox.serve(&[]);
    assert_mentions(
        &server.refusal("memory_write", json!({"content": "A fact"})),
        &[cause],
    );
    server.close();
    assert!(
        fs::read(sandbox.store()).unwrap() == before,
        "the file was changed"
    );
}

#[test]
fn a_running_server_stops_writing_once_the_store_is_upgraded() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    server.write_memory("Before the upgrade");
    sql(&sandbox, "PRAGMA user_version = 999");
    assert_mentions(
        &server.refusal("memory_write", json!({"content": "After it"})),
        &["newer"],
    );
}

#[test]
fn an_empty_file_becomes_a_store_that_says_what_it_is() {
    let sandbox = Sandbox::new();
    sandbox.file(sandbox.store(), "");
    assert_eq!(sandbox.json(&["list"])["results"], json!([]));
    sandbox.json(&["write", "A fact"]);

    let store = Connection::open(sandbox.store()).unwrap();
    let pragma = |name| {
        store
            .pragma_query_value(None, name, |row| row.get::<_, i64>(0))
            .unwrap()
    };
    assert_ne!(pragma("application_id"), 0);
    assert_eq!(
        sandbox.json(&["stats"])["schema_version"],
        pragma("user_version")
    );
}

#[test]
fn a_bad_global_store_does_not_take_the_project_with_it() {
    let sandbox = Sandbox::new();
    sandbox.file(global_store(&sandbox), "My shopping list\n".repeat(100));
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory("The host is heron");
    assert_eq!(server.get_memory(&id)["content"], "The host is heron");
    let found = server.call("memory_search", json!({"query": "heron"}));
    assert_eq!(found["results"][0]["id"], id);
    assert_mentions(&found["warnings"].to_string(), &["global.db"]);
}
