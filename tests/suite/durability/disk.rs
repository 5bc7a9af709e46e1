//! A disk that is full, and a folder that cannot be written.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;

use rstest::rstest;
use serde_json::json;

use super::{assert_sound, stored_contents};
use crate::harness::{BINARY, Client, Finished, Sandbox, assert_mentions, finish};

/// Past this limit on a file's size, a write fails as it does on a full disk.
const SMALL_DISK: &str = "trap '' XFSZ; ulimit -f 1200";

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// Modes do not bind root, so root runs the binary as a user who is given the sandbox.
fn run_unprivileged(sandbox: &Sandbox, args: &[&str]) -> Finished {
    const NOBODY: u32 = 65534;
    if !rustix::process::geteuid().is_root() {
        return sandbox.run(args);
    }
    // That user may not be able to reach the target folder.
    let binary = sandbox.root.join("larder");
    if !binary.exists() && fs::hard_link(BINARY, &binary).is_err() {
        let copied = sandbox.program("cp", &[BINARY]).arg(&binary).status();
        assert!(copied.unwrap().success());
    }
    let entries = walkdir::WalkDir::new(&sandbox.root).into_iter().flatten();
    for entry in entries.filter(|entry| entry.path() != binary) {
        std::os::unix::fs::chown(entry.path(), Some(NOBODY), Some(NOBODY)).unwrap();
    }
    let mut command = sandbox.program(binary, args);
    command.uid(NOBODY).gid(NOBODY);
    finish(command, b"")
}

#[test]
fn a_full_disk_refuses_the_write_and_keeps_the_rest() {
    let sandbox = Sandbox::new();
    let mut server = Client::connect(sandbox.limited(SMALL_DISK, &[]));
    let mut acknowledged = BTreeSet::new();
    let refusal = (0..200).find_map(|n| {
        let text = format!("Report {n}: {}", "all is well ".repeat(2000));
        let result = server.call_raw("memory_write", json!({"content": text}));
        if result["isError"] == true {
            return Some(result["content"][0]["text"].to_string());
        }
        acknowledged.insert(text);
        None
    });
    assert_mentions(&refusal.expect("the disk never filled"), &["disk", "full"]);
    let found = server.search_ids("report");
    server.get_memory(&found[0]);
    server.close();

    assert!(stored_contents(&sandbox) == acknowledged);
    assert_sound(&sandbox);
    sandbox.json(&["write", "There is room again"]);
}

#[rstest]
#[case::export(&["export", "--output", "copy"])]
#[case::backup(&["backup", "copy"])]
fn a_copy_that_does_not_fit_leaves_no_half_file(#[case] command: &[&str]) {
    let sandbox = Sandbox::new();
    let data = "all is well ".repeat(150_000);
    sandbox
        .serve(&[])
        .write_memory(json!({"content": "A log", "data": data}));
    sandbox.json(&["stats"]);

    let finished = finish(sandbox.limited(SMALL_DISK, command), b"");
    assert_eq!(finished.code, 1, "{finished:?}");
    let left = fs::read_dir(&sandbox.project)
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert_eq!(
        BTreeSet::from_iter(left),
        [".git".into(), ".larder".into()].into()
    );
}

#[test]
fn a_store_cannot_be_made_in_a_read_only_folder() {
    let sandbox = Sandbox::new();
    set_mode(&sandbox.project, 0o555);
    let finished = run_unprivileged(&sandbox, &["write", "A fact"]);
    set_mode(&sandbox.project, 0o755);
    assert_eq!(finished.code, 2, "{finished:?}");
    assert_mentions(&finished.stderr, &[".larder", "writable"]);
    assert!(!sandbox.store().exists());
}

#[test]
fn a_store_in_a_read_only_folder_is_read_and_left_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.json(&["write", "The host is heron", "--key", "host"]);
    let (folder, before) = (
        sandbox.project.join(".larder"),
        fs::read(sandbox.store()).unwrap(),
    );
    set_mode(&sandbox.store(), 0o400);
    set_mode(&folder, 0o555);
    let [write, search, get] = [
        ["write", "A fact"],
        ["search", "host"],
        ["get", "general/host"],
    ]
    .map(|command| run_unprivileged(&sandbox, &command));
    set_mode(&folder, 0o755);

    assert_ne!(write.code, 0);
    assert_mentions(&write.stderr, &["writable"]);
    assert!(fs::read(sandbox.store()).unwrap() == before);
    for read in [search, get] {
        assert!(read.code == 0 && read.stdout.contains("heron"), "{read:?}");
    }
}
