//! Claude Code's transcripts: `projects/<launch folder's slug>/<session id>.jsonl`.

use serde::Deserialize;
use serde_json::Value;

use super::record::{Record, items, said, string, time};

const EDITING_TOOLS: [&str; 4] = ["Edit", "MultiEdit", "Write", "NotebookEdit"];
/// Records that hold no message, or that repeat one.
const BOOKKEEPING: [&str; 10] = [
    "summary",
    "system",
    "progress",
    "attachment",
    "queue-operation",
    "file-history-snapshot",
    "last-prompt",
    "permission-mode",
    "custom-title",
    "ai-title",
];

/// The fields that are read. The others, which may be large, are skipped without being kept.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    r#type: String,
    uuid: Value,
    timestamp: Value,
    cwd: Value,
    git_branch: Value,
    message: Value,
    origin: Value,
    is_meta: Value,
    is_sidechain: Value,
    is_compact_summary: Value,
    is_api_error_message: Value,
}

pub fn record(line: Line) -> Option<Record> {
    let mut record = Record {
        id: string(&line.uuid),
        at: time(&line.timestamp),
        cwd: string(&line.cwd),
        branch: string(&line.git_branch),
        ..Record::default()
    };
    let flags = [
        line.is_meta,
        line.is_sidechain,
        line.is_compact_summary,
        line.is_api_error_message,
    ];
    let is_generated = flags.iter().any(|flag| *flag == true)
        || line.message["model"] == "<synthetic>"
        || line.origin["kind"]
            .as_str()
            .is_some_and(|kind| kind != "human");
    let content = &line.message["content"];
    match line.r#type.as_str() {
        "user" | "assistant" if content.is_null() => return None,
        "user" | "assistant" if is_generated => {}
        // A tool's result is a `user` record too, and any text beside it is the client's own.
        "user"
            if items(content)
                .iter()
                .any(|part| part["type"] == "tool_result") => {}
        "user" => record.prompt = said(content),
        "assistant" => {
            record.answer = said(content);
            for call in items(content)
                .iter()
                .filter(|part| part["type"] == "tool_use")
            {
                let (name, input) = (string(&call["name"]).unwrap_or_default(), &call["input"]);
                let path = string(&input["file_path"]).or_else(|| string(&input["notebook_path"]));
                record
                    .edited
                    .extend(path.filter(|_| EDITING_TOOLS.contains(&name.as_str())));
                record.tools.push(name);
            }
        }
        other if BOOKKEEPING.contains(&other) => {}
        _ => return None,
    }
    Some(record)
}
