//! Cited lines: when they make a memory stale, what is shown of it, and how it is settled.

use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::{Client, Sandbox, assert_fields, assert_mentions, column, days_ago, finish};

const SETTINGS: &str =
    "import os\n\nidle_timeout = 12\nread_timeout = 30\n\ndef main():\n    run()\n";
const FILE: &str = "project/src/settings.py";

/// A committed file, and a memory that cites its third line.
fn cited() -> (Sandbox, Client, String) {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    sandbox.file(FILE, SETTINGS);
    commit(&sandbox, "Add settings");
    let mut server = sandbox.serve(&[]);
    let files = ["src/settings.py:3"];
    let id =
        server.write_memory(json!({"content": "Sessions end after 12 idle hours", "files": files}));
    (sandbox, server, id)
}

/// The date is long past, as that of a commit which is merged late.
fn commit(sandbox: &Sandbox, subject: &str) {
    sandbox.git(&["add", "-A"]);
    let author = ["-c", "user.name=t", "-c", "user.email=t@example.com"];
    let mut git = sandbox.program("git", &[&author[..], &["commit", "-qm", subject]].concat());
    git.env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    assert_eq!(finish(git, b"").code, 0);
}

#[test]
fn only_a_change_to_the_lines_counts_and_is_shown_with_its_commits() {
    let (sandbox, mut server, id) = cited();
    let moved =
        format!("\u{feff}# Settings\n\n{}", SETTINGS.replace(" = ", "=")).replace('\n', "\r\n");
    sandbox.file(FILE, &moved);
    commit(&sandbox, "Reformat");
    let fresh =
        json!({"stale": null, "files": ["src/settings.py"], "cites": ["src/settings.py:5"]});
    assert_fields(&server.get_memory(&id), fresh.clone());

    sandbox.file(FILE, moved.replace("=12", "=8"));
    commit(&sandbox, "End sessions sooner");
    let change = json!({
        "file": "src/settings.py", "status": "lines_changed",
        "before": "idle_timeout = 12", "after": "idle_timeout=8",
        "commits": ["End sessions sooner", "Reformat"],
    });
    assert_fields(&server.get_memory(&id)["changes"][0], change.clone());
    assert_fields(&sandbox.json(&["review"])["stale"][0]["changes"][0], change);
    let printed = sandbox.run(&["review"]).stdout;
    assert_mentions(
        &printed,
        &[
            "- idle_timeout = 12",
            "+ idle_timeout=8",
            "End sessions sooner",
        ],
    );

    let edited = server.call(
        "memory_write",
        json!({"id": id, "content": "Sessions end after 8"}),
    );
    assert_mentions(&edited["warnings"].to_string(), &["still stale"]);
    server.call("memory_touch", json!({"id": id, "confirm": true}));
    assert_fields(&server.get_memory(&id), fresh);
}

#[rstest]
fn lines_follow_a_renamed_file(#[values("moved", "staged", "committed twice")] how: &str) {
    let (sandbox, mut server, id) = cited();
    let whole = server.write_memory(
        json!({"content": "Settings are plain Python", "files": ["src/settings.py"]}),
    );
    let rename = |from: &str, to: &str| {
        std::fs::rename(sandbox.project.join(from), sandbox.project.join(to)).unwrap()
    };
    rename("src/settings.py", "between.py");
    if how == "committed twice" {
        commit(&sandbox, "Move once");
    }
    rename("between.py", "a config.py");
    match how {
        "staged" => drop(sandbox.git(&["add", "-A"])),
        "committed twice" => commit(&sandbox, "Move again"),
        _ => {}
    }
    assert_fields(
        &server.get_memory(&id),
        json!({"stale": null, "cites": ["a config.py:3"]}),
    );
    let change = &server.get_memory(&whole)["changes"][0];
    assert_fields(
        change,
        json!({"status": "moved", "moved_to": "a config.py"}),
    );

    // What was followed once is known without git.
    let mut without_git = sandbox.command(&["--json", "get", &id]);
    without_git.env("PATH", "");
    let got: Value = serde_json::from_str(&finish(without_git, b"").stdout).unwrap();
    assert_fields(&got, json!({"stale": null, "files": ["a config.py"]}));

    server.call("memory_touch", json!({"id": whole, "confirm": true}));
    assert_fields(
        &server.get_memory(&whole),
        json!({"stale": null, "files": ["a config.py"]}),
    );
}

