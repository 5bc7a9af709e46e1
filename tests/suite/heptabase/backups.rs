use std::fs;

use serde_json::{Value, json};

use super::fixture::*;
use crate::harness::{Client, Sandbox, assert_fields, assert_mentions, column};

fn only_title(client: &mut Client) -> (String, String) {
    let found = client.call("searchCards", json!({}));
    (
        column(&found["cards"], "title").concat(),
        found["warnings"].to_string(),
    )
}

#[test]
fn counts_what_is_live_and_what_dangles() {
    let (_sandbox, mut client) = serving(&garden());
    let loaded = client.call("loadBackup", json!({}));
    let counts = json!({"cards": 5, "whiteboards": 3, "connections": 3, "journals": 1, "sections": 1, "textElements": 1, "tags": 2, "trashed": 2, "dangling": 5});
    assert_fields(&loaded["counts"], counts);
    assert_eq!(
        loaded["skipped"],
        json!({"placements": 2, "connections": 2, "links": 1, "tags": 0})
    );
    assert_eq!(loaded["warnings"], Value::Null);
}

#[test]
fn reads_every_form_and_lists_only_backups() {
    let (sandbox, mut client) = serving(&one_card("Zip"));
    let pretty = serde_json::to_string_pretty(&one_card("Folder"))
        .unwrap()
        .replace('\n', "\r\n");
    let json = sandbox.file(
        format!("backups/{}/All-Data.json", day(2)),
        format!("\u{feff}{pretty}\r\n"),
    );
    let wrapped = zip_of(&[
        (
            "export/All-Data.json",
            one_card("Wrapped").to_string().as_bytes(),
        ),
        ("export/a.md", &[7; 9]),
    ]);
    let wrapped = save(&sandbox, 3, wrapped);
    let renamed = sandbox.file("elsewhere/mine.json", one_card("Renamed").to_string());
    sandbox.file("elsewhere/All-Data.json", one_card("Sibling").to_string());
    sandbox.file("backups/holiday.zip", zip_of(&[("photo.jpg", b"")]));
    sandbox.file("backups/package.json", "{}");

    let listed = client.call("listBackups", json!({}));
    assert_eq!(column(&listed["backups"], "id"), [day(3), day(2), day(1)]);
    assert_fields(
        &listed["backups"][0],
        json!({"date": "2025-01-03T10:00:00Z", "size": wrapped.metadata().unwrap().len(), "path": wrapped}),
    );
    let largest = client.call("listBackups", json!({"sortBy": "size", "limit": 1}));
    let sizes = listed["backups"]
        .as_array()
        .unwrap()
        .iter()
        .map(|backup| backup["size"].as_u64());
    assert_eq!(largest["backups"][0]["size"].as_u64(), sizes.max().unwrap());
    assert_eq!(largest["hasMore"], true);

    assert_eq!(only_title(&mut client).0, "Wrapped");
    for (arguments, title) in [
        (json!({"backupId": day(1)}), "Zip"),
        (json!({"backupPath": json.parent()}), "Folder"),
        (json!({"backupPath": renamed}), "Renamed"),
        (json!({"backupPath": json}), "Folder"),
        (json!({}), "Wrapped"),
    ] {
        client.call("loadBackup", arguments);
        assert_eq!(only_title(&mut client).0, title);
    }
}

#[test]
fn follows_new_backups_and_falls_back_from_unfinished_ones() {
    let (sandbox, mut client) = serving(&one_card("First"));
    client.call("loadBackup", json!({"backupId": day(1)}));
    let second = zipped(&one_card("Second"));
    save(&sandbox, 2, &second[..second.len() / 2]);
    let (title, warnings) = only_title(&mut client);
    assert_eq!(title, "First");
    assert_mentions(&warnings, &[&day(1), &day(2), "still being written"]);
    let unified = client.call("search_unified", json!({"query": "first"}));
    assert_mentions(&unified["warnings"].to_string(), &[&day(1), &day(2)]);

    save(&sandbox, 2, second);
    assert_eq!(only_title(&mut client), ("Second".into(), "null".into()));
    let unified = client.call("search_unified", json!({"query": "second"}));
    assert_eq!(column(&unified["results"], "id"), ["heptabase:only"]);
}

#[test]
fn a_file_that_is_being_written_over_answers_as_it_was() {
    let (sandbox, mut client) = serving(&one_card("Before"));
    assert_eq!(only_title(&mut client).0, "Before");
    save(&sandbox, 1, "PK");
    let (title, warnings) = only_title(&mut client);
    assert_eq!(title, "Before");
    assert_mentions(&warnings, &["as it was when last read"]);
}

#[test]
fn the_folder_and_the_choice_not_to_watch_outlast_a_restart() {
    let sandbox = Sandbox::new();
    save(&sandbox, 1, zipped(&one_card("First")));
    let mut client = sandbox.serve(&["--tools", "heptabase"]);
    assert_mentions(
        &client.refusal("searchCards", json!({})),
        &["configureBackupPath"],
    );
    assert_eq!(
        client.request("resources/list", json!({}))["result"]["resources"],
        json!([])
    );
    client.refusal(
        "configureBackupPath",
        json!({"path": sandbox.root.join("typo")}),
    );
    client.call(
        "configureBackupPath",
        json!({"path": sandbox.root.join("backups"), "watchForChanges": false}),
    );
    client.close();

    let mut client = sandbox.serve(&[]);
    assert_eq!(only_title(&mut client).0, "First");
    save(&sandbox, 2, zipped(&one_card("Second")));
    assert_eq!(only_title(&mut client).0, "First");
}

