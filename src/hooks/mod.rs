//! The blocks that a client's hooks add to a conversation unasked.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use crate::app::Larder;
use crate::app::context::{ContextBlock, ContextOptions, ContextRequest};
use crate::error::Result;
use crate::model::digest;
use crate::{files, platform};

const MAX_PROMPT_ENTRIES: i64 = 3;
const MAX_PROMPT_CHARS: i64 = 1500;
const MAX_QUERY_BYTES: usize = 2000;
const MAX_LINE_BYTES: usize = 400;
const MAX_CONVERSATION_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The point in a conversation at which a client runs a hook.
pub enum HookEvent<'a> {
    /// Unless it is resumed, the conversation holds nothing that was shown before.
    Start {
        is_resumed: bool,
    },
    Prompt(&'a str),
}

impl Larder {
    /// Returns the block for an event, without what `session` was already shown.
    /// It counts no use and loads no model.
    pub fn hook(&self, event: HookEvent, session: Option<&str>) -> Result<ContextBlock> {
        let folder = self.settings.data_dir.join("conversations");
        let conversation = session.map(|session| Conversation(folder.join(digest(session))));
        if let (HookEvent::Start { is_resumed: false }, Some(conversation)) =
            (&event, &conversation)
        {
            conversation.reset();
        }
        let options = ContextOptions {
            excluded: conversation
                .as_ref()
                .map(Conversation::shown)
                .unwrap_or_default(),
            ..ContextOptions::default()
        };
        let mut block = match event {
            HookEvent::Start { .. } => self.context_block(ContextRequest::default(), &options)?,
            HookEvent::Prompt(prompt) => self.block_for_prompt(prompt, &options)?,
        };
        if let Some(conversation) = conversation.filter(|_| block.count > 0)
            && let Err(error) = conversation.record(&block.ids)
        {
            block.warnings.push(format!(
                "these may be shown again: cannot write in {}: {error}",
                folder.display()
            ));
        }
        Ok(block)
    }

    fn block_for_prompt(&self, prompt: &str, options: &ContextOptions) -> Result<ContextBlock> {
        for query in queries(prompt) {
            let request = ContextRequest {
                query: Some(query.to_owned()),
                limit: Some(MAX_PROMPT_ENTRIES),
                max_chars: Some(MAX_PROMPT_CHARS),
                ..ContextRequest::default()
            };
            let block = self.context_block(request, options)?;
            if block.count > 0 {
                return Ok(block);
            }
        }
        Ok(ContextBlock {
            context: String::new(),
            count: 0,
            warnings: Vec::new(),
            ids: Vec::new(),
        })
    }
}

/// Returns the prompt, then its first and last lines, because pasted text drowns the question.
fn queries(prompt: &str) -> Vec<&str> {
    let prompt = without_slash_command(prompt.trim());
    let head = |bytes| &prompt[..prompt.floor_char_boundary(bytes)];
    let tail = &prompt[prompt.floor_char_boundary(prompt.len().saturating_sub(MAX_LINE_BYTES))..];
    let mut queries = vec![head(MAX_QUERY_BYTES)];
    queries.extend(head(MAX_LINE_BYTES).lines().next());
    queries.extend(tail.lines().last());
    queries.retain(|query| query.contains(char::is_alphanumeric));
    queries.dedup();
    queries
}

fn without_slash_command(prompt: &str) -> &str {
    let (first, rest) = prompt
        .split_once(char::is_whitespace)
        .unwrap_or((prompt, ""));
    match first.strip_prefix('/') {
        Some(name) if !name.contains(['/', '.']) => rest.trim_start(),
        _ => prompt,
    }
}

/// A file of the ids shown so far. It is not in a store, so that a hook waits for no writer.
struct Conversation(PathBuf);

impl Conversation {
    fn shown(&self) -> HashSet<String> {
        let ids = fs::read_to_string(&self.0).unwrap_or_default();
        ids.lines().map(str::to_owned).collect()
    }

    fn record(&self, ids: &[String]) -> io::Result<()> {
        platform::create_private_dir(files::folder_of(&self.0))?;
        let mut file = platform::private_file()
            .create(true)
            .append(true)
            .open(&self.0)?;
        file.write_all(format!("{}\n", ids.join("\n")).as_bytes())
    }

    /// Forgets what was shown, and deletes the files of conversations that are long over.
    fn reset(&self) {
        let all = files::folder_of(&self.0)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let is_over = |file: &fs::DirEntry| {
            let written = file.metadata().and_then(|metadata| metadata.modified());
            written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MAX_CONVERSATION_AGE))
        };
        for path in all
            .filter(is_over)
            .map(|file| file.path())
            .chain([self.0.clone()])
        {
            let _ = fs::remove_file(path);
        }
    }
}
