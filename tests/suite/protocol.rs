//! MCP over stdio: both eras, bad input, and the end of input.

mod calls;

use std::collections::BTreeSet;

use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::{Client, Sandbox, assert_mentions, column};

const STATELESS: &str = "2026-07-28";

fn hello(version: &str) -> Value {
    json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "suite", "version": "1"}})
}

fn stateless(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": STATELESS,
        "io.modelcontextprotocol/clientInfo": {"name": "suite", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {"roots": {}},
    });
    params
}

fn write_call(content: &str) -> Value {
    json!({"name": "memory_write", "arguments": {"content": content}})
}

#[rstest]
fn the_handshake_agrees_on_the_clients_revision(
    #[values("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")] version: &str,
) {
    let sandbox = Sandbox::new();
    let result =
        &Client::start(sandbox.command(&[])).request("initialize", hello(version))["result"];
    assert_eq!(result["protocolVersion"], version);
    assert_eq!(result["serverInfo"]["name"], "larder");
    assert_eq!(result["serverInfo"]["version"], env!("CARGO_PKG_VERSION"));
    assert!(result["capabilities"]["tools"].is_object());
    let instructions = result["instructions"].as_str().unwrap();
    assert_mentions(instructions, &["memory_context", "memory_write"]);
    assert!(instructions.len() <= 2048, "Claude Code cuts them at 2 KB");
}

#[test]
fn the_stateless_revision_needs_no_handshake() {
    let sandbox = Sandbox::new();
    let mut server = Client::start(sandbox.command(&[]));
    let discovered = server.request("server/discover", stateless(json!({})));
    assert_mentions(
        &discovered["result"].to_string(),
        &[STATELESS, "memory_write"],
    );

    // anthropics/claude-code#88128: without these two, every tool vanishes.
    let listed = &server.request("tools/list", stateless(json!({})))["result"];
    assert!(
        listed["ttlMs"].is_u64() && listed["cacheScope"].is_string(),
        "{listed}"
    );

    server.begin("tools/call", stateless(write_call("A fact")));
    let next = server.receive().unwrap();
    assert_eq!(
        next["result"]["structuredContent"]["store"], "project",
        "{next}"
    );
}

#[test]
fn a_client_may_probe_and_then_shake_hands() {
    let sandbox = Sandbox::new();
    let mut server = Client::start(sandbox.command(&[]));
    server.request("server/discover", stateless(json!({})));
    assert_eq!(server.initialize()["protocolVersion"], "2025-06-18");
    server.write_memory("A fact");
}

#[test]
fn a_result_is_sent_as_structure_and_as_compact_text() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let written = server.call_raw("memory_write", json!({"content": "The host is heron"}));
    assert_eq!(
        written["content"][0]["text"],
        written["structuredContent"].to_string()
    );
    let block = server.call_raw("memory_context", json!({"query": "heron"}));
    assert_eq!(
        block["content"][0]["text"],
        block["structuredContent"]["context"]
    );
    let without_arguments = server.request("tools/call", json!({"name": "memory_stats"}));
    assert_eq!(without_arguments["result"]["structuredContent"]["total"], 1);
}

#[rstest]
#[case::not_json(b"hello there", Value::Null, -32700)]
#[case::cut_short(br#"{"jsonrpc":"2.0","method":"#, Value::Null, -32700)]
#[case::not_utf8(b"\xff\xfe\x00", Value::Null, -32700)]
#[case::not_an_object(b"42", Value::Null, -32600)]
#[case::no_method(br#"{"jsonrpc":"2.0","id":"x"}"#, json!("x"), -32600)]
#[case::numeric_method(br#"{"jsonrpc":"2.0","id":"x","method":7}"#, json!("x"), -32600)]
#[case::unknown_method(br#"{"jsonrpc":"2.0","id":0,"method":"memory/dance"}"#, json!(0), -32601)]
#[case::unknown_tool(br#"{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"dance"}}"#, json!("x"), -32602)]
fn a_bad_line_is_answered_and_the_server_goes_on(
    #[case] line: &[u8],
    #[case] id: Value,
    #[case] code: i32,
) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    server.send_bytes([line, b"\n"].concat());
    let reply = server.receive().unwrap();
    assert_eq!(
        (&reply["id"], &reply["error"]["code"]),
        (&id, &json!(code)),
        "{reply}"
    );
    server.write_memory("Still here");
}