#[test]
fn reads_a_settings_file_only_when_it_is_named() {
    let sandbox = Sandbox::new();
    let first = save(&sandbox, 1, zipped(&one_card("First")));
    save(&sandbox, 2, zipped(&one_card("Second")));
    let settings = json!({"backupPath": "../backups", "autoExtract": true, "extractionPath": "./out", "maxBackups": 1, "keepExtracted": false});
    sandbox.file("project/.mcp-settings.json", settings.to_string());
    assert_eq!(sandbox.run(&["heptabase", "list"]).code, 1);

    sandbox
        .serve(&["--settings", ".mcp-settings.json"])
        .call("loadBackup", json!({}));
    assert!(
        sandbox
            .project
            .join("out")
            .join(day(2))
            .join("All-Data.json")
            .is_file()
    );
    assert!(first.is_file());
}

#[test]
fn extracts_only_when_asked() {
    let (sandbox, mut client) = serving(&json!({}));
    save(
        &sandbox,
        1,
        zip_of(&[
            ("All-Data.json", br#"{"cardList": []}"#),
            ("Card Library/a.md", b"hello"),
        ]),
    );
    client.call("loadBackup", json!({}));
    assert!(!sandbox.files().keys().any(|path| path.ends_with("a.md")));
    let loaded = client.call("loadBackup", json!({"extract": true}));
    let folder = std::path::Path::new(loaded["extractedTo"].as_str().unwrap());
    assert!(folder.starts_with(&sandbox.home));
    assert_eq!(
        fs::read(folder.join("Card Library/a.md")).unwrap(),
        b"hello"
    );
    sandbox
        .serve(&["--read-only"])
        .refusal("loadBackup", json!({"extract": true}));
}

#[test]
fn a_replaced_zip_is_extracted_again_beside_the_old_one() {
    let (sandbox, mut client) = serving(&json!({}));
    let mut extract = || {
        let loaded = client.call("loadBackup", json!({"extract": true}));
        std::path::Path::new(loaded["extractedTo"].as_str().unwrap()).join("a.md")
    };
    let zip = |text: &[u8]| zip_of(&[("All-Data.json", br#"{"cardList": []}"#), ("a.md", text)]);
    save(&sandbox, 1, zip(b"old"));
    let old = extract();
    assert_eq!(extract(), old);
    save(&sandbox, 1, zip(b"the new one"));
    let new = extract();
    assert_eq!(extract(), new);
    assert_eq!(fs::read(new).unwrap(), b"the new one");
    assert_eq!(fs::read(old).unwrap(), b"old");
}

#[test]
fn a_backup_is_parsed_once_and_again_if_its_snapshot_is_damaged() {
    let sandbox = library(&garden());
    let search = || {
        column(
            &sandbox.json(&["heptabase", "search", "slugs"])["cards"],
            "id",
        )
    };
    assert_eq!(search(), ["pests"]);
    let files = sandbox.files();
    let (snapshot, bytes) = files
        .iter()
        .find(|(path, _)| path.extension().is_some_and(|e| e == "db"))
        .unwrap();
    let written = || snapshot.metadata().unwrap().modified().unwrap();
    let first = written();
    assert_eq!((search(), written()), (vec!["pests".to_owned()], first));

    let mut holed = bytes.clone();
    holed[4096..8192].fill(0xAA);
    for damaged in [
        b"nonsense".to_vec(),
        bytes[..bytes.len() / 2].to_vec(),
        holed,
    ] {
        fs::write(snapshot, damaged).unwrap();
        assert_eq!(search(), ["pests"]);
    }
}

#[test]
fn a_load_that_waits_reports_progress_can_be_cancelled_and_holds_up_no_memory() {
    let sandbox = library(&garden());
    // Stands for another process that is in the middle of a long load.
    let lock = fs::File::open(sandbox.file("home/.cache/larder/heptabase/lock", "")).unwrap();
    lock.lock().unwrap();
    let mut client = sandbox.serve(&[]);
    let load = client.begin(
        "tools/call",
        json!({"name": "loadBackup", "arguments": {}, "_meta": {"progressToken": "p"}}),
    );
    assert_eq!(client.receive().unwrap()["params"]["progressToken"], "p");
    let id = client.write_memory("written meanwhile");
    assert_eq!(client.search_ids("meanwhile"), [id]);
    client.call("memory_stats", json!({}));
    client.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": load}}));
    client.request("ping", json!({}));
    drop(lock);
    client.close();
    let cache = fs::read_dir(sandbox.home.join(".cache/larder/heptabase")).unwrap();
    assert_eq!(
        Vec::from_iter(cache.map(|entry| entry.unwrap().file_name())),
        ["lock"]
    );
}

#[test]
fn loading_in_a_loop_is_rate_limited() {
    let (_sandbox, mut client) = serving(&one_card("Only"));
    let results = (0..200).map(|_| client.call_raw("loadBackup", json!({})));
    let (number, refusal) = results
        .enumerate()
        .find(|(_, result)| result["isError"] == true)
        .unwrap();
    assert!(number >= 20);
    assert_mentions(&refusal.to_string(), &["rate limit", "try again"]);
    assert_eq!(only_title(&mut client).0, "Only");
}
