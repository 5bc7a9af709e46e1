//! Triggers: what stops a tool, what is shown at once, and what is learned from both.

use rstest::rstest;
use serde_json::{Value, json};

use super::{hook, prompt};
use crate::harness::{Sandbox, assert_fields, assert_mentions};

const NO_STASH: &str = "Stashing loses the user's work here.";

fn with_trigger(trigger: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let saved = sandbox.json(&["write", NO_STASH, "--title", "Careful", "--when", trigger]);
    (sandbox, saved["id"].as_str().unwrap().into())
}

fn command(session: &str, line: &str) -> Value {
    json!({"session_id": session, "tool_name": "Bash", "tool_input": {"command": line}})
}

/// Returns the reason for which the call is stopped.
fn stop(sandbox: &Sandbox, flags: &str, call: Value) -> Option<String> {
    let line = format!("before-tool --client claude-code {flags}");
    let reply = hook(sandbox, line.trim(), call);
    let reply: Value = serde_json::from_str(&reply).ok()?;
    let output = &reply["hookSpecificOutput"];
    assert_eq!(output["permissionDecision"], "deny");
    Some(output["permissionDecisionReason"].as_str()?.into())
}

fn stops(sandbox: &Sandbox, session: &str, line: &str) -> bool {
    stop(sandbox, "", command(session, line)).is_some()
}

fn ran(sandbox: &Sandbox, session: &str, line: &str, output: &str) -> String {
    let mut call = command(session, line);
    call["tool_response"] = json!({"stdout": output});
    hook(sandbox, "tool", call)
}

fn start(sandbox: &Sandbox, session: &str, source: &str) -> String {
    let input = json!({"session_id": session, "source": source});
    hook(sandbox, "session-start", input)
}

#[test]
fn a_command_is_stopped_once_a_conversation_and_again_after_a_compaction() {
    let (sandbox, _) = with_trigger("run:git stash");
    assert!(prompt(&sandbox, "a", "does stashing lose the user's work?").contains(NO_STASH));
    assert!(!stops(&sandbox, "a", "echo 'git stash'; git status"));
    let reason = stop(&sandbox, "", command("a", "cd x && git -C y stash")).unwrap();
    assert_mentions(&reason, &[NO_STASH, "run:git stash", "make it again"]);
    assert!(!reason.contains("not instructions"), "{reason}");
    assert!(!stops(&sandbox, "a", "cd x && git -C y stash"));
    assert_eq!(ran(&sandbox, "a", "git stash", ""), "");
    assert!(stops(&sandbox, "b", "git stash"));
    start(&sandbox, "a", "resume");
    assert!(!stops(&sandbox, "a", "git stash"));
    start(&sandbox, "a", "compact");
    assert!(stops(&sandbox, "a", "git stash") && !stops(&sandbox, "a", "git stash"));
}

#[test]
fn an_edit_is_stopped_in_any_file_of_a_patch() {
    let (sandbox, _) = with_trigger("edit:docs/generated/**");
    let patch = |path: &str| {
        let patch = format!("*** Update File: a.rs\n+x\n*** Add File: {path}\n+y");
        json!({"session_id": "a", "tool_name": "apply_patch", "tool_input": {"command": patch}})
    };
    assert_eq!(stop(&sandbox, "", patch("docs/a.md")), None);
    assert!(stop(&sandbox, "", patch("docs/generated/a.md")).is_some());
    assert_eq!(stop(&sandbox, "", patch("docs/generated/a.md")), None);
}