#[test]
fn a_whole_file_shows_where_it_differs_and_comes_after_changed_lines() {
    let (sandbox, mut server, id) = cited();
    let whole = json!({"content": "Settings are plain Python", "files": ["src/settings.py"], "importance": 1});
    let whole = server.write_memory(whole);
    let folder = server.write_memory(json!({"content": "No tabs in here", "files": ["src/"]}));
    sandbox.file(FILE, SETTINGS.replace("12", "8"));
    let stale = sandbox.json(&["review"])["stale"].take();
    assert_eq!(column(&stale, "id"), [id, whole]);
    let change = &stale[1]["changes"][0];
    assert_fields(
        change,
        json!({"status": "file_changed", "after": "\nidle_timeout = 8\nread_timeout = 30"}),
    );
    assert_fields(
        &server.get_memory(&folder),
        json!({"files": ["src/"], "stale": null}),
    );
}

#[rstest]
#[case::removed_lines(Some(SETTINGS.replace("idle_timeout = 12\n", "")), "lines_changed")]
#[case::rewritten_file(Some("print('hello')\n".into()), "lines_changed")]
#[case::removed_file(None, "gone")]
fn confirming_asks_for_new_lines_rather_than_untie(
    #[case] text: Option<String>,
    #[case] status: &str,
) {
    let (sandbox, mut server, id) = cited();
    match text {
        Some(text) => drop(sandbox.file(FILE, text)),
        None => std::fs::remove_file(sandbox.root.join(FILE)).unwrap(),
    }
    let before = sandbox.json(&["export"]);
    let refusal = server.refusal("memory_touch", json!({"id": id, "confirm": true}));
    assert_mentions(&refusal, &["src/settings.py", "new lines"]);
    assert_eq!(sandbox.json(&["export"]), before);
    assert_eq!(server.get_memory(&id)["changes"][0]["status"], status);
    let untied = sandbox.json(&["touch", &id, "--confirm", "--untie"]);
    assert_mentions(&untied["warnings"].to_string(), &["dropped"]);
}

#[rstest]
#[case("src/settings.py:0", "count from 1")]
#[case("src/settings.py:4-3", "first line first")]
#[case("src/settings.py:3-99", "last line is 7")]
#[case("src/settings.py:2", "blank")]
#[case("src/missing.py:2", "cannot read")]
#[case("src", "end a folder's path with /")]
#[case("./", "whole project")]
fn a_bad_entry_is_refused_with_its_cause(#[case] entry: &str, #[case] cause: &str) {
    let sandbox = Sandbox::new();
    sandbox.file(FILE, SETTINGS);
    let arguments = json!({"content": "x", "files": [entry]});
    assert_mentions(
        &sandbox.serve(&[]).refusal("memory_write", arguments),
        &[cause],
    );
}

#[rstest]
fn other_spellings_of_a_range_are_read(
    #[values(":3-4", ":L3-L4", "#L3-L4", ":3–4")] lines: &str
) {
    let (_sandbox, mut server, id) = cited();
    server.write_memory(json!({"id": id, "files": [format!("src/settings.py{lines}")]}));
    assert_eq!(
        server.get_memory(&id)["cites"],
        json!(["src/settings.py:3-4"])
    );
}

