//! The clients whose transcripts are read, and what one record of any of them says.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{claude_code, codex, gemini};
use crate::model::Timestamp;
use crate::text::replace_lone_surrogates;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Client {
    ClaudeCode,
    Codex,
    Gemini,
}

/// What one record adds to a conversation. The default is a known record that adds nothing.
#[derive(Debug, Default)]
pub struct Record {
    /// Clients write some records twice, or again as they grow.
    pub id: Option<String>,
    pub at: Option<Timestamp>,
    pub session_id: Option<String>,
    pub cwd: Option<String>,
    pub branch: Option<String>,
    /// The whole file is the work of a subagent, to which no person typed.
    pub is_subagent: bool,
    pub prompt: Option<String>,
    pub answer: Option<String>,
    /// The names of the tools that it calls.
    pub tools: Vec<String>,
    pub edited: Vec<String>,
}

impl Client {
    /// Returns its name in ids, which is also its name for `larder install`.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    /// Returns the command that resumes a conversation, given its id.
    pub fn resume_command(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude --resume",
            Self::Codex => "codex resume",
            Self::Gemini => "gemini --resume",
        }
    }

    /// Reads one line of a transcript, or returns `None` if it is of no known kind.
    pub fn parse(self, line: &str) -> Option<Record> {
        match self {
            Self::ClaudeCode => claude_code::record(from_json(line)?),
            Self::Codex => codex::record(from_json(line)?),
            Self::Gemini => gemini::record(from_json(line)?),
        }
    }
}

/// A client that cuts a text may cut an emoji in half, which JSON parsers refuse.
pub fn from_json<T: DeserializeOwned>(text: &str) -> Option<T> {
    let text = text.trim_start_matches('\u{feff}');
    let mended = |_| serde_json::from_str(&replace_lone_surrogates(text));
    serde_json::from_str(text).or_else(mended).ok()
}

/// Returns a value that is a string with something in it.
pub fn string(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}

pub fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Returns what was said in a message's content, which is a string or a list of parts.
/// Thoughts, tool calls and their results are no such parts.
pub fn said(content: &Value) -> Option<String> {
    let is_speech = |part: &&Value| {
        let kind = part["type"].as_str().unwrap_or("text");
        matches!(kind, "text" | "Text" | "input_text" | "output_text") && part["thought"] != true
    };
    let parts = items(content).iter().filter(is_speech);
    let texts: Vec<&str> = parts.filter_map(|part| part["text"].as_str()).collect();
    string(content).or_else(|| (!texts.is_empty()).then(|| texts.join("\n\n")))
}
