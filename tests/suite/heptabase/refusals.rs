use std::io::{Cursor, Write};

use rstest::rstest;
use serde_json::json;

use super::fixture::*;
use crate::harness::assert_mentions;

const EMPTY: &[u8] = br#"{"cardList": []}"#;

fn with_entry(name: &str) -> Vec<u8> {
    zip_of(&[("All-Data.json", EMPTY), (name, b"escaped")])
}

fn with_link() -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    zip.add_symlink("assets", "../outside", options).unwrap();
    zip.start_file("All-Data.json", options).unwrap();
    zip.write_all(EMPTY).unwrap();
    zip.finish().unwrap().into_inner()
}

fn with_json(json: impl AsRef<[u8]>) -> Vec<u8> {
    zip_of(&[("All-Data.json", json.as_ref())])
}

/// Changes the unpacked size that both of the zip's headers state.
fn claiming(size: u32) -> Vec<u8> {
    let mut zip = with_json([EMPTY, &[b' '; 4000]].concat());
    let directory = zip
        .windows(4)
        .position(|bytes| bytes == b"PK\x01\x02")
        .unwrap();
    for at in [22, directory + 24] {
        zip[at..at + 4].copy_from_slice(&size.to_le_bytes());
    }
    zip
}

#[rstest]
#[case::parent(with_entry("../escaped.txt"), "..")]
#[case::parent_inside(with_entry("a/..\\..\\escaped.txt"), "..")]
#[case::absolute(with_entry("/escaped.txt"), "absolute")]
#[case::drive(with_entry("C:\\escaped.txt"), "absolute")]
#[case::link(with_link(), "link")]
#[case::ratio(claiming(1 << 30), "ratio")]
#[case::larger_than_claimed(claiming(20), "zip")]
#[case::nesting(with_json(format!(r#"{{"cardList": [], "other": {}"#, "[".repeat(100_000))), "nested")]
#[case::no_data(zip_of(&[("readme.txt", b"")]), "All-Data.json")]
#[case::other_json(with_json(r#"{"token": "hunter2"}"#), "not a Heptabase backup")]
#[case::cut_short(with_json(r#"{"cardList": [{"id": "hunter2"#), "ends too early")]
#[case::syntax(with_json(r#"{"cardList": [{"id" "hunter2"}]}"#), "byte 14")]
fn a_bad_zip_is_refused_and_the_good_one_stays(#[case] zip: Vec<u8>, #[case] cause: &str) {
    let (sandbox, mut client) = serving(&one_card("Good"));
    let path = sandbox.file("other/bad.zip", zip);
    let refusal = client.refusal("loadBackup", json!({"backupPath": path, "extract": true}));
    assert_mentions(&refusal, &["bad.zip", cause]);
    assert!(!refusal.contains("hunter2"));
    assert!(
        !sandbox
            .files()
            .keys()
            .any(|path| path.ends_with("escaped.txt"))
    );
    assert_eq!(
        client.call("getCard", json!({"cardId": "only"}))["title"],
        "Good"
    );
}

#[test]
fn json_past_the_size_limit_is_refused_unread() {
    let (sandbox, mut client) = serving(&one_card("Good"));
    let path = sandbox.file("other/All-Data.json", EMPTY);
    std::fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_len(3 << 30)
        .unwrap();
    assert_mentions(
        &client.refusal("loadBackup", json!({"backupPath": path})),
        &["limit is 2 GiB"],
    );
}

#[test]
fn a_path_or_id_that_leads_elsewhere_is_refused() {
    let (sandbox, mut client) = serving(&one_card("Good"));
    sandbox.file("outside.zip", zipped(&one_card("Outside")));
    let diary = sandbox.file("diary.txt", "dear diary");
    for (arguments, cause) in [
        (json!({"backupId": "../outside"}), "never a path"),
        (json!({"backupId": "outside"}), "listBackups"),
        (
            json!({"backupPath": "../outside.zip"}),
            "outside the backup folder",
        ),
        (
            json!({"backupPath": sandbox.root.join("backups/../outside.zip")}),
            "outside the backup folder",
        ),
        (json!({"backupPath": diary}), "not a Heptabase backup"),
    ] {
        assert_mentions(&client.refusal("loadBackup", arguments), &[cause]);
    }
    client.refusal(
        "compareBackups",
        json!({"backup1": day(1), "backup2": "../outside.zip"}),
    );
    let read = client.request(
        "resources/read",
        json!({"uri": "heptabase://card/../../diary.txt"}),
    );
    assert!(read["error"].is_object());
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_backup_folder_is_not_followed() {
    use std::os::unix::fs::symlink;
    let (sandbox, mut client) = serving(&one_card("Good"));
    let outside = sandbox.file("outside/All-Data.json", one_card("Outside").to_string());
    let (folder, file) = (
        sandbox.root.join("backups").join(day(2)),
        sandbox.root.join("backups").join(day(3)),
    );
    symlink(outside.parent().unwrap(), &folder).unwrap();
    std::fs::create_dir(&file).unwrap();
    symlink(&outside, file.join("All-Data.json")).unwrap();

    assert_eq!(client.call("listBackups", json!({}))["total"], 1);
    for path in [folder.join("All-Data.json"), folder, file] {
        client.refusal("loadBackup", json!({"backupPath": path}));
    }
}
