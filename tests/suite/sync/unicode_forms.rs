//! File names that a Mac lists decomposed, and that git and other systems have composed.

use std::fs;

use rstest::rstest;
use serde_json::json;

use super::Machine;

const COMPOSED: &str = "caf\u{e9}/men\u{fc}.md";
const DECOMPOSED: &str = "cafe\u{301}/menu\u{308}.md";

#[test]
fn a_typed_file_is_one_memory_in_either_form() {
    let [first, second] = [COMPOSED, DECOMPOSED].map(|name| {
        let machine = Machine::new();
        machine.put(name, "Soup on Mondays");
        machine.sync();
        machine.live().remove(0)
    });
    assert_eq!(first["id"], second["id"]);
    assert_eq!(second["scope"], "caf\u{e9}");
}

#[test]
fn a_file_on_another_branch_is_found_there_in_either_form() {
    let machine = Machine::new();
    machine.git(&["init", "--quiet", "--initial-branch=main"]);
    machine.put("base.md", "Base");
    machine.sync();
    machine.commit();
    machine.git(&["checkout", "--quiet", "-b", "side"]);
    machine.put(COMPOSED, "Soup on Mondays");
    machine.sync();
    machine.commit();

    let text = fs::read(machine.folder().join(COMPOSED)).unwrap();
    fs::remove_file(machine.folder().join(COMPOSED)).unwrap();
    machine.put(DECOMPOSED, text);
    machine.assert_settled();
    fs::remove_file(machine.folder().join(DECOMPOSED)).unwrap();
    machine.git(&["checkout", "--quiet", "--force", "main"]);
    assert_eq!(machine.sync()["elsewhere"], 1);
    assert_eq!(machine.contents(), ["Base", "Soup on Mondays"]);
}

#[rstest]
fn a_tie_holds_whichever_form_the_disk_and_the_shared_file_have(
    #[values(COMPOSED, DECOMPOSED)] on_their_disk: &str,
    #[values(COMPOSED, DECOMPOSED)] in_shared_file: &str,
) {
    let (mut first, mut second) = (Machine::new(), Machine::new());
    first
        .sandbox
        .file(format!("project/{DECOMPOSED}"), "Soup\n");
    let id = first.write(json!({"content": "Mondays are for soup", "files": [COMPOSED]}));
    assert_eq!(first.get(&id)["files"], json!([COMPOSED]));
    first.sync();
    first.edit_file(COMPOSED, in_shared_file);

    let theirs = format!("project/{on_their_disk}");
    second.sandbox.file(&theirs, "Soup\n");
    first.send_to(&second);
    let mut count = |filter| {
        second.agent.call("memory_list", filter)["results"]
            .as_array()
            .unwrap()
            .len()
    };
    for file in [COMPOSED, DECOMPOSED, "caf\u{e9}"] {
        assert_eq!(count(json!({"file": file})), 1, "{file}");
    }
    assert_eq!(count(json!({"stale": true})), 0);
    second.assert_settled();

    second.sandbox.file(&theirs, "Salad\n");
    assert_eq!(second.get(&id)["changes"][0]["status"], "file_changed");
}
