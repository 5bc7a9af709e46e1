//! Where one store meets another, its snapshots, or the files around it.

use serde_json::json;

use crate::harness::{Sandbox, assert_mentions};

/// A server that ends in the ordinary way leaves a snapshot.
fn snapshot(sandbox: &Sandbox) {
    let mut server = sandbox.serve(&[]);
    server.call("memory_stats", json!({}));
    server.close();
}

fn id_of_new(sandbox: &Sandbox, args: &[&str]) -> String {
    let written = sandbox.json(&[&["write"], args].concat());
    written["id"].as_str().unwrap().to_owned()
}

#[cfg(unix)]
#[test]
fn a_repository_cannot_link_its_store_to_another_projects() {
    let (other, sandbox) = (Sandbox::new(), Sandbox::new());
    other.json(&["write", "The host is heron"]);
    let link = sandbox.project.join(".larder");
    std::os::unix::fs::symlink(other.project.join(".larder"), link).unwrap();
    for command in ["search", "write"] {
        let refused = sandbox.run(&[command, "heron"]);
        assert_eq!((refused.code, refused.stdout.as_str()), (2, ""));
        assert_mentions(&refused.stderr, &["link", "--db"]);
    }
}

#[test]
fn delete_and_restore_stay_with_the_projects_memory_of_a_name() {
    let sandbox = Sandbox::new();
    let global = id_of_new(
        &sandbox,
        &["Global rule", "--key", "k", "--store", "global"],
    );
    let own = id_of_new(&sandbox, &["Project rule", "--key", "k"]);
    for command in [
        &["delete"][..],
        &["delete"],
        &["restore"],
        &["delete"],
        &["delete", "--hard"],
    ] {
        assert_eq!(sandbox.json(&[command, &["general/k"]].concat())["id"], own);
    }
    assert_eq!(sandbox.json(&["get", &global])["deleted"], false);
}

#[test]
fn a_repair_keeps_an_edit_that_only_the_snapshot_has() {
    let sandbox = Sandbox::new();
    let id = id_of_new(&sandbox, &["The pool is 10"]);
    let export = sandbox.file("older.json", sandbox.run(&["export"]).stdout);
    sandbox.json(&["write", "--id", &id, "The pool is 20"]);
    snapshot(&sandbox);
    std::fs::remove_dir_all(sandbox.project.join(".larder")).unwrap();
    sandbox.json(&["import", export.to_str().unwrap()]);
    sandbox.json(&["doctor", "--repair"]);
    let memory = sandbox.json(&["get", &id, "--include-history"]);
    assert_eq!(memory["content"], "The pool is 20");
    assert_eq!(memory["history"][0]["content"], "The pool is 10");
}

#[test]
fn a_hard_delete_reaches_the_snapshots_of_a_store_that_is_named() {
    let sandbox = Sandbox::new();
    let id = id_of_new(&sandbox, &["The word is zanzibar"]);
    snapshot(&sandbox);
    let holders = || {
        let files = sandbox.files().into_iter();
        files
            .filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains("zanzibar"))
            .count()
    };
    assert_eq!(holders(), 2);
    sandbox.json(&["--db", ".larder/memory.db", "delete", &id, "--hard"]);
    assert_eq!(holders(), 0);
}

#[test]
fn a_hard_delete_says_that_the_sync_folder_has_a_copy() {
    let sandbox = Sandbox::new();
    let id = id_of_new(&sandbox, &["The word is zanzibar"]);
    sandbox.json(&["sync"]);
    assert_mentions(
        &sandbox.json(&["delete", &id, "--hard"]).to_string(),
        &["sync folder"],
    );
}

#[test]
fn a_memory_cannot_be_tied_to_the_store_itself() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    server.write_memory("The host is heron");
    for file in [".larder/memory.db", ".larder/memory.db-shm"] {
        let refusal = server.refusal("memory_write", json!({"content": "x", "files": [file]}));
        assert_mentions(&refusal, &["the store itself"]);
    }
}

#[test]
fn stats_go_on_without_a_damaged_global_store() {
    let mut sandbox = Sandbox::new();
    let global = sandbox.file("global.db", "not a database");
    sandbox
        .set("LARDER_GLOBAL_DB", global)
        .json(&["write", "The host is heron"]);
    let stats = sandbox.json(&["stats"]);
    assert_eq!(stats["total"], 1);
    assert_mentions(&stats["warnings"].to_string(), &["global.db"]);
}

#[test]
fn a_gitignore_never_hides_a_whole_repository() {
    let mut sandbox = Sandbox::new();
    sandbox
        .set("LARDER_GITIGNORE", "on")
        .json(&["--db", "memory.db", "write", "A fact"]);
    assert!(!sandbox.project.join(".gitignore").exists());
}

#[test]
fn the_command_line_takes_files_from_the_working_directory() {
    let sandbox = Sandbox::new();
    sandbox.file("project/src/db.rs", "const POOL: u32 = 20;");
    let mut write = sandbox.command(&[
        "write",
        "The pool is 20",
        "--key",
        "pool",
        "--files",
        "db.rs",
    ]);
    assert!(
        write
            .current_dir(sandbox.project.join("src"))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        sandbox.json(&["get", "general/pool"])["files"],
        json!(["src/db.rs"])
    );
}
