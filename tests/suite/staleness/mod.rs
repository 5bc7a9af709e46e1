//! The two marks, the files that a text mentions, and what a correction or a merge keeps.

mod lines;
mod released;

use std::fs;

use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::{Client, Sandbox, assert_fields, assert_mentions, column, days_ago, finish};

const POOL: &str = "import os\n\npool_size = 20\nmax_idle = 20\nadapter = 'postgres'\n\n\
                    def open_pool(url):\n    return connect(url, pool_size)\n";

fn repository() -> (Sandbox, Client) {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    sandbox.file("project/src/db/pool.py", POOL);
    commit(&sandbox);
    let server = sandbox.serve(&[]);
    (sandbox, server)
}

fn commit(sandbox: &Sandbox) {
    sandbox.git(&["add", "-A"]);
    sandbox.git(&["commit", "-qm", "Change"]);
}

fn edit(sandbox: &Sandbox, from: &str, to: &str) {
    sandbox.file("project/src/db/pool.py", POOL.replace(from, to));
}

#[rstest]
#[case::name("open_pool", "connect_all", &["open_pool"])]
#[case::number("size = 20", "size = 50", &["20"])]
#[case::word("postgres", "mysql", &["postgres"])]
#[case::name_left_in_a_comment("def open_pool", "# was open_pool\ndef start", &["open_pool"])]
#[case::what_it_does_not_state("url", "address", &[])]
#[case::value_given_a_name("pool_size = 20", "SIZE = 20\npool_size = SIZE", &[])]
fn likely_wrong_needs_something_stated_to_have_gone(
    #[case] from: &str,
    #[case] to: &str,
    #[case] missing: &[&str],
    #[values(Some("src/db/pool.py:3-8"), Some("src/db/pool.py"), None)] file: Option<&str>,
) {
    let (sandbox, mut server) = repository();
    sandbox.file(
        "project/src/db/pool.py",
        POOL.replace("max_idle = 20", "max_idle = 9"),
    );
    let content = "In db/pool.py, open_pool makes 20 connections with the postgres adapter";
    let id = server.write_memory(json!({"content": content, "files": Vec::from_iter(file)}));
    let changed = POOL
        .replace("max_idle = 20", "max_idle = 9")
        .replace(from, to);
    sandbox.file("project/src/db/pool.py", changed);

    let is_wrong = json!((!missing.is_empty()).then_some(true));
    let hits = server.call("memory_search", json!({"query": "connections"}));
    assert_eq!(hits["results"][0]["likely_wrong"], is_wrong, "{hits}");
    let memory = server.get_memory(&id);
    assert_eq!(memory["likely_wrong"], is_wrong);
    assert_eq!(
        memory["stale"].is_null(),
        missing.is_empty() && file.is_none()
    );
    if !missing.is_empty() {
        assert_eq!(memory["changes"][0]["missing"], json!(missing));
        assert_mentions(
            &sandbox.run(&["review"]).stdout,
            &["likely wrong", missing[0]],
        );
        assert_eq!(
            column(&sandbox.json(&["list", "--stale"])["results"], "id"),
            [&*id]
        );
    }
    server.call("memory_touch", json!({"id": id, "confirm": true}));
    assert_fields(
        &server.get_memory(&id),
        json!({"stale": null, "likely_wrong": null}),
    );
}

#[test]
fn a_value_has_gone_even_if_another_setting_has_the_same() {
    let (sandbox, mut server) = repository();
    let id = server.write_memory(json!({"content": "We keep 20", "files": ["src/db/pool.py:3"]}));
    edit(&sandbox, "size = 20", "size = 50");
    assert_eq!(
        server.get_memory(&id)["changes"][0]["missing"],
        json!(["20"])
    );
}

#[rstest]
#[case::host("db.py", "HOST = 'db1.internal'", "db1.internal")]
#[case::address("app.yml", "api: https://old.test/v1", "https://old.test/v1")]
#[case::version("package.json", r#"{"node": "18.1.0"}"#, "18.1.0")]
fn a_value_with_signs_in_it_is_missed_as_a_whole(
    #[case] file: &str,
    #[case] line: &str,
    #[case] value: &str,
) {
    let sandbox = Sandbox::new();
    sandbox.file(format!("project/{file}"), line);
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory(json!({"content": format!("We use {value}."), "files": [file]}));
    sandbox.file(format!("project/{file}"), line.replace('1', "2"));
    assert_eq!(
        server.get_memory(&id)["changes"][0]["missing"],
        json!([value])
    );
}

/// Returns the memory's id, and the text that has left its file.
fn cite_and_cut_a_function(sandbox: &Sandbox, server: &mut Client) -> (String, &'static str) {
    let memory = json!({"content": "Call open_pool once", "files": ["src/db/pool.py:7-8"]});
    let id = server.write_memory(memory);
    let (rest, function) = POOL.split_at(POOL.find("def").unwrap());
    sandbox.file("project/src/db/pool.py", rest);
    (id, function)
}