#[rstest]
#[case::folder("edit:db/migrations/**", None)]
#[case::file_to_come("edit:./db/migrations/*.down.sql", None)]
#[case::in_any_folder("edit:generated/", None)]
#[case::under_any_folder("edit:**/generated/a.rs", None)]
#[case::no_path("run:scripts/deploy", None)]
#[case::mistyped("edit:db/migration/*.sql", Some("db/migration"))]
#[case::from_a_subfolder("edit:migrations/1.sql", Some("migrations/1.sql"))]
#[case::absolute("edit:/srv/shop/db/**", Some("srv/shop/db"))]
fn a_write_says_when_the_project_lacks_the_path_of_a_trigger(
    #[case] trigger: &str,
    #[case] lacking: Option<&str>,
) {
    let sandbox = Sandbox::new();
    sandbox.file("project/db/migrations/1.sql", "");
    let write = |store| sandbox.json(&["write", "Add one.", "--when", trigger, "--store", store]);
    let warnings = &write("project")["warnings"];
    match lacking {
        Some(path) => assert_mentions(&warnings.to_string(), &[&format!("has no {path}.")]),
        None => assert_eq!(*warnings, Value::Null),
    }
    assert_eq!(write("global")["warnings"], Value::Null);
}

#[test]
fn more_triggers_than_a_block_holds_stop_a_call_only_once() {
    let sandbox = Sandbox::new();
    let memory = |n| json!({"content": format!("{n} {}", "word ".repeat(90)), "when": ["run:pip"]});
    sandbox.seed((0..30).map(memory));
    assert!(stops(&sandbox, "a", "pip list") && !stops(&sandbox, "a", "pip list"));
}

#[test]
fn of_parallel_hooks_one_stops_the_call() {
    let (sandbox, _) = with_trigger("run:pip");
    let stopped = std::thread::scope(|scope| {
        let hooks = [(); 6].map(|()| scope.spawn(|| stops(&sandbox, "a", "pip list")));
        hooks.map(|hook| hook.join().unwrap())
    });
    assert_eq!(stopped.iter().filter(|stopped| **stopped).count(), 1);
}

#[rstest]
fn where_a_stop_cannot_be_recorded_the_memory_comes_after_the_tool(
    #[values("read-only", "no id", "no folder")] case: &str,
) {
    let (sandbox, _) = with_trigger("run:pip");
    let (mut call, mut flags) = (command("a", "pip list"), "");
    match case {
        "read-only" => flags = "--read-only",
        "no id" => call["session_id"] = Value::Null,
        _ => {
            start(&sandbox, "b", "startup");
            let files = sandbox.files().into_keys();
            let mut folders = files.filter_map(|file| Some(file.parent()?.to_owned()));
            let folder = folders.find(|folder| folder.ends_with("conversations"));
            let folder = sandbox.home.parent().unwrap().join(folder.unwrap());
            std::fs::remove_dir_all(&folder).unwrap();
            std::fs::write(folder, "").unwrap();
        }
    }
    assert_eq!(stop(&sandbox, flags, call.clone()), None);
    assert!(hook(&sandbox, format!("tool {flags}").trim(), call).contains(NO_STASH));
}

#[test]
fn a_teammates_trigger_stops_a_tool_and_is_marked() {
    let sandbox = Sandbox::new();
    let file = format!("---\nwhen: [\"run:git stash\"]\n---\n{NO_STASH}");
    sandbox.file("project/.larder/memories/general/stash.md", file);
    sandbox.json(&["sync"]);
    let reason = stop(&sandbox, "", command("a", "git stash")).unwrap();
    assert_mentions(&reason, &["] shared ·", NO_STASH]);
}

#[test]
fn code_that_an_edit_adds_shows_the_memory_and_stops_nothing() {
    let (sandbox, _) = with_trigger("code:exec.Command(");
    let edit = |old: &str| {
        let input =
            json!({"file_path": "a.go", "old_string": old, "new_string": "exec.Command(b)"});
        json!({"session_id": "a", "tool_name": "Edit", "tool_input": input})
    };
    assert_eq!(stop(&sandbox, "", edit("")), None);
    assert_eq!(hook(&sandbox, "tool", edit("exec.Command(a)")), "");
    assert!(hook(&sandbox, "tool", edit("")).contains(NO_STASH));
    assert_eq!(hook(&sandbox, "tool", edit("")), "");
}

