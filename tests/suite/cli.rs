//! The command line: the tools' twins, exit codes, terminals, backups and the self-test.

use std::process::Stdio;

use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_fields, assert_mentions, column};

#[test]
fn every_argument_of_a_tool_is_a_flag_or_a_word_of_its_command() {
    let sandbox = Sandbox::new();
    let listed = sandbox.serve(&[]).request("tools/list", json!({}));
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let command = tool["name"].as_str().unwrap().trim_start_matches("memory_");
        let help = sandbox.run(&[command, "--help"]).stdout;
        let words: &[&str] = match command {
            "write" => &["content"],
            "search" | "context" => &["query"],
            _ => &["id", "from_id", "to_id"],
        };
        let names = tool["inputSchema"]["properties"]
            .as_object()
            .unwrap()
            .keys();
        for name in names.filter(|name| !words.contains(&name.as_str())) {
            assert_mentions(&help, &[&format!("--{}", name.replace('_', "-"))]);
        }
    }
}

#[test]
fn json_output_is_the_tools_result() {
    let sandbox = Sandbox::new();
    // At importance 1, strength does not change from one call to the next.
    sandbox.json(&[
        "write",
        "The host is heron",
        "--key",
        "host",
        "--importance",
        "1",
    ]);
    sandbox.json(&["touch", "general/host"]);
    let mut server = sandbox.serve(&[]);
    for (command, arguments) in [
        (&["search", "heron"][..], json!({"query": "heron"})),
        (&["get", "general/host"], json!({"id": "general/host"})),
        (&["context", "heron"], json!({"query": "heron"})),
        (&["list"], json!({})),
        (&["stats"], json!({})),
    ] {
        let result = server.call(&format!("memory_{}", command[0]), arguments);
        assert_eq!(sandbox.json(command), result, "{command:?}");
    }
}

