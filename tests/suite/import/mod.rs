//! `larder import`, and the taking-in of other tools' databases.

mod databases;
mod engram;
mod export;
mod first_use;
mod json_lines;
mod limits;
mod notes;

use std::path::Path;

use rusqlite::Connection;
use serde_json::Value;

use crate::harness::Sandbox;

/// The tables of mcp-kb-sqlite. Ids 3 and 6 were deleted.
pub const KB: &str = r#"
    CREATE TABLE entries (id INTEGER PRIMARY KEY AUTOINCREMENT, ns, key, title, description, tags,
        data, created_at DEFAULT '2025-03-01 09:00:00', updated_at DEFAULT '2025-03-02 10:00:00');
    CREATE TABLE relations (from_id, to_id, rel, PRIMARY KEY (from_id, to_id, rel));
    INSERT INTO entries (id, ns, key, title, description, tags, data) VALUES
        (1, 'shop/db', 'pool', 'Pool size', 'twenty connections', '["db", "caf\u00e9"]', 'max=20'),
        (2, 'shop/db', 'outage', 'March outage', 'pool exhausted', NULL, NULL),
        (4, 'shop', 'style/naming', 'A key with a slash', '', NULL, ''),
        (5, 'shop', 'editor', 'Only a title', NULL, NULL, NULL),
        (6, 'shop', 'gone', 'Deleted', NULL, NULL, NULL);
    DELETE FROM entries WHERE id = 6;
    INSERT INTO relations VALUES (1, 5, 'part_of'), (1, 2, 'caused_by'), (4, 1, 'see_also');"#;

const LINKS_ENOS: &str = "
    CREATE TABLE memories (id INTEGER PRIMARY KEY AUTOINCREMENT, uid, scope, title, content, tags,
        kind, importance, content_hash, created_at, updated_at, deleted_at);
    CREATE TABLE meta (key, value);
    INSERT INTO memories VALUES
        (1, 'mem_00000000000a', 'global', 'Deploys', 'Deploy on Tuesdays', 'ops,release',
         'decision', 0.8, '', '2025-01-01T08:00:00Z', '2025-01-02T08:00:00Z', NULL),
        (2, 'mem_00000000000b', 'shop', 'Old', 'Deploy on Fridays', '', 'note', 0.5, '',
         '2025-01-01T08:00:00Z', '2025-01-03T08:00:00Z', '2025-01-03T08:00:00Z');";

/// A database in WAL mode. While the connection lives, its rows are in the log alone.
pub fn database(path: &Path, sql: &str) -> Connection {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let connection = Connection::open(path).unwrap();
    connection
        .pragma_update(None, "journal_mode", "wal")
        .unwrap();
    connection.execute_batch(sql).unwrap();
    connection
}

/// The report of an import that must end with `code`.
#[track_caller]
fn import_with(sandbox: &Sandbox, path: &Path, flags: &[&str], code: i32) -> Value {
    let finished = sandbox.run(&[&["import", "--json", path.to_str().unwrap()], flags].concat());
    assert_eq!(finished.code, code, "{finished:?}");
    serde_json::from_str(&finished.stdout).unwrap_or_else(|_| panic!("{finished:?}"))
}

#[track_caller]
fn import(sandbox: &Sandbox, path: &Path) -> Value {
    import_with(sandbox, path, &[], 0)
}

/// Created, updated, unchanged, skipped, and relations added.
fn counts(report: &Value) -> [u64; 5] {
    ["created", "updated", "unchanged", "skipped", "relations"]
        .map(|name| report[name].as_u64().unwrap())
}

/// Imports after a dry run that must foretell it, and then once more, which must change nothing.
#[track_caller]
fn import_thoroughly(sandbox: &Sandbox, path: &Path) -> Value {
    let files = sandbox.files();
    let foretold = import_with(sandbox, path, &["--dry-run"], 0);
    assert!(sandbox.files() == files, "the dry run changed a file");
    let report = import(sandbox, path);
    assert_eq!(counts(&foretold), counts(&report), "{foretold} {report}");
    let before = exported(sandbox);
    let [created, updated, _, _, relations] = counts(&import(sandbox, path));
    assert_eq!([created, updated, relations], [0; 3]);
    assert_eq!(exported(sandbox), before);
    report
}

fn exported(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json(&["export"])["memories"]
        .as_array()
        .unwrap()
        .clone()
}

#[track_caller]
fn get(sandbox: &Sandbox, id: &str) -> Value {
    let id = sandbox.json(&["get", id])["id"].clone();
    exported(sandbox)
        .into_iter()
        .find(|memory| memory["id"] == id)
        .unwrap()
}

/// Each relation as `title rel title`, sorted.
fn relations(sandbox: &Sandbox) -> Vec<String> {
    let memories = exported(sandbox);
    let title = |id: &Value| {
        let memory = memories.iter().find(|memory| memory["id"] == *id);
        memory.unwrap()["title"].as_str().unwrap()
    };
    let mut found = Vec::new();
    for memory in &memories {
        for relation in memory["relations"].as_array().unwrap() {
            let rel = relation["rel"].as_str().unwrap();
            found.push(format!(
                "{} {rel} {}",
                title(&memory["id"]),
                title(&relation["to_id"])
            ));
        }
    }
    found.sort();
    found
}

/// A text as editors on other systems save it.
fn spellings(text: &str) -> [Vec<u8>; 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        windows.clone().into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        format!("\n\n{text}\n\n").into_bytes(),
    ]
}
