//! What hooks count and log, and what follows from it: promotion, `stats` and `review`.

use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_fields, assert_mentions, column, days_ago};

const STASH: &str = "The stash is shared between worktrees, so commit instead.";
const POOL: &str = "The Postgres pool holds 20 connections.";
const ABOUT_THE_POOL: &str = "How many connections does the Postgres pool hold?";

fn save(sandbox: &Sandbox, args: &[&str]) -> String {
    let written = sandbox.json(&[&["write"], args].concat());
    written["id"].as_str().unwrap().to_owned()
}

fn hook(sandbox: &Sandbox, name: &str, input: Value) -> String {
    let finished = sandbox.run_with_input(&["hook", name], input.to_string());
    assert_eq!(finished.code, 0, "{finished:?}");
    finished.stdout
}

fn start(sandbox: &Sandbox, conversation: &str, source: &str) -> String {
    let input = json!({"session_id": conversation, "source": source});
    hook(sandbox, "session-start", input)
}

fn ask(sandbox: &Sandbox, conversation: &str, prompt: &str) -> String {
    let input = json!({"session_id": conversation, "prompt": prompt});
    hook(sandbox, "prompt", input)
}

fn is_stopped(sandbox: &Sandbox, conversation: &str, command: &str) -> bool {
    let input = json!({
        "session_id": conversation, "hook_event_name": "PreToolUse",
        "tool_name": "Bash", "tool_input": {"command": command},
    });
    let args = ["hook", "before-tool", "--client", "claude-code"];
    let answer = sandbox.run_with_input(&args, input.to_string());
    answer.stdout.contains(r#""deny""#)
}

fn read_file(sandbox: &Sandbox, conversation: &str, path: &str) -> String {
    let input = json!({
        "session_id": conversation, "hook_event_name": "PostToolUse",
        "tool_name": "Read", "tool_input": {"file_path": sandbox.project.join(path)},
    });
    hook(sandbox, "tool", input)
}

/// Reads the count through an export, since `get` is itself a use.
fn uses(sandbox: &Sandbox, id: &str) -> u64 {
    let export = sandbox.json(&["export"]);
    let mut memories = export["memories"].as_array().unwrap().iter();
    let memory = memories.find(|memory| memory["id"] == id).unwrap();
    memory["use_count"].as_u64().unwrap()
}

/// Runs one of the commands that `review` offers.
fn follow(sandbox: &Sandbox, suggestion: &Value) {
    let words = shlex::split(suggestion["command"].as_str().unwrap()).unwrap();
    sandbox.json(&Vec::from_iter(words[1..].iter().map(String::as_str)));
}

#[test]
fn a_conversation_counts_one_use_however_often_the_memory_comes() {
    let sandbox = Sandbox::new();
    let id = save(&sandbox, &[STASH, "--when", "run:git stash"]);
    for conversation in ["a", "b"] {
        assert!(is_stopped(&sandbox, conversation, "git stash"));
        start(&sandbox, conversation, "compact");
        assert!(is_stopped(&sandbox, conversation, "git stash"));
    }
    assert_eq!(uses(&sandbox, &id), 2);
}

#[test]
fn parallel_hooks_lose_and_double_no_count() {
    let sandbox = Sandbox::new();
    let id = save(&sandbox, &[POOL]);
    std::thread::scope(|scope| {
        for number in 0..16 {
            let sandbox = &sandbox;
            scope.spawn(move || {
                ask(sandbox, &(number % 8).to_string(), ABOUT_THE_POOL);
                sandbox.json(&["stats"]);
            });
        }
    });
    assert_eq!(uses(&sandbox, &id), 8);
}

#[test]
fn a_hook_counts_while_a_writer_holds_the_store() {
    let sandbox = Sandbox::new();
    let id = save(&sandbox, &[POOL]);
    let writer = rusqlite::Connection::open(sandbox.store()).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(ask(&sandbox, "a", ABOUT_THE_POOL).contains(POOL));
    drop(writer);
    assert_eq!(uses(&sandbox, &id), 1);
}

#[test]
fn a_file_keeps_a_memory_from_fading_and_does_not_promote_it() {
    let sandbox = Sandbox::new();
    sandbox.file("project/src/db.rs", "fn pool() {}\n");
    let old = days_ago(400);
    sandbox.seed([json!({
        "content": POOL, "files": ["src/db.rs"],
        "created_at": old, "updated_at": old, "confirmed_at": old, "last_used_at": old,
    })]);
    assert_eq!(sandbox.json(&["review"])["counts"]["faded"], 1);
    for conversation in 0..10 {
        assert!(read_file(&sandbox, &conversation.to_string(), "src/db.rs").contains(POOL));
    }
    let review = sandbox.json(&["review"]);
    let counts = json!({"faded": 0, "promotable": 0, "noisy": 1});
    assert_fields(&review["counts"], counts);

    follow(&sandbox, &review["noisy"][0]["commands"][0]);
    assert_eq!(read_file(&sandbox, "later", "src/db.rs"), "");
    let found = sandbox.json(&["search", "pool"]);
    assert_eq!(column(&found["results"], "title"), [POOL]);
}

#[test]
fn tending_a_stale_memory_counts_nothing() {
    let sandbox = Sandbox::new();
    sandbox.file("project/db.rs", "const POOL: u32 = 20;\n");
    let id = save(&sandbox, &[POOL, "--files", "db.rs:1"]);
    sandbox.file("project/db.rs", "const POOL: u64 = 20;\n");
    sandbox.json(&["get", &id]);
    sandbox.json(&["touch", &id, "--confirm"]);
    assert_eq!(uses(&sandbox, &id), 0);
    sandbox.json(&["get", &id]);
    assert_eq!(uses(&sandbox, &id), 1);
}

#[test]
fn what_keeps_being_needed_becomes_a_note_with_its_triggers() {
    let mut sandbox = Sandbox::new();
    let id = save(&sandbox, &[STASH, "--when", "run:git stash"]);
    save(&sandbox, &[POOL]);
    for conversation in 0..5 {
        assert!(is_stopped(&sandbox, &conversation.to_string(), "git stash"));
    }
    for command in ["review", "doctor"] {
        let said = sandbox.run(&[command]);
        assert_mentions(&(said.stdout + &said.stderr), &["obsidian_vault"]);
    }
    let plan = sandbox.json(&["promote", "--auto", "--dry-run"]);
    assert_eq!(column(&plan["results"], "memory_id"), [id]);
    assert_mentions(&plan.to_string(), &["5 uses"]);

    let vault = sandbox.root.join("vault");
    std::fs::create_dir(&vault).unwrap();
    sandbox.set("LARDER_OBSIDIAN_VAULT", &vault);
    sandbox.json(&["promote", "--auto"]);
    let note = vault.join("Larder").read_dir().unwrap().next().unwrap();
    let note = std::fs::read_to_string(note.unwrap().path()).unwrap();
    assert_mentions(&note, &[STASH, "run:git stash"]);
}

#[test]
fn a_secret_that_was_stored_does_not_reach_a_note() {
    let mut sandbox = Sandbox::new();
    sandbox.set("LARDER_REDACT_SECRETS", "off");
    sandbox.seed([json!({"content": "Use DB_PASSWORD=k7Qz4xv9Lw2", "use_count": 9})]);
    sandbox.set("LARDER_REDACT_SECRETS", "on");
    let plan = sandbox.json(&["promote", "--auto", "--dry-run"]);
    assert_eq!(plan["results"], json!([]));
    assert_mentions(&plan["held_back"].to_string(), &["larder redact"]);
    assert!(!plan.to_string().contains("k7Qz4xv9Lw2"), "{plan}");
}

#[test]
fn a_memory_that_its_trigger_put_in_ten_opening_blocks_is_a_candidate() {
    let sandbox = Sandbox::new();
    let id = save(&sandbox, &[STASH, "--when", "run:git stash"]);
    for conversation in ["a", "b", "c"] {
        assert!(is_stopped(&sandbox, conversation, "git stash"));
    }
    for conversation in 0..10 {
        assert_eq!(sandbox.json(&["review"])["counts"]["promotable"], 0);
        assert!(start(&sandbox, &conversation.to_string(), "startup").contains(STASH));
    }
    let review = sandbox.json(&["review"]);
    assert_mentions(&review["promotable"].to_string(), &["10 conversations"]);
    assert_eq!(uses(&sandbox, &id), 3);
}

#[test]
fn the_log_says_what_came_and_why_and_holds_no_command() {
    let sandbox = Sandbox::new();
    let stash = save(&sandbox, &[STASH, "--when", "run:git stash"]);
    let pool = save(&sandbox, &[POOL]);
    assert!(ask(&sandbox, "a", ABOUT_THE_POOL).contains(POOL));
    assert!(is_stopped(&sandbox, "b", "cd zanzibar && git stash"));

    let log = sandbox.json(&["log"]);
    let stop = json!({"conversation": "b", "hook": "before-tool", "ids": [stash], "stopped": true});
    assert_fields(&log["results"][0], stop);
    assert_mentions(&column(&log["results"], "reason")[0], &["run:git stash"]);
    let prompt = json!({"conversation": "a", "ids": [pool], "stopped": false});
    assert_fields(&log["results"][1], prompt);
    for bytes in sandbox.files().values() {
        let text = String::from_utf8_lossy(bytes);
        assert!(!text.contains("zanzibar") && !text.contains(ABOUT_THE_POOL));
    }

    let conversations = |filter: &[&str]| {
        let log = sandbox.json(&[&["log"], filter].concat());
        column(&log["results"], "conversation")
    };
    assert_eq!(conversations(&["--memory", &pool]), ["a"]);
    assert_eq!(conversations(&["--since", "1d"]), ["b", "a"]);
    assert_eq!(conversations(&["--until", "2d"]), [""; 0]);
    assert_mentions(
        &sandbox.run(&["stats"]).stdout,
        &["2 conversations", "2 memories shown", "1 tool stopped"],
    );

    sandbox.json(&["delete", &stash, "--hard"]);
    assert_eq!(conversations(&[]), ["a"]);
}

#[test]
fn review_shows_no_secret_of_a_noisy_memory() {
    let mut sandbox = Sandbox::new();
    let command = "deploy --now";
    sandbox.set("LARDER_REDACT_SECRETS", "off");
    save(
        &sandbox,
        &["Use DB_PASSWORD=k7Qz4xv9Lw2", "--when", "run:deploy"],
    );
    for conversation in ["a", "b", "c"] {
        assert!(is_stopped(&sandbox, conversation, command));
        assert!(!is_stopped(&sandbox, conversation, command));
    }
    sandbox.set("LARDER_REDACT_SECRETS", "on");
    let review = sandbox.json(&["review"]);
    assert_eq!(review["counts"]["noisy"], 1);
    assert!(!review.to_string().contains("k7Qz4xv9Lw2"), "{review}");
}

#[test]
fn review_lists_a_trigger_whose_stops_are_overridden() {
    let sandbox = Sandbox::new();
    let triggers = ["--when", "run:git", "--when", "run:hg shelve"];
    save(&sandbox, &[&[STASH], &triggers[..]].concat());
    for conversation in ["a", "b", "c"] {
        assert!(is_stopped(&sandbox, conversation, "git status"));
        assert!(!is_stopped(&sandbox, conversation, "git status"));
    }
    let noisy = &sandbox.json(&["review"])["noisy"][0];
    assert_eq!(noisy["trigger"], "run:git");
    follow(&sandbox, &noisy["commands"][0]);
    assert!(!is_stopped(&sandbox, "d", "git status"));
    assert!(is_stopped(&sandbox, "d", "hg shelve"));
}
