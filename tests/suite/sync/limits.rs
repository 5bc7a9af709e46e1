//! What must not be shared, kept or written.

use std::fs;

use serde_json::json;

use super::{Machine, text};
use crate::harness::Sandbox;

/// Whether the store's files hold these bytes anywhere.
fn store_holds(machine: &Machine, words: &str) -> bool {
    let beside = fs::read_dir(machine.sandbox.project.join(".larder")).unwrap();
    let mut files = beside.filter_map(|found| fs::read(found.unwrap().path()).ok());
    files.any(|bytes| String::from_utf8_lossy(&bytes).contains(words))
}

#[test]
fn a_scope_limits_both_ways_and_deletes_nothing_outside_it() {
    let mut machine = Machine::new();
    let [inside, _, private] = ["billing/db", "billing", "billing2"]
        .map(|scope| machine.write(json!({"content": format!("About {scope}."), "scope": scope})));
    machine.agent.call(
        "memory_relate",
        json!({"from_id": inside, "to_id": private}),
    );
    machine.put("ops/theirs.md", "About ops.");
    let report = machine.sandbox.json(&["sync", "--scope", "billing"]);
    assert_eq!(
        [&report["sent"]["created"], &report["received"]["created"]],
        [2, 0]
    );
    assert_eq!(machine.files()["ops/theirs.md"], "About ops.");
    assert!(
        machine
            .files()
            .values()
            .all(|file| !file.contains(&private))
    );

    machine.write(json!({"id": inside, "scope": "private"}));
    assert_eq!(
        machine.sandbox.json(&["sync", "--scope", "billing"])["sent"]["deleted"],
        1
    );
    machine.sync();
    assert_eq!((machine.live().len(), machine.files().len()), (4, 4));
    machine.sandbox.json(&["sync", "--scope", "ops"]);
    machine.assert_settled();
}

#[test]
fn the_global_store_never_goes_into_the_project_unasked() {
    let (mut first, mut second) = (Machine::new(), Machine::new());
    let id = first.write(json!({"content": "I prefer tabs", "store": "global"}));
    first.write(json!({"content": "The project prefers spaces"}));
    first.sync();
    let folder = text(&first.sandbox.json(&["sync", "--global"])["folder"]);
    assert!(folder.starts_with(first.sandbox.home.to_str().unwrap()));
    assert!(first.files().values().all(|file| !file.contains("tabs")));

    assert_eq!(
        second.sandbox.json(&["sync", "--global", &folder])["received"]["created"],
        1
    );
    assert_eq!(second.get(&id)["store"], "global");
}

#[test]
fn no_scope_key_or_title_leads_out_of_the_folder() {
    let (mut first, second) = (Machine::new(), Machine::new());
    let outside = first.sandbox.root.join("outside").display().to_string();
    let names = [
        "../../up",
        &outside,
        "..\\..\\up",
        ".git/hooks",
        "CON",
        "..",
        &"記".repeat(400),
    ];
    for name in names {
        first.write(json!({"content": "Keyed", "scope": name, "key": name}));
        first.write(json!({"content": "Titled", "scope": name, "title": name}));
    }
    first.send_to(&second);
    assert_eq!(
        [first.files().len(), second.live().len()],
        [2 * names.len(); 2]
    );
    for name in first.files().keys() {
        assert!(
            name.len() < 120 && !name.contains('/') && !name.starts_with('.'),
            "{name}"
        );
    }
}

#[cfg(unix)]
#[test]
fn links_in_the_folder_are_neither_read_nor_written_through() {
    use std::os::unix::fs::symlink;
    let (mut machine, _, [id, _]) = Machine::pair(["Port 8080", "Deploys need a tag"]);
    let outside = machine
        .sandbox
        .file("outside/private.md", "Not for the store");
    let file = machine.file_with("Port");
    fs::remove_file(&file).unwrap();
    symlink(&outside, &file).unwrap();
    symlink(outside.parent().unwrap(), machine.folder().join("general")).unwrap();
    machine.write(json!({"id": id, "content": "Port 9090"}));

    assert_eq!(
        machine.sync_with_skips()["skipped"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(machine.contents(), ["Deploys need a tag", "Port 9090"]);
    assert_eq!(fs::read_to_string(&outside).unwrap(), "Not for the store");
    assert_eq!(fs::read_dir(outside.parent().unwrap()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_repository_cannot_point_the_folder_elsewhere() {
    let mut machine = Machine::new();
    machine.write(json!({"content": "Port 8080"}));
    let outside = machine.sandbox.root.join("outside");
    fs::create_dir(&outside).unwrap();
    std::os::unix::fs::symlink(&outside, machine.folder()).unwrap();
    let finished = machine.sandbox.run(&["sync"]);
    assert!(
        finished.code != 0 && finished.stderr.contains("outside the project"),
        "{finished:?}"
    );
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 0);
    assert_eq!(
        machine.sandbox.json(&["sync", "../outside"])["sent"]["created"],
        1
    );
}

#[test]
fn a_secret_in_a_file_reaches_neither_the_store_nor_the_next_commit() {
    let machine = Machine::new();
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6");
    machine.put("ci.md", format!("The runner logs in with {token} today"));
    assert!(text(&machine.sync()["warnings"][0]).contains("ci.md"));
    assert!(store_holds(&machine, "runner logs in") && !store_holds(&machine, &token));
    assert!(!machine.files()["ci.md"].contains(&token));
    machine.assert_settled();
}

#[test]
fn a_file_named_after_a_secret_is_renamed() {
    let (mut careless, machine) = (Sandbox::new(), Machine::new());
    let body = "ab3de6gh9jk2mn5pq8st1vw4yz7cf0hj3kl6";
    careless.set("LARDER_REDACT_SECRETS", "off");
    careless.json(&["write", &format!("ci ghp_{body}")]);
    careless.json(&["sync", machine.folder().to_str().unwrap()]);
    assert!(machine.files().keys().all(|name| name.contains(body)));

    let everything = json!([machine.sync(), machine.files()]).to_string();
    assert!(
        !everything.contains(body) && !store_holds(&machine, body),
        "{everything}"
    );
    assert_eq!((machine.live().len(), machine.files().len()), (1, 1));
    machine.assert_settled();
}

#[test]
fn an_erased_memory_leaves_no_text_and_does_not_come_back() {
    let (mut machine, _, [id, _]) = Machine::pair(["zanzibar is the word", "Deploys need a tag"]);
    let old_branch = machine.files();
    machine
        .agent
        .call("memory_delete", json!({"id": id, "hard": true}));
    assert!(!store_holds(&machine, "zanzibar"));
    assert_eq!(machine.sync()["sent"]["deleted"], 1);

    machine.check_out(&old_branch);
    machine.edit_file("the word", "another word");
    assert!(text(&machine.sync_with_skips()["skipped"][0]["reason"]).contains("erased"));
    assert_eq!(machine.export().len(), 1);
    assert!(!store_holds(&machine, "zanzibar"));
}
