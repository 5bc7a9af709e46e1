//! Grouping a transcript's records into exchanges: a prompt, and all that the agent did about it.

use std::hash::BuildHasher;
use std::io;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::record::Record;
use super::speech::{redacted, spoken, typed, without_middle};
use super::transcript::{Records, Transcript};
use crate::model::Timestamp;

/// The most that is kept of a prompt, and of an answer.
const MAX_TEXT_BYTES: usize = 64 << 10;
const MAX_FILES: usize = 50;

/// Where an exchange starts in its file.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Position {
    pub offset: u64,
    /// How many exchanges come before it.
    pub index: u32,
}

/// What it takes to read on in a file, and to number its exchanges as a reading from the start does.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bookmark {
    /// The start of the exchange that may still grow.
    position: Position,
    /// The hashed ids of the prompts before it, which a client may write again.
    prompts: Vec<u64>,
}

/// An exchange as its file has it.
#[derive(Debug, Default)]
pub struct Turn {
    pub position: Position,
    pub at: Option<Timestamp>,
    pub branch: Option<String>,
    pub prompt: String,
    /// The agent's messages, each with its record's id.
    messages: Vec<(Option<String>, String)>,
    pub edited: Vec<String>,
    /// The agent's last act was to call Larder's search.
    is_searching: bool,
}

/// The exchanges of one file, from a position on.
pub struct Turns {
    records: Records,
    open: Turn,
    /// For each record's id, the offset of the exchange that it belongs to.
    owners: FxHashMap<u64, u64>,
    /// The hashed ids of the prompts, each with its offset.
    prompts: Vec<(u64, u64)>,
    /// An earlier prompt was written again, so its answers may follow.
    is_replaying: bool,
}

impl Turn {
    /// Returns its number in ids, from 1.
    pub fn number(&self) -> u32 {
        self.position.index + 1
    }

    pub fn answer(&self) -> String {
        let texts: Vec<&str> = self
            .messages
            .iter()
            .map(|(_, text)| text.as_str())
            .collect();
        without_middle(&texts.join("\n\n"), MAX_TEXT_BYTES)
    }

    /// A command such as `/clear` gets no answer, and says nothing that is worth finding.
    fn has_substance(&self) -> bool {
        !self.messages.is_empty() || !(self.prompt.is_empty() || self.prompt.starts_with('/'))
    }

    fn add_message(&mut self, id: Option<String>, text: String) {
        let text = without_middle(&text, MAX_TEXT_BYTES);
        let mut earlier = self.messages.iter_mut();
        if let Some((_, old)) =
            earlier.find(|(own, old)| (id.is_some() && *own == id) || *old == text)
        {
            *old = text;
            return;
        }
        self.messages.push((id, text));
        // An agent may work for hours on one prompt. Only the start and the end are kept anyway.
        let size =
            |messages: &[(_, String)]| messages.iter().map(|(_, text)| text.len()).sum::<usize>();
        while self.messages.len() > 2 && size(&self.messages) > 4 * MAX_TEXT_BYTES {
            self.messages.remove(self.messages.len() / 2);
        }
    }
}

impl Turns {
    pub fn new(transcript: &Transcript, from: &Bookmark) -> io::Result<Self> {
        let earlier = from.prompts.iter();
        Ok(Self {
            records: transcript.records(from.position.offset)?,
            open: Turn {
                position: from.position,
                ..Turn::default()
            },
            owners: earlier.clone().map(|key| (*key, u64::MAX)).collect(),
            prompts: earlier.map(|key| (*key, u64::MAX)).collect(),
            is_replaying: false,
        })
    }

    /// Returns the offset of the exchange that may still grow.
    pub fn offset(&self) -> u64 {
        self.open.position.offset
    }

    pub fn bookmark(&self) -> Bookmark {
        let earlier = self
            .prompts
            .iter()
            .filter(|(_, offset)| *offset != self.offset());
        Bookmark {
            position: self.open.position,
            prompts: earlier.map(|(key, _)| *key).collect(),
        }
    }

    /// Adds a record, and returns the exchange that it ends.
    fn add(&mut self, offset: u64, record: Record) -> Option<Turn> {
        let key = record.id.as_ref().map(|id| FxBuildHasher.hash_one(id));
        let owner = key.and_then(|key| self.owners.get(&key).copied());
        if owner.is_some_and(|owner| owner != self.offset()) {
            self.is_replaying |= record.prompt.is_some();
            return None;
        }
        if self.is_replaying && record.prompt.is_none() && record.at < self.open.at {
            return None;
        }
        let mut ended = None;
        if let Some(prompt) = record.prompt.as_deref().and_then(typed) {
            let prompt = without_middle(&prompt, MAX_TEXT_BYTES);
            let is_repeat =
                owner.is_some() || (prompt == self.open.prompt && self.open.messages.is_empty());
            if !is_repeat {
                ended = Some(std::mem::take(&mut self.open));
                let index = ended.as_ref().map_or(0, |turn| {
                    turn.position.index + u32::from(turn.has_substance())
                });
                self.open.position = Position { offset, index };
                self.is_replaying = false;
            }
            let start = self.offset();
            self.prompts
                .extend(key.filter(|_| owner.is_none()).map(|key| (key, start)));
            self.open.prompt = prompt;
        }
        let open = &mut self.open;
        if let Some(text) = record.answer.as_deref().and_then(spoken) {
            open.add_message(record.id, text);
            open.is_searching = false;
        }
        if let Some(tool) = record.tools.last() {
            open.is_searching = tool.ends_with("search_unified");
        }
        for file in record.edited.iter().map(|file| redacted(file)) {
            if open.edited.len() < MAX_FILES && !open.edited.contains(&file) {
                open.edited.push(file);
            }
        }
        open.at = open.at.or(record.at);
        open.branch = open.branch.take().or(record.branch);
        self.owners
            .extend(key.map(|key| (key, open.position.offset)));
        ended.filter(Turn::has_substance)
    }
}

impl Iterator for Turns {
    type Item = io::Result<Turn>;

    fn next(&mut self) -> Option<Self::Item> {
        while let Some(read) = self.records.next() {
            let ended = match read {
                Ok((offset, record)) => record.and_then(|record| self.add(offset, record)),
                Err(error) => return Some(Err(error)),
            };
            if ended.is_some() {
                return ended.map(Ok);
            }
        }
        let last = std::mem::take(&mut self.open);
        self.open.position = last.position;
        // The question that is being searched for right now would be its own best hit.
        (last.has_substance() && !last.is_searching).then_some(Ok(last))
    }
}