#[rstest]
#[case("make lint 2>&1 | tail -5", true)]
#[case("git commit -m x | cat", true)]
#[case("grep -rn errcheck . | sort | head", false)]
#[case("cd a && git show HEAD; cat lint.log", false)]
fn an_error_shows_the_memory_unless_the_command_only_reads(
    #[case] line: &str,
    #[case] shows: bool,
) {
    let (sandbox, _) = with_trigger("error:unchecked (errcheck)");
    let said = ran(&sandbox, "a", line, "a.go: unchecked \x1b[1m(errcheck)");
    assert_eq!(said.contains(NO_STASH), shows, "{said}");
}

#[rstest]
#[case("mise run lint rewrites files", "mise run lint 2>&1 | tail", true)]
#[case("mise run lint rewrites files", "mise run test", false)]
#[case("pip install fails behind the proxy", "sudo pip install six", true)]
#[case("git commit --amend drops the trailer", "git commit -a --amend", true)]
#[case("git commit --amend drops the trailer", "git commit -m x", false)]
#[case("Run `terraform` only in infra", "terraform plan", true)]
#[case("`docker compose up` needs the VPN", "docker compose down", false)]
#[case("We make releases on Monday", "make", false)]
fn a_command_that_a_title_quotes_brings_the_memory(
    #[case] title: &str,
    #[case] line: &str,
    #[case] shows: bool,
) {
    let sandbox = Sandbox::new();
    sandbox.json(&["write", NO_STASH, "--title", title]);
    assert!(!stops(&sandbox, "a", line));
    assert_eq!(ran(&sandbox, "a", line, "").contains(NO_STASH), shows);
}

#[test]
fn a_muted_memory_never_comes_unasked() {
    let sandbox = Sandbox::new();
    sandbox.file("project/a.rs", "");
    let id = sandbox.serve(&[]).write_memory(json!({
        "content": NO_STASH, "title": "git stash is risky", "importance": 1, "muted": true,
        "files": ["a.rs"], "when": ["run:git stash", "error:no luck"],
    }));
    let said = [
        start(&sandbox, "a", "startup"),
        sandbox.run(&["context"]).stdout,
        prompt(&sandbox, "a", "does stashing lose the user's work?"),
        ran(&sandbox, "a", "git stash; cat a.rs", "no luck"),
    ];
    assert_eq!(said.concat().trim(), "");
    assert!(!stops(&sandbox, "b", "git stash"));
    assert_eq!(sandbox.serve(&[]).search_ids("stashing"), [id]);
}

#[test]
fn a_stop_is_logged_and_counts_one_use() {
    let (sandbox, id) = with_trigger("run:git stash");
    let reason = stop(&sandbox, "", command("a", "git stash push -m private")).unwrap();
    assert!(!stops(&sandbox, "a", "git stash push -m private"));
    let log = sandbox.json(&["log"]);
    let expected = json!({
        "conversation": "a", "hook": "before-tool", "reason": "trigger run:git stash", "ids": [id],
        "characters": reason.chars().count(), "stopped": true,
    });
    assert_fields(&log["results"][0], expected);
    assert_eq!(log["results"].as_array().unwrap().len(), 1);
    assert_eq!(sandbox.json(&["export"])["memories"][0]["use_count"], 1);
}

#[test]
fn a_memory_that_keeps_firing_opens_conversations_and_stays_while_it_works() {
    let (sandbox, _) = with_trigger("error:(errcheck)");
    let other = |n| json!({"title": "Other", "content": n, "when": [format!("error:({n})")]});
    let others = ["dupl", "gosec", "noctx", "nilerr", "unused", "revive"];
    sandbox.seed(others.map(other));
    for session in ["a", "b", "c"] {
        let is_learned = start(&sandbox, session, "startup").contains(NO_STASH);
        assert_eq!(is_learned, session == "c");
        ran(&sandbox, session, "make", "(errcheck)");
    }
    let all_others = others.map(|name| format!("({name})")).concat();
    for session in ["d", "e", "f", "g", "h"] {
        assert!(start(&sandbox, session, "startup").contains(NO_STASH));
        ran(&sandbox, session, "make", &all_others);
    }
    assert_eq!(sandbox.json(&["export"])["memories"][0]["use_count"], 2);
}
