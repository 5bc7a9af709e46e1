//! The places that a memory's note is written to.

use std::time::Duration;

use serde::Serialize;

use super::markdown;
use super::markdown::Dialect;
use crate::error::Result;

/// What is known of a write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SendResult {
    /// It was read back.
    Seen,
    /// It may have arrived, or may yet.
    Unseen(String),
    /// It did not leave.
    Failed(String),
}

/// How a write or a promotion ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It was read back whole.
    Confirmed,
    /// It has not been seen yet.
    Sent,
    Unchanged,
    /// The note's owner has edited or trashed it.
    Conflict,
    Failed,
    Planned,
}

/// A note as its app has it now.
#[derive(Debug, Clone, PartialEq)]
pub struct Placed {
    pub id: String,
    /// The text, or `None` when its owner has locked the note.
    pub text: Option<String>,
    pub trashed: bool,
}

impl Placed {
    /// Returns the id of the memory that the note's ending names.
    pub fn memory_id(&self) -> Option<&str> {
        self.text.as_deref().and_then(markdown::memory_id)
    }
}

/// One write on the way to a whole note.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Create { title: &'a str },
    Rewrite(&'a Placed),
    Append(&'a Placed),
}

/// What became of a write from an earlier run.
#[derive(Debug, PartialEq, Eq)]
pub enum Earlier {
    Arrived,
    MayYetArrive,
    Lost,
}

/// Looks for the effect of a write.
pub type Arrived<'a> = &'a dyn Fn() -> Result<bool>;

/// A note app that takes promoted notes.
pub trait Sink {
    fn dialect(&self) -> Dialect;

    /// Fails when its notes cannot be read, and so nothing about them is known.
    fn check(&self) -> Result<()>;

    fn read(&self, note_id: &str) -> Result<Option<Placed>>;

    /// Returns the notes that name this memory, or that could be the start of one with this title.
    fn candidates(&self, memory_id: &str, title: &str) -> Result<Vec<Placed>>;

    /// Tells whether a note that is not this memory's has the title.
    fn is_taken(&self, title: &str, memory_id: &str) -> Result<bool>;

    /// Returns the markup that links to a note.
    fn wikilink(&self, title: &str, note_id: Option<&str>) -> String;

    /// Returns the URL or path for `promoted_to`.
    fn address(&self, note_id: &str) -> String;

    /// Returns where the piece of `text` ends that `step` sends, starting at `from`.
    fn piece_end(&self, step: Step, text: &str, from: usize) -> usize;

    /// Writes one piece and waits until `arrived` sees it.
    fn send(&self, step: Step, piece: &str, arrived: Arrived) -> SendResult;

    /// Finds out what became of a write from an earlier run.
    fn follow_up(&self, sent_ago: Duration, arrived: Arrived) -> Result<Earlier>;

    /// Moves a surplus copy to the trash.
    fn discard(&self, note_id: &str) -> SendResult;
}
