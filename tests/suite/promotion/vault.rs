//! Promotion to an Obsidian vault.

use std::fs;
use std::path::PathBuf;

use rstest::rstest;
use serde_json::json;

use super::{much_used, promote};
use crate::bear::with_bear;
use crate::harness::Sandbox;

fn add_vault(sandbox: &mut Sandbox) -> PathBuf {
    let vault = sandbox.root.join("vault");
    fs::create_dir(&vault).unwrap();
    sandbox.set("LARDER_OBSIDIAN_VAULT", &vault);
    vault
}

#[test]
fn a_memory_goes_to_both_and_is_counted() {
    let (mut sandbox, bear) = with_bear();
    let vault = add_vault(&mut sandbox);
    let memory = json!({"title": "Pool: \"20\"", "content": "#fff", "tags": ["house style"]});
    let id = much_used(&mut sandbox.serve(&[]), memory);
    promote(&sandbox, &[&id], "confirmed");
    let result = promote(&sandbox, &[&id, "--target", "obsidian"], "confirmed");
    assert_eq!(result["note_id"], "Larder/Pool 20.md");

    let text = fs::read_to_string(vault.join("Larder/Pool 20.md")).unwrap();
    let (front_matter, note) = text[4..].split_once("---\n").unwrap();
    let properties: serde_json::Value = serde_saphyr::from_str(front_matter).unwrap();
    assert_eq!(properties["title"], "Pool: \"20\"");
    assert_eq!(properties["stm_id"], id);
    assert_eq!(properties["tags"], json!(["larder", "house-style"]));
    assert_eq!(
        note,
        bear.only_text().replace("#house style#", "#house-style")
    );

    let targets = &sandbox.json(&["get", &id])["promoted_to"];
    assert_eq!(targets.as_object().unwrap().len(), 2);
    assert_eq!(
        fs::read_to_string(targets["obsidian"].as_str().unwrap()).unwrap(),
        text
    );
    let stats = sandbox.json(&["stats"]);
    for source in [&stats["sources"][0], &stats["sources"][1]] {
        assert_eq!(
            [&source["notes"], &source["promoted"], &source["pending"]],
            [1, 1, 0]
        );
    }
}

#[rstest]
#[case::climbing("../../etc/passwd".into(), "etc passwd".into())]
#[case::hidden("...".into(), "Untitled".into())]
#[case::device("con".into(), "_con".into())]
#[case::long("語".repeat(400), "語".repeat(66))]
fn any_title_gives_a_safe_file_name(#[case] title: String, #[case] name: String) {
    let mut sandbox = Sandbox::new();
    let vault = add_vault(&mut sandbox);
    let mut client = sandbox.serve(&[]);
    for content in ["one", "two"] {
        let id = much_used(&mut client, json!({"title": title, "content": content}));
        promote(&sandbox, &[&id], "confirmed");
    }
    let first = fs::read_to_string(vault.join(format!("Larder/{name}.md"))).unwrap();
    assert!(first.contains("\none\n"));
    assert_eq!(fs::read_dir(vault.join("Larder")).unwrap().count(), 2);
}

#[test]
fn a_file_is_followed_when_moved_and_left_when_edited_or_deleted() {
    let mut sandbox = Sandbox::new();
    let vault = add_vault(&mut sandbox);
    let owners = sandbox.file("vault/Larder/pool.md", "The owner's");
    let mut client = sandbox.serve(&[]);
    let id = much_used(&mut client, json!({"title": "Pool", "content": "First"}));
    let result = promote(&sandbox, &[&id], "confirmed");
    assert_eq!(result["note_id"], format!("Larder/Pool ({}).md", &id[..8]));

    let moved = vault.join("Moved.md");
    fs::rename(result["url"].as_str().unwrap(), &moved).unwrap();
    client.call("memory_write", json!({"id": id, "content": "Second"}));
    assert_eq!(
        promote(&sandbox, &[&id], "confirmed")["note_id"],
        "Moved.md"
    );
    let edited = fs::read_to_string(&moved).unwrap() + "Mine";
    assert!(edited.contains("\nSecond\n"));

    fs::write(&moved, &edited).unwrap();
    client.call("memory_write", json!({"id": id, "content": "Third"}));
    promote(&sandbox, &[&id, "--force"], "conflict");
    assert_eq!(fs::read_to_string(&moved).unwrap(), edited);

    fs::remove_file(&moved).unwrap();
    promote(&sandbox, &[&id], "conflict");
    promote(&sandbox, &[&id, "--force"], "confirmed");
    assert_eq!(fs::read_to_string(owners).unwrap(), "The owner's");
}

#[test]
fn a_vault_that_is_missing_is_not_made() {
    let mut sandbox = Sandbox::new();
    let vault = add_vault(&mut sandbox);
    fs::remove_dir(&vault).unwrap();
    let id = much_used(&mut sandbox.serve(&[]), json!({"content": "Fact"}));
    let result = promote(&sandbox, &[&id], "failed");
    assert!(
        result["error"]
            .as_str()
            .unwrap()
            .contains("LARDER_OBSIDIAN_VAULT")
    );
    assert!(!vault.exists());
}
