//! The places that a memory's note is written to.

use std::time::Duration;

use super::markdown;
use super::markdown::Dialect;
use crate::bear::SendResult;
use crate::error::Result;

/// A note as its app has it now.
#[derive(Debug, Clone, PartialEq)]
pub struct Placed {
    pub id: String,
    /// `None` when its owner has locked it.
    pub text: Option<String>,
    pub trashed: bool,
}

impl Placed {
    /// The memory that its ending names.
    pub fn memory_id(&self) -> Option<&str> {
        self.text.as_deref().and_then(markdown::memory_id)
    }
}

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

pub trait Sink {
    fn dialect(&self) -> Dialect;

    /// Fails when its notes cannot be read, and so nothing about them is known.
    fn check(&self) -> Result<()>;

    fn read(&self, note_id: &str) -> Result<Option<Placed>>;

    /// The notes that name this memory, or that could be the start of one with this title.
    fn candidates(&self, memory_id: &str, title: &str) -> Result<Vec<Placed>>;

    /// Whether a note that is not this memory's has the title.
    fn is_taken(&self, title: &str, memory_id: &str) -> Result<bool>;

    /// How one note links to another.
    fn wikilink(&self, title: &str, note_id: Option<&str>) -> String;

    /// The URL or path for `promoted_to`.
    fn address(&self, note_id: &str) -> String;

    /// Where the piece of `text` ends that `step` sends, starting at `from`.
    fn piece_end(&self, step: Step, text: &str, from: usize) -> usize;

    fn send(&self, step: Step, piece: &str, arrived: Arrived) -> SendResult;

    fn follow_up(&self, sent_ago: Duration, arrived: Arrived) -> Result<Earlier>;

    /// Moves a surplus copy to the trash.
    fn discard(&self, note_id: &str) -> SendResult;
}