#[test]
fn a_name_that_moved_to_another_file_has_not_gone() {
    let (sandbox, mut server) = repository();
    let (id, function) = cite_and_cut_a_function(&sandbox, &mut server);
    let moved = sandbox.file("project/src/db/open.py", function);
    let maybe = json!({"stale": ["src/db/pool.py"], "likely_wrong": null});
    assert_fields(&server.get_memory(&id), maybe.clone());
    assert_fields(&sandbox.json(&["search", "open_pool"])["results"][0], maybe);
    fs::remove_file(moved).unwrap();
    assert_eq!(server.get_memory(&id)["likely_wrong"], true);
}

#[test]
fn a_name_that_reaches_its_new_file_after_a_check_is_found_there() {
    let (sandbox, mut server) = repository();
    let (id, function) = cite_and_cut_a_function(&sandbox, &mut server);
    assert_eq!(server.get_memory(&id)["likely_wrong"], true);
    sandbox.file("project/src/db/open.py", function);
    commit(&sandbox);
    let maybe = json!({"stale": ["src/db/pool.py"], "likely_wrong": null});
    assert_fields(&server.get_memory(&id), maybe);
}

#[rstest]
#[case::path("See src/db/pool.py.", &["src/db/pool.py"])]
#[case::name_and_line("(pool.py:3)", &["src/db/pool.py"])]
#[case::unique_end("`web/mod.rs` and ./Makefile", &["Makefile", "web/mod.rs"])]
#[case::windows(r"In db\pool.py", &["src/db/pool.py"])]
#[case::space("Read `my notes.md`", &["docs/my notes.md"])]
#[case::without_spaces("请看pool.py文件", &["src/db/pool.py"])]
#[case::two_files_fit("In mod.rs", &[])]
#[case::part_of_a_name("In ool.py, e.g. and/or Node.js", &[])]
#[case::address("https://example.com/src/db/pool.py", &[])]
#[case::outside("../home/x.txt", &[])]
fn a_text_mentions_the_files_that_it_names(#[case] content: &str, #[case] mentions: &[&str]) {
    let (sandbox, mut server) = repository();
    for name in [
        "web/mod.rs",
        "api/mod.rs",
        "Makefile",
        "docs/my notes.md",
        "../home/x.txt",
    ] {
        sandbox.file(format!("project/{name}"), "text");
    }
    let id = server.write_memory(content);
    let found = server.get_memory(&id)["mentions"].take();
    assert_eq!(found, json!((!mentions.is_empty()).then_some(mentions)));
    for file in mentions {
        assert_eq!(server.list_ids(json!({"file": file})), [&*id]);
    }
}

#[test]
fn a_mention_follows_a_rename_and_is_wrong_once_its_file_is_removed() {
    let (sandbox, mut server) = repository();
    let id = server.write_memory("pool.py is where connections are made");
    sandbox.git(&["mv", "src/db/pool.py", "src/db/links.py"]);
    assert_fields(
        &server.get_memory(&id),
        json!({"stale": null, "mentions": ["src/db/links.py"]}),
    );
    sandbox.git(&["rm", "-qf", "src/db/links.py"]);
    let memory = server.get_memory(&id);
    assert_eq!(
        (&memory["likely_wrong"], &memory["changes"][0]["status"]),
        (&json!(true), &json!("gone"))
    );
}

#[test]
fn an_imported_memory_is_checked_against_the_code_of_its_time() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    sandbox.file("project/src/db/pool.py", POOL);
    let old = sandbox.file("project/src/legacy.py", "pass\n");
    sandbox.git(&["add", "-A"]);
    let commit_first = [
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.com",
        "commit",
        "-qm",
        "Start",
    ];
    let mut git = sandbox.program("git", &commit_first);
    git.env("GIT_COMMITTER_DATE", days_ago(200));
    assert_eq!(finish(git, b"").code, 0);
    edit(&sandbox, "open_pool", "start");
    fs::remove_file(old).unwrap();
    commit(&sandbox);

    let memory = |key: &str, content: &str, days| json!({"key": key, "content": content, "updated_at": days_ago(days)});
    sandbox.seed([
        memory("name", "open_pool is in pool.py", 100),
        memory("file", "Leave legacy.py alone", 100),
        memory("true", "pool_size is in pool.py", 100),
        memory(
            "later",
            "We dropped legacy.py, and open_pool from pool.py",
            1,
        ),
    ]);
    let listed = sandbox.json(&["list", "--stale"]);
    assert_eq!(column(&listed["results"], "key"), ["name", "file"]);
}