#[rstest]
#[case::no_params(br#""method":"tools/call""#.to_vec())]
#[case::params_of_the_wrong_type(br#""method":"tools/call","params":"x""#.to_vec())]
#[case::arguments_of_the_wrong_type(br#""method":"tools/call","params":{"name":"memory_write","arguments":[1]}"#.to_vec())]
#[case::invalid_utf8(with_content(b"\"caf\xe9\""))]
#[case::deep_nesting(with_content(("[".repeat(50_000) + &"]".repeat(50_000)).as_bytes()))]
fn a_bad_request_with_an_id_is_answered_under_that_id(
    #[case] rest: Vec<u8>,
    #[values(true, false)] id_first: bool,
) {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let id = br#""jsonrpc":"2.0","id":77"#;
    let members: [&[u8]; 2] = if id_first { [id, &rest] } else { [&rest, id] };
    server.send_bytes([b"{", members[0], b",", members[1], b"}\n"].concat());
    let reply = server.receive().unwrap();
    assert_eq!(reply["id"], 77, "{reply}");
    assert!(
        reply["error"].is_object() || reply["result"]["isError"] == true,
        "{reply}"
    );
    assert_eq!(server.call("memory_stats", json!({}))["total"], 0);
}

fn with_content(content: &[u8]) -> Vec<u8> {
    let start = br#""method":"tools/call","params":{"name":"memory_write","arguments":{"content":"#;
    [start, content, b"}}"].concat()
}

#[rstest]
#[case::noise("hello there\n")]
#[case::early_notification("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")]
#[case::early_ping("{\"jsonrpc\":\"2.0\",\"id\":\"x\",\"method\":\"ping\"}\n")]
#[case::early_request("{\"jsonrpc\":\"2.0\",\"id\":\"x\",\"method\":\"tools/list\"}\n")]
#[case::stray_reply("{\"jsonrpc\":\"2.0\",\"id\":\"x\",\"result\":{}}\n")]
#[case::byte_order_mark("\u{feff}")]
fn what_comes_before_the_handshake_does_not_end_the_server(#[case] early: &str) {
    let sandbox = Sandbox::new();
    let mut server = Client::start(sandbox.command(&[]));
    server.send_bytes(early);
    assert_eq!(server.initialize()["serverInfo"]["name"], "larder");
    server.write_memory("Still here");
}

#[test]
fn blank_lines_and_notifications_get_no_reply() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    server.send_bytes("\n\r\n  \n{\"jsonrpc\":\"2.0\",\"method\":\"notifications/dance\"}\n");
    server.send_bytes("{\"jsonrpc\":\"2.0\",\"id\":\"p\",\"method\":\"ping\"}\r\n");
    assert_eq!(column(&server.close().into(), "id"), ["p"]);
}

/// Also modelcontextprotocol/servers#1819: several writes in one turn are all kept.
#[test]
fn at_the_end_of_input_everything_that_was_read_is_answered() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let mut asked: BTreeSet<_> = (0..200)
        .map(|n| server.begin("tools/call", write_call(&format!("Fact {n}"))))
        .collect();
    let last = json!({"jsonrpc": "2.0", "id": 999, "method": "tools/call", "params": write_call("No line end")});
    server.send_bytes(last.to_string());
    asked.insert(999);

    for reply in server.close() {
        assert_eq!(
            reply["result"]["structuredContent"]["created"], true,
            "{reply}"
        );
        assert!(asked.remove(&reply["id"].as_u64().unwrap()));
    }
    assert_eq!(asked, BTreeSet::new());
    assert_eq!(sandbox.json(&["stats"])["total"], 201);
}

#[test]
fn a_cancelled_request_does_not_keep_the_server_alive() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    let id = server.begin("tools/call", write_call("A fact"));
    server.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    assert!(server.close().len() <= 1);
}

#[test]
fn with_no_input_the_server_leaves_quietly() {
    let finished = Sandbox::new().run(&[]);
    assert_eq!(
        (finished.code, &*finished.stdout, &*finished.stderr),
        (0, "", "")
    );
}

/// thedotmack/claude-mem#396.
#[test]
fn logs_go_to_stderr_only() {
    let requests = [
        ("initialize", hello("2025-06-18")),
        ("tools/call", write_call("A fact")),
    ];
    let line = |(id, (method, params))| {
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string() + "\n"
    };
    let input: String = (1..).zip(requests).map(line).collect();
    let finished = Sandbox::new()
        .set("LARDER_LOG", "trace")
        .run_with_input(&[], input);
    let replies = finished
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(
        replies.map(|reply| reply["id"].clone()).collect::<Vec<_>>(),
        [1, 2]
    );
    assert!(!finished.stderr.is_empty());
}