#[test]
fn a_memory_lives_its_whole_life_on_the_command_line() {
    let sandbox = Sandbox::new();
    let say = |line: &str| {
        let words = shlex::split(line).unwrap();
        let finished = sandbox.run(&words.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!((finished.code, &*finished.stderr), (0, ""), "{line}");
        assert!(
            !finished.stdout.is_empty() && !finished.stdout.starts_with('{'),
            "{finished:?}"
        );
        finished.stdout
    };
    let written =
        say("write 'Pool of 20' --scope shop --key pool --tags db,ops --kind fact --data max=20");
    let memory = sandbox.json(&["get", "shop/pool", "--include-data"]);
    assert_fields(
        &memory,
        json!({"tags": ["db", "ops"], "kind": "fact", "data": "max=20"}),
    );
    let short_id = &memory["id"].as_str().unwrap()[..8];
    assert_mentions(&written, &[short_id]);

    say("write 'The outage' --key outage");
    say("write --id shop/pool 'Pool of 30' --if-revision 1");
    say("relate shop/pool general/outage --rel caused");
    say("touch shop/pool");
    assert_mentions(
        &say("get shop/pool --include-history"),
        &["Pool of 30", "Pool of 20", "caused"],
    );
    assert_mentions(&say("search pool --tags db"), &[short_id, "Pool of 30"]);
    assert_mentions(&say("context pool"), &[short_id, "Pool of 30"]);
    assert_mentions(&say("stats"), &["shop", "memory.db"]);
    say("delete shop/pool");
    assert!(!say("list").contains(short_id));
    assert_mentions(&say("list --deleted"), &[short_id]);
    say("restore shop/pool --revision 1");
    assert_mentions(&say("list --scope shop"), &["Pool of 20"]);
}

#[test]
fn write_reads_standard_input_when_given_no_text() {
    let sandbox = Sandbox::new();
    let text = "Line one\n\0 and 🦀\n";
    assert_eq!(
        sandbox
            .run_with_input(&["write", "--key", "piped"], text)
            .code,
        0
    );
    assert_eq!(
        sandbox
            .run(&["write", "--id", "general/piped", "--tags", "later"])
            .code,
        0
    );
    assert_fields(
        &sandbox.json(&["get", "general/piped"]),
        json!({"content": text, "tags": ["later"]}),
    );

    let refused = sandbox.run_with_input(&["write"], b"\x89PNG\r\n\x1a\n\x00\xff\x81");
    assert_eq!(refused.code, 1, "{refused:?}");
    assert_mentions(&refused.stderr, &["UTF-8"]);
}

#[test]
fn text_may_begin_with_a_dash() {
    let sandbox = Sandbox::new();
    let id = sandbox.json(&["write", "- never commit with --no-verify"])["id"].clone();
    assert_eq!(
        sandbox.json(&["search", "--", "--no-verify"])["results"][0]["id"],
        id
    );
}

#[rstest]
#[case::not_found(&["get", "no/such"], 1)]
#[case::nothing_to_write(&["write"], 1)]
#[case::missing_file(&["import", "no-such.json"], 1)]
#[case::unknown_command(&["dance"], 2)]
#[case::unknown_flag(&["list", "--dance"], 2)]
#[case::mistyped_flag_before_text(&["write", "--titel"], 2)]
#[case::missing_query(&["search"], 2)]
#[case::bad_number(&["list", "--limit", "many"], 2)]
#[case::store_is_a_folder(&["--db", ".", "list"], 2)]
fn a_failure_has_its_exit_code_and_says_why_on_stderr(#[case] command: &[&str], #[case] code: i32) {
    let finished = Sandbox::new().run(command);
    assert_eq!(
        (finished.code, &*finished.stdout),
        (code, ""),
        "{finished:?}"
    );
    assert_mentions(&finished.stderr, &["error"]);
}

/// An export is exact in a pipe, so `tests/e2e/terminal.py` tries that one in a real terminal.
#[test]
fn escapes_in_a_memory_are_shown_harmlessly() {
    let sandbox = Sandbox::new();
    let text = "heron \x1b[2J\x1b]0;title\x07 \u{9b}31m \0 \x08 over\rwritten";
    let id = sandbox
        .serve(&[])
        .write_memory(json!({"content": text, "title": text, "data": text}));
    for command in [
        &["get", &id, "--include-data"][..],
        &["get", &id, "--json"],
        &["get", "no\x1b[2Jsuch"],
        &["search", "heron"],
        &["list"],
        &["delete", &id],
        &["restore", &id],
        &["context", "heron"],
    ] {
        let finished = sandbox.run(command);
        let shown = finished.stdout + &finished.stderr;
        let acts = |c: char| c.is_control() && c != '\n' && c != '\t';
        assert!(
            !shown.is_empty() && !shown.contains(acts),
            "{command:?}: {shown:?}"
        );
    }
    assert_eq!(sandbox.json(&["get", &id])["content"], text);
}

#[rstest]
#[case(&["list"])]
#[case(&["search", "heron", "--json"])]
#[case(&["export"])]
#[case(&["doctor"])]
#[case(&["completions", "bash"])]
#[case(&["--help"])]
fn a_closed_pipe_is_no_error(#[case] args: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.json(&["write", "The host is heron"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = sandbox
        .command(args)
        .stdin(Stdio::null())
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!(
        (
            output.status.code(),
            &*String::from_utf8_lossy(&output.stderr)
        ),
        (Some(0), "")
    );
}

#[rstest]
fn completions_know_the_commands(#[values("bash", "zsh", "fish", "powershell")] shell: &str) {
    assert_mentions(
        &Sandbox::new().run(&["completions", shell]).stdout,
        &["larder", "restore", "if-revision"],
    );
}

#[test]
fn a_backup_holds_what_a_running_server_has_just_written() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory("The host is heron");
    sandbox.json(&["backup", "it's a copy.db"]);
    assert_eq!(
        sandbox.json(&["--db", "it's a copy.db", "export"]),
        sandbox.json(&["export"])
    );
    assert_eq!(
        column(
            &sandbox.json(&["--db", "it's a copy.db", "search", "heron"])["results"],
            "id"
        ),
        [id]
    );
}