#[test]
fn a_file_outside_a_sparse_checkout_has_not_gone() {
    let (sandbox, mut server) = repository();
    let file = sandbox.file("project/web/app.js", "start();\n");
    commit(&sandbox);
    let outside =
        server.write_memory(json!({"content": "pool_size", "files": ["src/db/pool.py:3"]}));
    let inside = server.write_memory(json!({"content": "It starts", "files": ["web/app.js"]}));
    sandbox.git(&["sparse-checkout", "set", "--cone", "web"]);
    assert_eq!(
        sandbox.json(&["search", "pool_size"])["results"][0]["stale"],
        Value::Null
    );
    server.call("memory_touch", json!({"id": outside, "confirm": true}));
    assert_fields(
        &server.get_memory(&outside),
        json!({"stale": null, "cites": ["src/db/pool.py:3"]}),
    );
    fs::remove_file(file).unwrap();
    assert_eq!(server.get_memory(&inside)["likely_wrong"], true);
}

#[test]
fn a_file_that_outgrew_a_limit_is_neither_gone_nor_changed() {
    let sandbox = Sandbox::new();
    let file = sandbox.file("project/data.csv", "id,name\n1,a\n");
    let mut server = sandbox.serve(&[]);
    let ids = ["data.csv:1", "data.csv"]
        .map(|file| server.write_memory(json!({"content": file, "files": [file]})));
    let mut text = format!("id,name\n{}\n", "a".repeat(33 << 20));
    fs::write(&file, &text).unwrap();
    for id in &ids {
        assert_eq!(server.get_memory(id)["stale"], Value::Null);
    }
    text.replace_range(..2, "no");
    fs::write(&file, &text).unwrap();
    let memory = server.get_memory(&ids[0]);
    assert_eq!(
        (&memory["changes"][0]["status"], &memory["likely_wrong"]),
        (&json!("file_changed"), &Value::Null)
    );
}

#[rstest]
fn nothing_of_an_ignored_file_is_kept_as_text_or_shared(
    #[values(true, false)] is_ignored_first: bool,
) {
    let (sandbox, mut server) = repository();
    sandbox.file("project/conf/local.ini", "door = zebra\nport = 1\n");
    let ignore = || sandbox.file("project/conf/.gitignore", "local.*\n");
    is_ignored_first.then(ignore);
    let id = server
        .write_memory(json!({"content": "The door is set locally", "files": ["conf/local.ini:1"]}));
    ignore();
    let record = sandbox.json(&["--read-only", "export"])["memories"][0].take();
    assert_eq!(
        record["cites"],
        json!([{"file": "conf/local.ini", "start": 1, "end": 1}])
    );
    assert!(
        record["file_hashes"]["conf/local.ini"]
            .as_str()
            .is_none_or(str::is_empty)
    );

    sandbox.json(&["sync"]);
    let folder = sandbox.project.join(".larder/memories");
    let (_, shared) = sandbox
        .files()
        .into_iter()
        .find(|(path, _)| {
            path.starts_with(&folder) && path.extension().is_some_and(|end| end == "md")
        })
        .unwrap();
    let digest = regex::Regex::new("[0-9a-f]{32}").unwrap();
    assert!(!digest.is_match(&String::from_utf8_lossy(&shared)));
    let sql = "SELECT cites || baseline FROM memories JOIN baselines USING (number)";
    let store = rusqlite::Connection::open(sandbox.store()).unwrap();
    let stored: String = store.query_row(sql, [], |row| row.get(0)).unwrap();
    assert!(!stored.contains("zebra"), "{stored}");

    sandbox.file("project/conf/local.ini", "port = 2\ndoor = zebra\n");
    assert_fields(
        &server.get_memory(&id),
        json!({"stale": null, "cites": ["conf/local.ini:2"]}),
    );
    sandbox.file("project/conf/local.ini", "door = okapi\nport = 1\n");
    let memory = server.get_memory(&id);
    assert!(memory["stale"][0] == "conf/local.ini" && !memory.to_string().contains("okapi"));
    server.call("memory_touch", json!({"id": id, "confirm": true}));
    assert_fields(
        &server.get_memory(&id),
        json!({"stale": null, "cites": ["conf/local.ini:1"]}),
    );
}

#[test]
fn a_tracked_file_is_not_ignored_whatever_the_rules_say() {
    let (sandbox, mut server) = repository();
    sandbox.file("project/.gitignore", "*.py\n");
    server.write_memory(json!({"content": "A fact", "files": ["src/db/pool.py:3"]}));
    assert_eq!(
        sandbox.json(&["export"])["memories"][0]["cites"][0]["text"],
        "pool_size = 20"
    );
}

