//! Backups with the structure of real ones.

use std::fs::File;

use rstest::rstest;
use serde_json::{Value, json};

use super::fixture::{joined, pages};
use crate::harness::{Sandbox, assert_fields, shared_data};

const EARLIER: &str = "heptabase/Heptabase-Data-Backup-2023-06-08T10-00-00-000Z.zip";
const LATER: &str = "heptabase/Heptabase-Data-Backup-2024-06-04T10-00-00-000Z.zip";
const FOLDER: &str = "heptabase/Heptabase-Data-Backup-2024-04-14T10-00-00-000Z";

fn raw(sample: &str) -> Value {
    let path = shared_data(sample);
    if path.is_dir() {
        return serde_json::from_slice(&std::fs::read(path.join("All-Data.json")).unwrap())
            .unwrap();
    }
    let mut zip = zip::ZipArchive::new(File::open(path).unwrap()).unwrap();
    serde_json::from_str(&std::io::read_to_string(zip.by_name("All-Data.json").unwrap()).unwrap())
        .unwrap()
}

fn texts(node: &Value) -> Vec<&str> {
    let children = node["content"].as_array().into_iter().flatten();
    node["text"]
        .as_str()
        .into_iter()
        .chain(children.flat_map(texts))
        .collect()
}

#[rstest]
#[case(EARLIER, [435, 2, 3])]
#[case(LATER, [562, 2, 3])]
#[case(FOLDER, [82, 1, 69])]
#[ignore = "needs ../shared"]
fn has_the_known_counts_and_loses_no_word(#[case] sample: &str, #[case] counts: [u32; 3]) {
    let sandbox = Sandbox::new();
    let mut client = sandbox.serve(&["--tools", "heptabase"]);
    let loaded = client.call("loadBackup", json!({"backupPath": shared_data(sample)}));
    assert_fields(
        &loaded["counts"],
        json!({"cards": counts[0], "whiteboards": counts[1], "connections": counts[2]}),
    );
    assert_eq!(loaded["warnings"], Value::Null);
    for card in raw(sample)["cardList"].as_array().unwrap() {
        let got = client.call(
            "getCard",
            json!({"cardId": card["id"], "format": "markdown"}),
        );
        let markdown = got["content"].as_str().unwrap();
        let tree: Value = serde_json::from_str(card["content"].as_str().unwrap()).unwrap();
        for word in texts(&tree)
            .iter()
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric()))
        {
            assert!(markdown.contains(word), "{word} in {}", card["id"]);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_new_list_format_is_no_edit() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.serve(&["--tools", "heptabase"]);
    let arguments = json!({"backup1": shared_data(EARLIER), "backup2": shared_data(LATER), "compareType": "changes"});
    let all = pages(&mut client, "compareBackups", arguments);
    assert_fields(&all[0]["cards"], json!({"added": 127, "removed": 0}));
    let changes = joined(&all, "changes");
    let is_modified_card =
        |change: &&Value| change["type"] == "card" && change["change"] == "modified";
    let modified: Vec<_> = changes
        .as_array()
        .unwrap()
        .iter()
        .filter(is_modified_card)
        .collect();
    assert_eq!(
        modified
            .iter()
            .filter(|change| change["previousTitle"].is_string())
            .count(),
        5
    );

    let (earlier, later) = (raw(EARLIER), raw(LATER));
    for change in modified {
        let edited = |data: &Value| {
            let mut cards = data["cardList"].as_array().unwrap().iter();
            cards.find(|card| card["id"] == change["id"]).unwrap()["lastEditedTime"].clone()
        };
        assert_ne!(edited(&earlier), edited(&later), "{change}");
    }
}
