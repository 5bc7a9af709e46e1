//! The kinds of evidence that a memory bears on an event. Each is one file and one line of [`ALL`].

mod changed;
mod command;
pub mod error;
pub mod file;
mod identifier;
pub mod prompt;
mod trigger;

use std::path::PathBuf;

use super::{Event, Reason};
use crate::activity::Cause;
use crate::app::Larder;
use crate::error::Result;
use crate::search::Found;

/// The surest kind comes first, since it gets the room first.
const ALL: &[fn(&Larder, &Event) -> Result<Findings>] = &[
    changed::find,
    trigger::find_stopping,
    trigger::find_showing,
    error::find,
    command::find,
    prompt::find,
    identifier::find,
    file::find,
];
/// Of one call's files, only so many are looked up for their ties.
const MAX_FILES: usize = 16;

/// A memory or note that may be shown.
pub struct Candidate {
    pub found: Found,
    pub reason: Reason,
}

/// What one kind of evidence found.
#[derive(Default)]
pub struct Findings {
    /// The best comes first.
    pub candidates: Vec<Candidate>,
    /// How many of them are worth showing at once.
    pub limit: usize,
    /// How many are still worth it in a conversation that has had its share of guesses, if these
    /// are guesses: from the prompt's words or from a file.
    pub later_limit: Option<usize>,
    /// They come once for each reason, even if the conversation has seen them.
    pub insists: bool,
    pub warnings: Vec<String>,
}

impl Candidate {
    pub fn key(&self) -> String {
        match self.reason.kind {
            // Once it has been confirmed, another edit is news again.
            Cause::Changed => {
                let confirmed_at = self.found.memory.confirmed_at.millis();
                self.reason
                    .key(&format!("{} {confirmed_at}", self.found.id()))
            }
            _ => self.reason.key(&self.found.id()),
        }
    }
}

impl Findings {
    /// Returns whether a memory was found for what a command printed.
    pub fn knows_error(&self) -> bool {
        let mut reasons = self.candidates.iter().map(|one| &one.reason);
        reasons.any(|reason| reason.kind == Cause::Error || reason.detail.starts_with("error:"))
    }
}

/// Returns the findings of each kind of evidence that has any.
pub fn gather(larder: &Larder, event: &Event) -> Result<Vec<Findings>> {
    let all = ALL.iter().map(|find| find(larder, event));
    let mut all = all.collect::<Result<Vec<_>>>()?;
    for findings in &mut all {
        findings.candidates.retain(|one| !one.found.memory.muted);
    }
    all.retain(|findings| !findings.candidates.is_empty() || !findings.warnings.is_empty());
    Ok(all)
}

/// Returns the paths from the project's root of those files that are in it.
fn names_in_project(larder: &Larder, files: &[PathBuf]) -> Vec<String> {
    let name = |file: &PathBuf| larder.worktree().path_in_project(&file.to_string_lossy());
    let names = files.iter().flat_map(name);
    names.filter(|name| !name.is_empty()).collect()
}
