use std::fs;

use rstest::rstest;
use serde_json::{Value, json};

use super::with_bear;
use crate::harness::{Client, Sandbox, column, shared_data};

fn titles(client: &mut Client, tool: &str, arguments: Value) -> Vec<String> {
    let page = client.call(tool, arguments);
    let mut titles = column(&page["notes"], "title");
    titles.sort_unstable();
    titles
}

#[test]
#[ignore = "needs ../shared"]
fn reads_a_database_that_bear_wrote() {
    let (sandbox, bear) = with_bear();
    let original = fs::read(shared_data("bear/database.sqlite")).unwrap();
    fs::write(bear.path(), &original).unwrap();
    let mut client = sandbox.serve(&[]);

    assert_eq!(client.call("bear_search", json!({}))["count"], 6);
    let tags = json!([
        {"name": "bear", "noteCount": 4},
        {"name": "bear/welcome", "noteCount": 4},
        {"name": "first_tag", "noteCount": 2},
        {"name": "second_tag", "noteCount": 1},
    ]);
    assert_eq!(client.call("bear_list_tags", json!({}))["tags"], tags);
    let note = client.call("bear_get_note", json!({"noteId": "SFNote2Intro0"}));
    assert_eq!(note["title"], "Get started with Bear");
    assert_eq!(note["createdAt"], "2025-10-18T06:48:48.674Z");
    assert_eq!(note["content"], bear.text("SFNote2Intro0"));
    let found = client.call(
        "search_unified",
        json!({"query": "how do nested tags work"}),
    );
    // The note on tags and the table of contents are the two that speak of nesting.
    let mut best = [0, 1].map(|place| found["results"][place]["id"].as_str().unwrap());
    best.sort_unstable();
    assert_eq!(best, ["bear:SFNote2Intro1", "bear:SFNote2Intro3"]);
    let in_image_names = client.call("search_unified", json!({"query": "500001"}));
    assert_eq!(in_image_names["results"], json!([]));
    assert_eq!(fs::read(bear.path()).unwrap(), original);
}

#[test]
fn search_is_literal_and_folds_case_in_every_script() {
    let (sandbox, bear) = with_bear();
    bear.add("# Swedish\nVeckans mo\u{308}te");
    bear.add("# Plain\nA mote, 500 of them, in userxid");
    bear.add("# Signs\n50% of user_id's \"rows\"");
    bear.add("# Others\nΟΔΟΣ, Straße, ПРИВЕТ");
    let mut client = sandbox.serve(&[]);
    for (term, title) in [
        ("MÖTE", "Swedish"),
        ("50%", "Signs"),
        ("user_id", "Signs"),
        ("'s \"rows", "Signs"),
        ("οδος", "Others"),
        ("STRASSE", "Others"),
        ("привет", "Others"),
    ] {
        let found = titles(&mut client, "bear_search", json!({"term": term}));
        assert_eq!(found, [title], "{term}");
    }
}

#[test]
fn a_tag_covers_its_spellings_and_its_nested_tags_and_no_more() {
    let (sandbox, bear) = with_bear();
    bear.add("# One\n#car #my tag# #c++");
    bear.add("# Two\n#Car/tyres");
    bear.add("# Three\n#career\n```\n#!/usr/bin/python\n```");
    bear.add_flagged("# Gone\n#ghost #car", "ZTRASHED");
    let mut client = sandbox.serve(&[]);
    for tag in ["car", "#car", "CAR", " #Car# "] {
        let found = titles(&mut client, "bear_list_by_tag", json!({"tag": tag}));
        assert_eq!(found, ["One", "Two"], "{tag}");
    }
    for tag in ["#my tag#", "my tag", "c++"] {
        let found = titles(&mut client, "bear_search", json!({"tag": tag}));
        assert_eq!(found, ["One"], "{tag}");
    }
    let both = json!({"tag": "car", "term": "TYRES"});
    assert_eq!(titles(&mut client, "bear_search", both), ["Two"]);
    let tags = &client.call("bear_list_tags", json!({}))["tags"];
    let names = ["c++", "car", "Car/tyres", "career", "my tag"];
    assert_eq!(column(tags, "name"), names);
    assert_eq!(tags[1]["noteCount"], 2);
}

