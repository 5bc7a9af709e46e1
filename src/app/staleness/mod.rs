//! Noticing when the files and lines that a memory is tied to have changed.

mod changes;
mod files;
mod git;
pub mod lines;
mod paths;
mod renames;
mod tie;
mod tokens;
mod trace;

pub use changes::{FileChange, GAP};
use files::ProjectFile;
use lines::{Fingerprint, Span};
pub use renames::upkeep;
use serde::Serialize;
pub use tie::Ties;

use super::Larder;
use crate::model::{Citation, Memory};

/// What a process remembers between checks, so that an unchanged file costs one `stat`.
#[derive(Default)]
pub struct StalenessCache {
    files: files::FileCache,
    renames: renames::RenameCache,
    git_time: git::TimeSpent,
}

/// How a file makes a memory stale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeStatus {
    /// Cited lines are no longer in the file.
    LinesChanged,
    /// A file that is tied as a whole has changed somewhere.
    FileChanged,
    /// A file that is tied as a whole has only been renamed.
    Moved,
    Gone,
}

/// One tied file, compared with what it was.
#[derive(Clone)]
struct TieCheck<'a> {
    path: &'a str,
    hash: &'a str,
    /// The file, under its old name or a new one.
    file: Option<ProjectFile>,
    /// Each citation, and where its lines are now.
    cites: Vec<(&'a Citation, Option<Span>)>,
}

impl TieCheck<'_> {
    fn status(&self) -> Option<ChangeStatus> {
        let Some(file) = &self.file else {
            return Some(ChangeStatus::Gone);
        };
        if !self.cites.is_empty() {
            self.lost_cites().next().map(|_| ChangeStatus::LinesChanged)
        } else if !self.hash.is_empty() && file.hash != self.hash {
            // An import may bring no hash, and then only the file's absence shows.
            Some(ChangeStatus::FileChanged)
        } else {
            self.new_name().map(|_| ChangeStatus::Moved)
        }
    }

    /// Most edits to a file leave a memory about it true, and most edits to cited lines do not.
    fn doubt(&self) -> f64 {
        match self.status() {
            None => 0.0,
            Some(ChangeStatus::Moved) => 1.0,
            Some(ChangeStatus::FileChanged) => 2.0,
            Some(ChangeStatus::Gone) if self.cites.is_empty() => 3.0,
            Some(ChangeStatus::Gone | ChangeStatus::LinesChanged) => 4.0,
        }
    }

    fn new_name(&self) -> Option<&str> {
        let name = self.file.as_ref().map(|file| file.name.as_str());
        name.filter(|name| *name != self.path)
    }

    fn lost_cites(&self) -> impl Iterator<Item = &Citation> {
        let lost = self.cites.iter().filter(|(_, span)| span.is_none());
        lost.map(|(cite, _)| *cite)
    }
}

impl Span {
    fn cited_as(self, cite: &Citation) -> Citation {
        Citation {
            start: self.start,
            end: self.end,
            ..cite.clone()
        }
    }
}

impl Larder {
    /// Returns each file that makes the memory stale, and how. It never runs git, so it knows only
    /// of renames that were followed before.
    pub fn staleness(&self, memory: &Memory) -> Vec<(String, ChangeStatus)> {
        let checks = self.check(memory).into_iter();
        checks
            .filter_map(|check| Some((check.path.to_owned(), check.status()?)))
            .collect()
    }

    /// Returns the files that make the memory stale. It may run git for one that is missing.
    pub fn stale_files(&self, memory: &Memory) -> Vec<String> {
        let checks = self.check_following_renames(memory).into_iter();
        let stale = checks.filter(|check| check.status().is_some());
        stale.map(|check| check.path.to_owned()).collect()
    }

    /// Ranks a memory by how likely it is to be wrong: by its gravest change, and then by the share
    /// of its ties that broke. One that is not stale gets 0.
    pub fn doubt(&self, memory: &Memory) -> f64 {
        let (mut gravest, mut broken, mut all) = (0.0f64, 0, 1);
        for check in self.check_following_renames(memory) {
            gravest = gravest.max(check.doubt());
            broken += check
                .lost_cites()
                .count()
                .max(check.status().is_some().into());
            all += check.cites.len().max(1);
        }
        gravest + broken as f64 / all as f64
    }

    /// Returns the memory's paths and cited ranges, where they are now. What is stale keeps the
    /// place that it had.
    pub fn ties_now(&self, memory: &Memory) -> (Vec<String>, Vec<String>) {
        let checks = self.check_following_renames(memory);
        let followed = |path: &str| checks.iter().find(|check| check.path == path);
        let name_now = |path: &String| {
            let intact = followed(path).filter(|check| check.status().is_none());
            intact
                .and_then(TieCheck::new_name)
                .unwrap_or(path)
                .to_owned()
        };
        let range_now = |cite: &Citation| {
            let found = followed(&cite.file).and_then(|check| {
                let (_, span) = check.cites.iter().find(|(other, _)| *other == cite)?;
                let file = check.file.as_ref()?.name.clone();
                Some(Citation {
                    file,
                    ..(*span)?.cited_as(cite)
                })
            });
            found.as_ref().unwrap_or(cite).range()
        };
        (
            memory.files.keys().map(name_now).collect(),
            memory.cites.iter().map(range_now).collect(),
        )
    }

    fn check<'a>(&self, memory: &'a Memory) -> Vec<TieCheck<'a>> {
        // Without a project there is nothing to compare with.
        let has_project = self.settings.project.is_some();
        let files = memory
            .files
            .iter()
            .filter(|(path, _)| has_project && !is_folder(path));
        let check = |(path, hash): (&'a String, &'a String)| {
            let is_usable =
                |cite: &&Citation| cite.file == *path && Fingerprint::parse(&cite.hash).is_some();
            let cites = memory
                .cites
                .iter()
                .filter(is_usable)
                .map(|cite| (cite, None));
            let gone = TieCheck {
                path,
                hash,
                file: None,
                cites: cites.collect(),
            };
            let file = self
                .project_file(path)
                .ok()
                .or_else(|| self.noted_rename(memory, path));
            file.map(|file| self.check_in(&gone, file)).unwrap_or(gone)
        };
        files.map(check).collect()
    }

    fn check_following_renames<'a>(&self, memory: &'a Memory) -> Vec<TieCheck<'a>> {
        let mut checks = self.check(memory);
        for check in checks.iter_mut().filter(|check| check.file.is_none()) {
            if let Some(file) = self.follow_rename(memory, check) {
                *check = self.check_in(check, file);
            }
        }
        checks
    }

    fn check_in<'a>(&self, tie: &TieCheck<'a>, file: ProjectFile) -> TieCheck<'a> {
        let cites: Vec<&Citation> = tie.cites.iter().map(|(cite, _)| *cite).collect();
        let spans = if file.hash == tie.hash {
            let unmoved = |cite: &&Citation| {
                Some(Span {
                    start: cite.start,
                    end: cite.end,
                })
            };
            cites.iter().map(unmoved).collect()
        } else {
            self.find_cited(&file, &cites)
        };
        TieCheck {
            file: Some(file),
            cites: cites.into_iter().zip(spans).collect(),
            ..*tie
        }
    }
}

fn is_folder(path: &str) -> bool {
    path.ends_with('/')
}