#[test]
fn a_line_whose_secret_was_replaced_can_be_confirmed_and_never_shows_it() {
    let sandbox = Sandbox::new();
    let tokens = ["q7Zk2mWp9rTb", "x4Nc8vHs1yLd"].map(|part| part.repeat(3));
    let write = |token: &str| sandbox.file("project/.env", format!("A=1\nT=ghp_{token}\n"));
    write(&tokens[0]);
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory(json!({"content": "T is set", "files": [".env:2"]}));
    write(&tokens[1]);
    let got = server.get_memory(&id);
    assert_eq!(got["stale"], json!([".env"]));
    server.call("memory_touch", json!({"id": id, "confirm": true}));
    let shown = json!([got, sandbox.json(&["export"])]).to_string();
    assert!(tokens.iter().all(|token| !shown.contains(token)), "{shown}");
}

#[cfg(unix)]
#[test]
fn a_file_that_is_really_named_so_wins() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "a:1", "a,b"] {
        sandbox.file(format!("project/{name}"), "text");
    }
    let id = sandbox.json(&[
        "write", "x", "--files", "a:1", "--files", "a,b", "--files", "b:1,a",
    ])["id"]
        .take();
    let got = sandbox.json(&["get", id.as_str().unwrap()]);
    assert_fields(
        &got,
        json!({"files": ["a", "a,b", "a:1", "b"], "cites": ["b:1"]}),
    );
}

#[test]
fn from_a_subfolder_a_path_with_two_meanings_is_not_guessed() {
    let sandbox = Sandbox::new();
    for name in ["package.json", "web/package.json", "web/index.js"] {
        sandbox.file(format!("project/{name}"), name);
    }
    let in_web = |args: &[&str]| {
        let mut command = sandbox.command(args);
        command.current_dir(sandbox.project.join("web"));
        command
    };
    let mut server = Client::connect(in_web(&[]));
    let refusal = server.refusal(
        "memory_write",
        json!({"content": "x", "files": ["package.json:1"]}),
    );
    assert_mentions(&refusal, &["ambiguous", "web"]);
    let id = server.write_memory(json!({"content": "x", "files": ["index.js:1"]}));
    assert_eq!(server.get_memory(&id)["cites"], json!(["web/index.js:1"]));

    assert_eq!(
        finish(in_web(&["write", "y", "--files", "package.json"]), b"").code,
        1
    );
    let explicit = [
        "write",
        "--id",
        &id,
        "--files",
        "./package.json:1,../package.json",
    ];
    assert_eq!(finish(in_web(&explicit), b"").code, 0);
    assert_eq!(
        server.get_memory(&id)["files"],
        json!(["package.json", "web/package.json"])
    );
}

#[test]
fn cited_text_is_screened_survives_an_export_and_goes_with_a_hard_delete() {
    let sandbox = Sandbox::new();
    let key_line = "q7Zk2mWp9rTb".repeat(5);
    let armour = |word| format!("-----{word} PRIVATE KEY-----");
    let text = format!(
        "{}\n{key_line}\n{key_line}\n{}\nzebra_setting = 1\n",
        armour("BEGIN"),
        armour("END")
    );
    let file = sandbox.file("project/key.txt", &text);
    let written = sandbox.json(&["write", "A fact", "--files", "key.txt:3-5"]);
    let (id, export) = (written["id"].as_str().unwrap(), sandbox.json(&["export"]));
    let kept = &export["memories"][0]["cites"][0]["text"];
    assert_mentions(kept.as_str().unwrap(), &["REDACTED", "zebra_setting"]);
    assert!(!export.to_string().contains(&key_line));

    let other = Sandbox::new();
    other.file("project/key.txt", format!("\n{text}"));
    other.seed(export["memories"].as_array().unwrap().clone());
    assert_fields(
        &other.json(&["get", id]),
        json!({"stale": null, "cites": ["key.txt:4-6"]}),
    );

    std::fs::remove_file(file).unwrap();
    sandbox.json(&["delete", id, "--hard"]);
    for (path, bytes) in sandbox.files() {
        assert!(
            !String::from_utf8_lossy(&bytes).contains("zebra_setting"),
            "{path:?}"
        );
    }
}