#[test]
fn only_live_notes_are_listed_and_a_locked_one_shows_no_text() {
    let (sandbox, bear) = with_bear();
    bear.add("# Live\nword");
    bear.add_flagged("# Archived\nword", "ZARCHIVED");
    let both = bear.add_flagged("# Both\nword", "ZARCHIVED");
    bear.flag(&both, "ZTRASHED");
    let deleted = bear.add_flagged("# Deleted\nword", "ZPERMANENTLYDELETED");
    let locked = bear.add_flagged("# Locked\nword secret", "ZENCRYPTED");
    bear.add_flagged("# Empty\n", "ZENCRYPTED");
    let erase = "UPDATE ZSFNOTE SET ZTEXT = NULL, ZCREATIONDATE = NULL WHERE ZTITLE = 'Empty'";
    bear.db().execute(erase, []).unwrap();
    let mut client = sandbox.serve(&[]);

    let all = titles(&mut client, "bear_search", json!({}));
    assert_eq!(all, ["Empty", "Live", "Locked"]);
    let with_word = titles(&mut client, "bear_search", json!({"term": "word"}));
    assert_eq!(with_word, ["Live"]);
    let archived = titles(&mut client, "bear_list_archived", json!({}));
    assert_eq!(archived, ["Archived"]);
    let note = client.call("bear_get_note", json!({"noteId": both}));
    assert_eq!([&note["isTrashed"], &note["isArchived"]], [true, false]);
    let note = client.call("bear_get_note", json!({"noteId": locked}));
    assert_eq!(note["isLocked"], true);
    assert!(!note.to_string().contains("secret"));
    let refusal = client.refusal("bear_get_note", json!({"noteId": deleted}));
    assert!(refusal.contains("not found"), "{refusal}");
}

#[test]
fn pages_run_from_the_last_changed_note() {
    let (sandbox, bear) = with_bear();
    for number in 0..5 {
        bear.add(&format!("# {number}"));
    }
    let dates = "UPDATE ZSFNOTE SET ZMODIFICATIONDATE = 86400 * (5 - Z_PK)";
    bear.db().execute(dates, []).unwrap();
    let mut client = sandbox.serve(&[]);
    let page = client.call("bear_search", json!({"limit": 2, "offset": 2}));
    assert_eq!(column(&page["notes"], "title"), ["2", "3"]);
    assert_eq!(page["notes"][0]["modifiedAt"], "2001-01-03T00:00:00Z");
    assert_eq!(page["hasMore"], true);
    let page = client.call("bear_search", json!({"limit": 2, "offset": 3}));
    assert_eq!(
        (&page["count"], &page["hasMore"]),
        (&json!(2), &json!(false))
    );
}

#[test]
fn a_title_finds_one_note_or_names_the_several() {
    let (sandbox, bear) = with_bear();
    let text = "# Möte\n![](a.png) and [assets/a.png]";
    bear.add(text);
    bear.add_flagged("# Möte\nolder", "ZARCHIVED");
    let twins = [bear.add("# Twin"), bear.add("# Twin")];
    let mut client = sandbox.serve(&[]);
    let note = client.call("bear_get_note", json!({"title": "MÖTE"}));
    assert_eq!(note["content"], text);
    let refusal = client.refusal("bear_get_note", json!({"title": "Twin"}));
    assert!(twins.iter().all(|id| refusal.contains(id)), "{refusal}");
}

#[rstest]
#[case::bear_1_5(5, 10)]
#[case::bear_1_7(7, 14)]
fn the_join_table_follows_the_entity_numbers(#[case] note: u32, #[case] tag: u32) {
    let (sandbox, bear) = with_bear();
    bear.add("# One\n#work");
    let older = format!(
        "ALTER TABLE Z_5TAGS RENAME TO old;
         CREATE TABLE Z_{note}TAGS AS SELECT Z_5NOTES Z_{note}NOTES, Z_13TAGS Z_{tag}TAGS FROM old;
         UPDATE Z_PRIMARYKEY SET Z_ENT = iif(Z_NAME = 'SFNote', {note}, {tag});
         ALTER TABLE ZSFNOTE DROP COLUMN ZENCRYPTED"
    );
    bear.db().execute_batch(&older).unwrap();
    let mut client = sandbox.serve(&[]);
    let found = titles(&mut client, "bear_list_by_tag", json!({"tag": "work"}));
    assert_eq!(found, ["One"]);
}

