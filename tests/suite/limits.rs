//! Each stated limit: input at it is kept whole, and input past it is refused in bounded memory.

use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::{Client, Sandbox, assert_mentions};

const MIB: usize = 1 << 20;

/// Only Linux says how much memory a process has ever held.
#[track_caller]
fn assert_peak_under(server: &Client, mebibytes: usize) {
    if cfg!(target_os = "linux") {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .unwrap();
        let peak: usize = peak.trim_end_matches("kB").trim().parse().unwrap();
        assert!(
            peak < mebibytes * 1024,
            "the server held {} MiB",
            peak / 1024
        );
    }
}

fn text(size: usize) -> Value {
    "lorem ipsum "
        .chars()
        .cycle()
        .take(size - 1)
        .chain(['x'])
        .collect::<String>()
        .into()
}

fn wide_text(size: usize) -> Value {
    "é".repeat(size).into()
}

fn tags(count: usize) -> Value {
    (0..count).map(|n| format!("tag{n}")).collect()
}

#[rstest]
#[case::content("content", MIB, text)]
#[case::data("data", 4 * MIB, text)]
#[case::title("title", 500, wide_text)]
#[case::key("key", 500, wide_text)]
#[case::scope("scope", 500, wide_text)]
#[case::kind("kind", 100, wide_text)]
#[case::tags("tags", 64, tags)]
fn a_field_is_kept_whole_or_refused(
    #[case] field: &str,
    #[case] limit: usize,
    #[case] of_size: fn(usize) -> Value,
) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let memory = |size| json!({"content": "A fact", field: of_size(size)});
    let refusal = server.refusal("memory_write", memory(limit + 1));
    assert_mentions(
        &refusal,
        &[field, &limit.to_string(), &(limit + 1).to_string()],
    );
    assert!(refusal.len() < 500, "the error repeats the input");
    assert_peak_under(&server, 100);
    assert!(!sandbox.store().exists());

    let id = server.write_memory(memory(limit));
    server.refusal("memory_write", json!({"id": id, field: of_size(limit + 1)}));
    assert!(server.get_memory(&id)[field] == of_size(limit));
}

#[test]
fn merged_tags_are_held_to_the_limit() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let id = server.write_memory(json!({"content": "A fact", "tags": tags(64)}));
    let refusal = server.refusal(
        "memory_write",
        json!({"content": "A fact", "tags": ["more"]}),
    );
    assert_mentions(&refusal, &["64", "65"]);
    assert_eq!(server.get_memory(&id)["tags"], tags(64));
}

#[rstest]
fn the_longest_query_is_answered_and_a_longer_one_refused(
    #[values("memory_search", "memory_context")] tool: &str,
    #[values("on", "off")] fts: &str,
) {
    let mut sandbox = Sandbox::new();
    let mut server = sandbox.set("LARDER_FTS", fts).serve(&[]);
    server.write_memory("The host is heron");
    let many_words: String = (0..3000).map(|n| format!("w{n} ")).collect();
    let ideographs: String = ('\u{4e00}'..).take(10_000).collect();
    for filler in [
        many_words,
        ideographs,
        "a".repeat(10_000),
        "\"(*".repeat(4000),
    ] {
        let query: String = "heron "
            .chars()
            .chain(filler.chars())
            .take(10_000)
            .collect();
        let result = server.call(tool, json!({"query": query}));
        assert!(tool == "memory_context" || result["results"][0]["title"] == "The host is heron");
        assert_mentions(
            &server.refusal(tool, json!({"query": query + "x"})),
            &["10000", "10001"],
        );
    }
    assert_peak_under(&server, 100);
}

#[rstest]
#[case::id_first(
    r#"{"jsonrpc":"2.0","id":77,"method":"tools/call","params":{"a":""#,
    r#""}}"#
)]
#[case::id_last(
    r#"{"method":"tools/call","params":{"id":5,"a":""#,
    r#""},"jsonrpc":"2.0","id":77}"#
)]
fn a_line_of_100_mb_is_refused_and_the_server_goes_on(#[case] start: &str, #[case] end: &str) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    server.send_bytes(start);
    let chunk = vec![b'x'; MIB];
    (0..100).for_each(|_| server.send_bytes(&chunk));
    server.send_bytes(format!("{end}\n"));

    let reply = server.receive().unwrap();
    assert_eq!(reply["id"], 77, "{reply}");
    assert_mentions(
        &reply["error"].to_string(),
        &["limit", &(16 * MIB).to_string()],
    );
    server.write_memory("Still here");
    assert_peak_under(&server, 80);
}

/// Gentleman-Programming/engram#1187: a long text is stored whole or refused, never cut.
#[test]
fn standard_input_is_kept_whole_or_refused() {
    let sandbox = Sandbox::new();
    let long = text(60_000);
    assert_eq!(
        sandbox
            .run_with_input(&["write", "--key", "long"], long.as_str().unwrap())
            .code,
        0
    );
    assert!(sandbox.json(&["get", "general/long"])["content"] == long);

    let refused = sandbox.run_with_input(&["write"], vec![b'x'; 3 * MIB]);
    assert_eq!(refused.code, 1);
    assert_mentions(&refused.stderr, &[&MIB.to_string()]);
    assert_eq!(sandbox.json(&["stats"])["total"], 1);
}

#[rstest]
fn a_huge_limit_or_offset_is_no_crash(#[values("limit", "offset")] name: &str) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    server.write_memory("The host is heron");
    for (tool, mut arguments) in [
        ("memory_search", json!({"query": "heron"})),
        ("memory_list", json!({})),
        ("memory_export", json!({})),
    ] {
        arguments[name] = json!(i64::MAX);
        let result = server.call_raw(tool, arguments);
        match result["isError"] == true {
            true => assert_mentions(&result["content"].to_string(), &[name]),
            false => assert_eq!(result["structuredContent"]["has_more"], false),
        }
    }
}

/// modelcontextprotocol/servers#3953. Cline cuts a result at 8,000 characters.
#[rstest]
#[case::long_texts(60, 3)]
#[case::long_titles_and_many_tags(500, 64)]
fn default_results_stay_under_8000_characters(
    #[case] title_length: usize,
    #[case] tag_count: usize,
) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    for n in 0..25 {
        let content = format!("Report {n}: {}", "a \"quoted\" line\n".repeat(200));
        server.write_memory(
            json!({"content": content, "title": text(title_length), "tags": tags(tag_count)}),
        );
    }
    for (tool, arguments) in [
        ("memory_search", json!({"query": "quoted report"})),
        ("memory_list", json!({})),
        ("memory_context", json!({"query": "quoted report"})),
        ("memory_context", json!({})),
    ] {
        let result = server.call_raw(tool, arguments)["structuredContent"].to_string();
        let length = result.chars().count();
        assert!(
            (1000..8000).contains(&length),
            "{tool} sent {length} characters"
        );
    }
}
