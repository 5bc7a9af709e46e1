//! Finding the project that a server was started for.

use std::path::{Path, PathBuf};

use rstest::rstest;
use serde_json::json;

use super::global_store;
use crate::harness::{Client, Sandbox, assert_mentions};

fn serve_in(sandbox: &Sandbox, folder: &Path, flags: &[&str]) -> Client {
    std::fs::create_dir_all(folder).unwrap();
    let mut command = sandbox.command(flags);
    command.current_dir(folder);
    Client::connect(command)
}

/// The folder whose store a write goes to.
fn project_of(mut server: Client) -> PathBuf {
    server.write_memory("A fact");
    let store = PathBuf::from(
        server.call("memory_stats", json!({}))["db_path"]
            .as_str()
            .unwrap(),
    );
    assert!(
        store.is_file() && store.ends_with(".larder/memory.db"),
        "{store:?}"
    );
    store.ancestors().nth(2).unwrap().to_owned()
}

fn repository(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.file(format!("{name}/.git/HEAD"), "ref: refs/heads/main\n");
    sandbox.file(format!("{name}/src/lib.rs"), "");
    sandbox.root.join(name)
}

#[test]
fn the_project_is_the_nearest_repository_or_else_the_folder() {
    let sandbox = Sandbox::new();
    let from = |folder: &Path| project_of(serve_in(&sandbox, folder, &[]));
    assert_eq!(from(&sandbox.project.join("src/deep")), sandbox.project);
    let vendored = repository(&sandbox, "project/vendor");
    assert_eq!(from(&vendored.join("src")), vendored);
    assert_eq!(
        from(&sandbox.root.join("plain")),
        sandbox.root.join("plain")
    );
}

#[test]
fn a_dotfiles_repository_does_not_swallow_the_folders_in_home() {
    let sandbox = Sandbox::new();
    let scratch = repository(&sandbox, "home").join("scratch");
    assert_eq!(project_of(serve_in(&sandbox, &scratch, &[])), scratch);
}

#[test]
fn the_first_name_for_the_project_wins() {
    let mut sandbox = Sandbox::new();
    let [client, variable, flag] =
        ["client", "variable", "flag"].map(|name| repository(&sandbox, name));
    let in_home = repository(&sandbox, "home/app");
    assert_eq!(
        project_of(sandbox.set("CLAUDE_PROJECT_DIR", "~/app").serve(&[])),
        in_home
    );
    sandbox.set("CLAUDE_PROJECT_DIR", client.join("src"));
    assert_eq!(project_of(sandbox.serve(&[])), client);
    sandbox.set("LARDER_PROJECT", &variable);
    assert_eq!(project_of(sandbox.serve(&[])), variable);
    assert_eq!(project_of(sandbox.serve(&["--project", "../flag"])), flag);

    let mistyped = sandbox.run(&["--project", "../flagg", "write", "A fact"]);
    assert_eq!(mistyped.code, 2);
    assert_mentions(&mistyped.stderr, &["flagg"]);
}

#[test]
fn linked_worktrees_share_one_store() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init"]);
    sandbox.git(&["commit", "--allow-empty", "-m", "Start"]);
    sandbox.git(&["worktree", "add", "../feature"]);
    let feature = sandbox.root.join("feature");
    assert_eq!(
        project_of(serve_in(&sandbox, &feature.join("src"), &[])),
        sandbox.project
    );
    assert_eq!(
        project_of(sandbox.serve(&["--project", "../feature"])),
        sandbox.project
    );
    assert!(!feature.join(".larder").exists());
}

/// cline/cline#9950: a server that is started in `/` stays up.
#[rstest]
#[case::root("/", &[])]
#[case::home("home", &[])]
#[case::on_request("project", &["--global"])]
fn with_no_project_writes_go_to_the_global_store(#[case] folder: &str, #[case] flags: &[&str]) {
    let sandbox = Sandbox::new();
    let folder = sandbox.root.join(folder);
    let mut server = serve_in(&sandbox, &folder, flags);
    assert_eq!(
        server.call("memory_write", json!({"content": "A fact"}))["store"],
        "global"
    );
    assert_eq!(server.call("memory_export", json!({}))["count"], 1);
    assert!(global_store(&sandbox).is_file() && !folder.join(".larder").exists());
}

/// Starts in the home folder, shakes hands as a client with roots, and writes one memory.
fn write_with_roots(sandbox: &Sandbox, mut answer: serde_json::Value) {
    let mut command = sandbox.command(&[]);
    command.current_dir(&sandbox.home);
    let mut server = Client::start(command);
    server.request(
        "initialize",
        json!({
            "protocolVersion": "2025-06-18", "capabilities": {"roots": {}},
            "clientInfo": {"name": "suite", "version": "1"},
        }),
    );
    server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    server.begin(
        "tools/call",
        json!({"name": "memory_write", "arguments": {"content": "A fact"}}),
    );

    let question = server.receive().unwrap();
    assert_eq!(question["method"], "roots/list");
    answer["jsonrpc"] = json!("2.0");
    answer["id"] = question["id"].clone();
    server.send(&answer);
    assert_eq!(
        server.receive().unwrap()["result"]["structuredContent"]["created"],
        true
    );
}

#[rstest]
fn a_clients_roots_name_the_project(#[values("", "~", "/", "$PWD", "~/gone")] variable: &str) {
    let mut sandbox = Sandbox::new();
    sandbox.set("CLAUDE_PROJECT_DIR", variable);
    let project = repository(&sandbox, "my café");
    let path = project.join("src").to_str().unwrap().replace('\\', "/");
    let path = path.replace(' ', "%20").replace('é', "%C3%A9");
    let uri = format!("file:///{}", path.trim_start_matches('/'));
    write_with_roots(&sandbox, json!({"result": {"roots": [{"uri": uri}]}}));
    assert!(project.join(".larder/memory.db").is_file());
}

#[rstest]
#[case::none(json!({"result": {"roots": []}}))]
#[case::refused(json!({"error": {"code": -32601, "message": "no roots here"}}))]
fn without_roots_the_working_directory_decides(#[case] answer: serde_json::Value) {
    let sandbox = Sandbox::new();
    write_with_roots(&sandbox, answer);
    assert!(global_store(&sandbox).is_file());
}