#[test]
fn each_trouble_has_its_message_and_memories_work_on() {
    let (sandbox, bear) = with_bear();
    let mut client = sandbox.serve(&[]);
    let mut says = |words: &str| {
        let refusal = client.refusal("bear_search", json!({}));
        assert!(refusal.contains(words), "{refusal}");
        client.call("memory_write", json!({"content": words}));
    };
    let holder = bear.db();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    says("is locked");
    holder.execute_batch("DROP TABLE Z_5TAGS; COMMIT").unwrap();
    drop(holder);
    says("Unsupported Bear database schema");
    fs::write(bear.path(), "not a database ".repeat(100)).unwrap();
    says("is corrupt");
    #[cfg(unix)]
    {
        let closed = std::os::unix::fs::PermissionsExt::from_mode(0o000);
        fs::set_permissions(bear.path(), closed).unwrap();
        // Root reads any file.
        if fs::read(bear.path()).is_err() {
            says("permission denied");
        }
    }
    fs::remove_file(bear.path()).unwrap();
    says("was not found");
    assert!(!bear.path().exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_waits_for_bear_to_finish_saving() {
    use std::time::{Duration, Instant};

    let (sandbox, bear) = with_bear();
    bear.add("# One");
    let mut client = sandbox.serve(&[]);
    let holder = bear.db();
    holder
        .execute_batch("BEGIN EXCLUSIVE; UPDATE ZSFNOTE SET ZTITLE = 'Saved'")
        .unwrap();
    let (open_files, database) = (format!("/proc/{}/fd", client.child.id()), bear.path());
    let saving = std::thread::spawn(move || {
        let is_reading = || {
            let mut files = fs::read_dir(&open_files).unwrap().flatten();
            files.any(|file| fs::read_link(file.path()).is_ok_and(|path| path == database))
        };
        // The save ends only once the server has held the locked file open over several looks.
        let (deadline, mut looks) = (Instant::now() + Duration::from_secs(60), 0);
        while looks < 5 {
            assert!(Instant::now() < deadline, "the server did not wait");
            looks += usize::from(is_reading());
            std::thread::sleep(Duration::from_millis(20));
        }
        holder.execute_batch("COMMIT").unwrap();
    });
    assert_eq!(titles(&mut client, "bear_search", json!({})), ["Saved"]);
    saving.join().unwrap();
}

#[test]
fn a_group_container_is_found_before_the_older_one() {
    let (_elsewhere, bear) = with_bear();
    let mut sandbox = Sandbox::new();
    sandbox.set("MNEMEX_BEAR_ENABLED", "1");
    let mut client = sandbox.serve(&[]);
    let refusal = client.refusal("bear_search", json!({}));
    assert!(refusal.contains("LARDER_BEAR_DB_PATH"), "{refusal}");
    for (count, container) in [
        (1, "Containers/net.shinyfrog.bear/Data/Documents"),
        (2, "Group Containers/ANYTEAM.net.shinyfrog.bear"),
    ] {
        bear.add("# Note");
        let path = format!("home/Library/{container}/Application Data/database.sqlite");
        sandbox.file(path, fs::read(bear.path()).unwrap());
        assert_eq!(client.call("bear_search", json!({}))["count"], count);
    }
}

#[test]
fn bear_is_off_until_it_is_turned_on() {
    let (mut sandbox, _bear) = with_bear();
    sandbox.set("LARDER_BEAR_ENABLED", "");
    let listed = sandbox.serve(&[]).request("tools/list", json!({}));
    assert!(!listed.to_string().contains("bear_search"));
    let mut client = sandbox.serve(&["--tools", "bear"]);
    let refusal = client.refusal("bear_search", json!({}));
    assert!(refusal.contains("LARDER_BEAR_ENABLED"), "{refusal}");
}

#[test]
fn doctor_says_what_is_wrong_with_the_set_up() {
    let (mut sandbox, bear) = with_bear();
    let unwell = |sandbox: &Sandbox| {
        let report: Value =
            serde_json::from_str(&sandbox.run(&["--json", "doctor"]).stdout).unwrap();
        let mut checks = report["checks"].clone();
        checks
            .as_array_mut()
            .unwrap()
            .retain(|check| check["status"] != "ok");
        column(&checks, "name")
    };
    assert_eq!(unwell(&sandbox), [""; 0]);
    fs::remove_file(bear.path()).unwrap();
    let missing = sandbox.root.join("missing");
    sandbox.set("LARDER_BEAR_OPENER", "no-such-opener --flag");
    sandbox.set("LARDER_BEAR_API_TOKEN", "short");
    sandbox.set("LARDER_OBSIDIAN_VAULT", missing);
    assert_eq!(
        unwell(&sandbox),
        ["bear", "bear writes", "bear token", "obsidian"]
    );
}