#[rstest]
#[case::backup_over_a_file(&["backup", "thesis.txt"])]
#[case::backup_over_the_store(&["backup", ".larder/memory.db"])]
#[case::export_over_the_store(&["export", "--output", ".larder/memory.db"])]
fn a_copy_does_not_overwrite_what_matters(#[case] command: &[&str]) {
    let sandbox = Sandbox::new();
    let thesis = sandbox.file("project/thesis.txt", "Chapter one");
    sandbox.json(&["write", "The host is heron"]);
    assert_ne!(sandbox.run(command).code, 0);
    assert_eq!(std::fs::read_to_string(thesis).unwrap(), "Chapter one");
    assert_eq!(sandbox.json(&["stats"])["total"], 1);
}

#[test]
fn an_export_holds_every_memory_with_its_history() {
    let sandbox = Sandbox::new();
    sandbox.seed((0..1200).map(|n| json!({"content": format!("Fact {n}"), "key": n.to_string()})));
    sandbox.json(&["write", "--id", "general/0", "Fact zero"]);
    sandbox.json(&["delete", "general/1"]);
    sandbox.json(&["export", "--output", "all.json"]);

    let file: Value =
        serde_json::from_slice(&std::fs::read(sandbox.project.join("all.json")).unwrap()).unwrap();
    assert_eq!(
        (&file["count"], column(&file["memories"], "id").len()),
        (&json!(1200), 1200)
    );
    assert_eq!(
        column(&file["memories"][0]["history"], "content"),
        ["Fact 0"]
    );
    assert!(serde_json::from_str::<Value>(&sandbox.run(&["export"]).stdout).unwrap() == file);
}

#[rstest]
fn the_selftest_prints_one_line_and_leaves_the_memories_as_they_were(
    #[values(0, 3)] memories: usize,
    #[values("on", "off")] fts: &str,
) {
    let mut sandbox = Sandbox::new();
    for n in 0..memories {
        sandbox.json(&["write", &format!("Larder selftest probe {n}")]);
    }
    let before = sandbox.json(&["export"]);
    let finished = sandbox.set("LARDER_FTS", fts).run(&["--selftest"]);
    assert_eq!(
        (finished.code, finished.stdout.lines().count()),
        (0, 1),
        "{finished:?}"
    );
    assert_fields(
        &serde_json::from_str(&finished.stdout).unwrap(),
        json!({"ok": true, "version": env!("CARGO_PKG_VERSION"), "db_path": sandbox.store(), "fts5": fts == "on"}),
    );
    assert_eq!(sandbox.json(&["export"]), before);
}

#[test]
fn the_selftest_fails_when_a_write_does_not_come_back() {
    let sandbox = Sandbox::new();
    sandbox.json(&["write", "A fact"]);
    let sabotage =
        "CREATE TRIGGER lose BEFORE INSERT ON memories BEGIN SELECT RAISE(ABORT, 'no'); END";
    rusqlite::Connection::open(sandbox.store())
        .unwrap()
        .execute_batch(sabotage)
        .unwrap();
    let finished = sandbox.run(&["--selftest"]);
    assert_eq!(finished.code, 1, "{finished:?}");
    assert_eq!(
        serde_json::from_str::<Value>(&finished.stdout).unwrap()["ok"],
        false
    );
}

#[test]
fn doctor_names_the_stores_and_a_misspelt_setting() {
    let sandbox = Sandbox::new();
    sandbox.file("home/.config/larder/config.toml", "half_live_days = 7");
    sandbox.json(&["write", "A fact"]);
    assert_mentions(
        &sandbox.run(&["doctor"]).stdout,
        &["memory.db", "global.db", "half_live_days"],
    );
}
