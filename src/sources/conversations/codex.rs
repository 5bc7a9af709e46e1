//! Codex's transcripts: `sessions/<year>/<month>/<day>/rollout-<time>-<session id>.jsonl`.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::record::{Record, said, string, time};

/// A patch names its files so. It may be inside JSON, where a line ends in `\n` as two characters.
static PATCHED_FILE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): ((?:\\\\|[^\r\n])+?)(?:\\[rn]|[\r\n])";
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Line {
    r#type: String,
    timestamp: Value,
    payload: Payload,
}

/// The fields that are read. The others, such as a tool's output, are skipped without being kept.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    r#type: String,
    id: Value,
    cwd: Value,
    git: Value,
    source: Value,
    role: Value,
    content: Value,
    message: Value,
    item: Value,
    last_agent_message: Value,
    name: Value,
    arguments: Value,
    input: Value,
}

pub fn record(line: Line) -> Option<Record> {
    let payload = line.payload;
    let mut record = Record {
        at: time(&line.timestamp),
        ..Record::default()
    };
    match (line.r#type.as_str(), payload.r#type.as_str()) {
        ("session_meta", _) => {
            record.session_id = string(&payload.id);
            record.cwd = string(&payload.cwd);
            record.branch = string(&payload.git["branch"]);
            record.is_subagent = payload.source.get("subagent").is_some();
        }
        // Injected context has the role `user` too, so what was typed is taken from the events.
        ("event_msg", "user_message") => record.prompt = string(&payload.message),
        ("event_msg", "item_completed") if payload.item["type"] == "UserMessage" => {
            record.prompt = said(&payload.item["content"]);
        }
        ("event_msg", "item_completed") if payload.item["type"] == "AgentMessage" => {
            record.answer = said(&payload.item["content"]);
        }
        ("event_msg", "agent_message") => record.answer = string(&payload.message),
        ("event_msg", "task_complete") => record.answer = string(&payload.last_agent_message),
        ("response_item", "message") if payload.role == "assistant" => {
            record.answer = said(&payload.content);
        }
        ("response_item", "function_call" | "custom_tool_call") => {
            let input = payload.input.as_str().or(payload.arguments.as_str());
            let patched = PATCHED_FILE.captures_iter(input.unwrap_or_default());
            record
                .edited
                .extend(patched.map(|found| found[1].replace(r"\\", r"\")));
            record.tools.extend(string(&payload.name));
        }
        ("event_msg" | "response_item" | "turn_context" | "compacted", _) => {}
        _ => return None,
    }
    Some(record)
}
