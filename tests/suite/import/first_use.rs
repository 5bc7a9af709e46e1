//! A links-enos user changes the command in their client, and nothing else.

use serde_json::json;

use super::*;
use crate::harness::{assert_mentions, column};

fn titles(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    column(
        &sandbox.json(&[&["list"], flags].concat())["results"],
        "title",
    )
}

#[test]
fn the_default_database_is_taken_in_once_and_doctor_sees_later_changes() {
    let sandbox = Sandbox::new();
    let path = sandbox.project.join(".enos/memory.db");
    database(&path, LINKS_ENOS);
    let bytes = std::fs::read(&path).unwrap();
    let memory = sandbox.serve(&[]).get_memory("mem_00000000000a");
    assert_eq!(memory["tags"], json!(["ops", "release"]));
    assert!(sandbox.store().exists());
    assert_eq!(std::fs::read(&path).unwrap(), bytes);
    assert_mentions(&sandbox.run(&["doctor"]).stdout, &["up to date"]);

    database(
        &path,
        "UPDATE memories SET deleted_at = '2025-02-01T00:00:00Z' WHERE id = 1",
    );
    assert_eq!(titles(&sandbox, &[]), ["Deploys"]);
    assert_mentions(
        &sandbox.run(&["doctor"]).stdout,
        &["has changed", "larder import"],
    );
    assert_eq!(
        counts(&import(&sandbox, Path::new(".enos/memory.db"))),
        [0, 1, 1, 0, 0]
    );
    assert!(titles(&sandbox, &[]).is_empty());
    assert_mentions(&sandbox.run(&["doctor"]).stdout, &["up to date"]);
}

#[test]
fn a_named_database_gets_a_store_beside_it_that_outlives_it() {
    let mut sandbox = Sandbox::new();
    let path = sandbox.root.join("data/enos.db");
    database(&path, LINKS_ENOS);
    let bytes = std::fs::read(&path).unwrap();
    assert_eq!(
        titles(&sandbox, &["--db", path.to_str().unwrap()]),
        ["Deploys"]
    );
    sandbox.set("ENOS_MEMORY_DB", &path).json(&["write", "New"]);
    assert_eq!(std::fs::read(&path).unwrap(), bytes);
    assert!(sandbox.root.join("data/enos.larder.db").exists());
    std::fs::remove_file(&path).unwrap();
    assert_eq!(titles(&sandbox, &[]), ["Deploys", "New"]);
    assert!(!path.exists() && !sandbox.store().exists());
}

#[test]
fn importing_it_by_hand_reports_it_as_new() {
    let sandbox = Sandbox::new();
    let path = sandbox.project.join(".enos/memory.db");
    database(&path, LINKS_ENOS);
    assert_eq!(counts(&import_thoroughly(&sandbox, &path)), [2, 0, 0, 0, 0]);
}

#[test]
fn a_renamed_project_does_not_take_it_in_again() {
    let mut sandbox = Sandbox::new();
    database(&sandbox.project.join(".enos/memory.db"), LINKS_ENOS);
    assert_eq!(titles(&sandbox, &[]), ["Deploys"]);
    let renamed = sandbox.root.join("renamed");
    std::fs::rename(&sandbox.project, &renamed).unwrap();
    sandbox.project = renamed;
    database(
        &sandbox.project.join(".enos/memory.db"),
        "UPDATE memories SET title = 'Later'",
    );
    assert_eq!(titles(&sandbox, &[]), ["Deploys"]);
}

#[test]
fn processes_that_start_together_each_see_all_of_it_once() {
    let sandbox = Sandbox::new();
    let many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 299)
        INSERT INTO memories (uid, scope, content) SELECT printf('mem_1%011x', i), 'bulk', 'Fact ' || i FROM n";
    database(
        &sandbox.project.join(".enos/memory.db"),
        &format!("{LINKS_ENOS}{many}"),
    );
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(sandbox.json(&["stats"])["total"], 300));
        }
    });
}

#[cfg(unix)]
#[test]
fn a_link_in_a_repository_does_not_pull_in_a_database_outside_it() {
    let sandbox = Sandbox::new();
    database(&sandbox.root.join("elsewhere/memory.db"), LINKS_ENOS);
    std::os::unix::fs::symlink(
        sandbox.root.join("elsewhere"),
        sandbox.project.join(".enos"),
    )
    .unwrap();
    assert!(titles(&sandbox, &[]).is_empty());
}

#[test]
fn a_damaged_default_database_stops_nothing_and_doctor_names_it() {
    let sandbox = Sandbox::new();
    sandbox.file("project/.enos/memory.db", b"SQLite format 3\0 and no more");
    sandbox.json(&["write", "Works"]);
    assert_mentions(&sandbox.run(&["doctor"]).stdout, &["has not been taken in"]);
}
