//! Gemini CLI's transcripts: `tmp/<project's name>/chats/session-<time>-<start of id>.jsonl`.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::record::{Record, said, string, time};

const EDITING_TOOLS: [&str; 2] = ["write_file", "replace"];

/// The header, a message or an update. Older versions wrote one such object with all `messages`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    session_id: Value,
    kind: Value,
    pub messages: Vec<Line>,
    r#type: String,
    id: Value,
    timestamp: Value,
    content: Value,
    display_content: Value,
    tool_calls: Option<Vec<ToolCall>>,
    #[serde(rename = "$set", alias = "$rewindTo")]
    update: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolCall {
    name: String,
    args: Value,
    status: Value,
}

pub fn record(line: Line) -> Option<Record> {
    let mut record = Record {
        id: string(&line.id),
        at: time(&line.timestamp),
        session_id: string(&line.session_id),
        is_subagent: line.kind == "subagent",
        ..Record::default()
    };
    match line.r#type.as_str() {
        // `content` has the files that a prompt names pasted into it.
        "user" => record.prompt = said(&line.display_content).or_else(|| said(&line.content)),
        "gemini" => {
            record.answer = said(&line.content);
            for call in line.tool_calls.into_iter().flatten() {
                let has_edited =
                    EDITING_TOOLS.contains(&call.name.as_str()) && call.status == "success";
                record
                    .edited
                    .extend(string(&call.args["file_path"]).filter(|_| has_edited));
                record.tools.push(call.name);
            }
        }
        "info" | "warning" | "error" => {}
        _ if record.session_id.is_some() || line.update.is_some() => {}
        _ => return None,
    }
    Some(record)
}