#[test]
fn a_correction_keeps_its_citation_on_the_lines_that_moved() {
    let (sandbox, mut server) = repository();
    let cited = "src/db/pool.py:3-5";
    let id = server.write_memory(json!({"content": "The pool has 20", "files": [cited]}));
    sandbox.file("project/other.txt", "text");
    edit(
        &sandbox,
        "pool_size = 20",
        "a = 1\nb = 2\n\n\n\npool_size = 50",
    );

    let reply = server.call(
        "memory_write",
        json!({"id": id, "files": [cited, "other.txt"]}),
    );
    assert_mentions(&reply["warnings"].to_string(), &["still stale"]);
    assert_eq!(server.get_memory(&id)["stale"], json!(["src/db/pool.py"]));

    sandbox.file(
        "project/src/db/pool.py",
        format!("a = 1\n\n\n\n\n{}", POOL.replace("size = 20", "size = 50")),
    );
    server.write_memory(json!({"id": id, "content": "The pool has 50", "files": [cited]}));
    assert_fields(
        &server.get_memory(&id),
        json!({"stale": null, "cites": ["src/db/pool.py:8-10"]}),
    );
}

#[rstest]
#[case::lines_added_next_to_it("a: 1\nq: 5\nr: 6\nn: 60\nz: 1\n", "t.yml:4", "have moved")]
#[case::lines_added_at_the_top("q: 5\na: 1\nn: 60\nz: 1\n", "t.yml:3", "have moved")]
#[case::removed("q: 5\nr: 6\nz: 1\n", "t.yml:2", "are gone")]
fn a_correction_follows_a_short_line_or_says_that_it_cannot(
    #[case] new: &str,
    #[case] cite: &str,
    #[case] warning: &str,
) {
    let sandbox = Sandbox::new();
    sandbox.file("project/t.yml", "a: 1\nn: 30\nz: 1\n");
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory(json!({"content": "It is 30", "files": ["t.yml:2"]}));
    sandbox.file("project/t.yml", new);
    let correction = json!({"id": id, "content": "It is 60", "files": ["t.yml:2"]});
    let reply = server.call("memory_write", correction);
    assert_mentions(&reply["warnings"].to_string(), &[warning, cite]);
    assert_eq!(server.get_memory(&id)["cites"], json!([cite]));
}

#[test]
fn an_edit_is_not_blamed_for_a_memory_that_was_stale_before() {
    let sandbox = Sandbox::new();
    let edit = |old: &str, new: &str| {
        let input = json!({"file_path": sandbox.project.join("db.js"), "old_string": old, "new_string": new});
        let call = json!({
            "session_id": "a", "cwd": sandbox.project, "hook_event_name": "PostToolUse",
            "tool_name": "Edit", "tool_input": input, "tool_response": {},
        });
        sandbox
            .run_with_input(&["hook", "tool"], call.to_string())
            .stdout
    };
    sandbox.file("project/db.js", "const pool = 20;\nstart();\nstop();\n");
    sandbox.json(&["write", "The pool is 20", "--files", "db.js:1"]);
    sandbox.json(&["write", "It starts by itself", "--files", "db.js:2"]);
    sandbox.file("project/db.js", "const pool = 50;\nstart();\nhalt();\n");
    assert!(!edit("stop", "halt").contains("Your edit"));
    sandbox.file(
        "project/db.js",
        "const pool = 50;\n/*\nstart();\n*/\nhalt();\n",
    );
    let told = edit("start();", "/*\nstart();\n*/");
    assert_mentions(&told, &["Your edit", "It starts by itself"]);
    assert!(!told.contains("The pool is 20"), "{told}");
}

#[test]
fn a_merge_keeps_all_of_both_and_leaves_the_true_one_fresh() {
    let (sandbox, mut server) = repository();
    let gone = sandbox.file("project/old.py", "x = 1\n");
    let files = ["src/db/pool.py:3", "src/db/pool.py:7", "old.py:1"];
    let old = server.write_memory(
        json!({"content": "The pool has 20", "files": files, "key": "pool", "private": true, "when": ["run:psql"]}),
    );
    for _ in 0..3 {
        server.call("memory_touch", json!({"id": old}));
    }
    fs::remove_file(gone).unwrap();
    sandbox.file(
        "project/src/db/pool.py",
        format!("\n{}", POOL.replace("size = 20", "size = 50")),
    );
    let new =
        server.write_memory(json!({"content": "The pool has 50", "files": ["src/db/pool.py:4"]}));

    let merged = sandbox.json(&["merge", &new, &old]);
    assert_mentions(&merged["warnings"].to_string(), &["old.py"]);
    let cites = ["src/db/pool.py:4", "src/db/pool.py:8"];
    assert_fields(
        &sandbox.json(&["--read-only", "get", "general/pool"]),
        json!({"id": new, "stale": null, "cites": cites, "private": true, "use_count": 3, "when": ["run:psql"]}),
    );
}