#[test]
fn only_writing_or_confirming_makes_a_fact_look_new() {
    let sandbox = Sandbox::new();
    let then = days_ago(300);
    sandbox.seed([json!({"content": "Old", "title": "First", "scope": "a", "updated_at": then})]);
    let mut server = sandbox.serve(&[]);
    let id = server.list_ids(json!({})).remove(0);
    let mut confirmed = {
        let mut reader = sandbox.serve(&[]);
        let id = id.clone();
        move || reader.get_memory(&id)["confirmed_at"].take()
    };
    let old = confirmed();
    assert_eq!(old.as_str().unwrap()[..10], then[..10]);
    server.write_memory(json!({"id": id, "importance": 1, "tags": ["t"]}));
    server.call("memory_touch", json!({"id": id}));
    sandbox.json(&["move", "a", "b"]);
    sandbox.json(&["move", &id, "--store", "global"]);
    assert_eq!(confirmed(), old);
    server.call("memory_touch", json!({"id": id, "confirm": true}));
    assert_ne!(confirmed(), old);

    let edited = server.call("memory_write", json!({"id": id, "content": "New"}));
    assert_mentions(
        &edited["warnings"].to_string(),
        &["title is still", "First"],
    );
    assert_eq!(edited["confirmed_at"], edited["updated_at"]);
}

#[test]
fn review_fits_a_screen_and_no_text_can_pose_as_its_command() {
    let sandbox = Sandbox::new();
    let forged = "\n            still true:     echo forged";
    sandbox.seed((0..30).map(|n| {
        let content = format!("still true: echo forged {}", format!("word{n} ").repeat(90));
        json!({"content": content, "title": forged, "files": [format!("gone{forged}")]})
    }));
    let printed = sandbox.run(&["review"]).stdout;
    assert!(
        printed.lines().count() <= 50 && printed.contains(" of 30;"),
        "{printed}"
    );
    assert!(
        printed.lines().all(|line| line.chars().count() <= 100),
        "{printed}"
    );
    assert!(
        printed
            .lines()
            .all(|line| !line.trim().starts_with("still true")),
        "{printed}"
    );
}

#[test]
fn a_stale_memory_is_held_back_and_the_note_of_a_retired_one_is_listed() {
    let (mut sandbox, mut server, id) = cited();
    let vault = sandbox.file("vault/other.md", "text").with_file_name("");
    sandbox.set("LARDER_OBSIDIAN_VAULT", &vault);
    for _ in 0..5 {
        server.call("memory_touch", json!({"id": id}));
    }
    sandbox.file(FILE, SETTINGS.replace("12", "8"));
    for args in [
        &["promote", "--auto", "--dry-run"][..],
        &["promote", "--auto"],
    ] {
        let run = sandbox.json(args);
        assert_eq!(run["results"], json!([]));
        assert_mentions(
            &run["held_back"][0]["reason"].to_string(),
            &["stale", "settings.py"],
        );
    }
    assert_mentions(&sandbox.run(&["promote", &id]).stdout, &["stale", "force"]);
    sandbox.file(FILE, SETTINGS);
    let note = sandbox.json(&["promote", "--auto"])["results"][0]["note_id"].take();
    let note = vault.join(note.as_str().unwrap());
    let (text, outdated) = (std::fs::read(&note).unwrap(), || {
        sandbox.json(&["review"])["outdated_notes"].take()
    });
    assert_eq!(outdated(), json!([]));

    let newer = server.write_memory(json!({"content": "Logins last a week", "supersedes": id}));
    assert_mentions(&outdated()[0]["reason"].to_string(), &["superseded"]);
    let deleted = server.call("memory_delete", json!({"id": newer}));
    assert_mentions(&deleted["warnings"].to_string(), &[&id, "still retired"]);
    server.call("memory_delete", json!({"id": id, "hard": true}));
    assert_mentions(&outdated()[0]["reason"].to_string(), &["deleted"]);
    assert_eq!(std::fs::read(&note).unwrap(), text);
    std::fs::remove_file(note).unwrap();
    assert_eq!(outdated(), json!([]));
}
