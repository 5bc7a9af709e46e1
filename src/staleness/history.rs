//! Asking git about a file's past. It only reads, and any failure means "not known".

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::Worktree;
use super::files::MAX_SOURCE_BYTES;
use super::mentions::Listing;
use crate::git::{self, Failure};
use crate::model::Timestamp;
use crate::model::fields::composed;
use crate::platform::{self, lock};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(4);
/// Git gets this much time in each `BUDGET_PERIOD`, however many files are asked about.
const TIME_BUDGET: Duration = Duration::from_secs(15);
const BUDGET_PERIOD: Duration = Duration::from_secs(60);
const MAX_COMMITS: &str = "--max-count=60";
const MAX_RENAMES: usize = 8;

/// When the present period began, and how much of it git has taken.
#[derive(Default)]
pub struct TimeSpent(Mutex<Option<(Instant, Duration)>>);

pub struct History<'a> {
    root: &'a Path,
    spent: &'a TimeSpent,
}

pub struct Commit {
    pub seconds: i64,
    pub subject: String,
    pub is_rename: bool,
    /// The ids of the file's content after the commit and before it.
    blobs: [String; 2],
}

/// Where a missing file may be.
#[derive(Debug, Clone, Default)]
pub struct Whereabouts {
    /// The name that git says it has now.
    pub renamed: Option<String>,
    /// The files that appeared when it went. One of them may be it.
    pub added: Vec<String>,
}

/// The changes to the project's files since some time.
#[derive(Default)]
pub struct Timeline {
    /// For each path, newest first: when it changed, and the id of its content until then.
    changes: HashMap<String, Vec<(i64, Option<String>)>>,
    removed: Vec<String>,
}

impl Timeline {
    /// Returns the id of the content that a file had at a time, if that has changed since.
    pub fn version_at(&self, path: &str, time: Timestamp) -> Option<&str> {
        let changes = self.changes.get(path)?.iter();
        let later = changes.take_while(|(seconds, _)| *seconds > time.millis() / 1000);
        later.last()?.1.as_deref()
    }

    /// Returns the files that were there at a time, and have been removed since.
    pub fn removed_after(&self, time: Timestamp) -> Listing {
        let mut listing = Listing::default();
        let removed = self
            .removed
            .iter()
            .filter(|path| self.version_at(path, time).is_some());
        removed.for_each(|path| listing.add(path.clone()));
        listing
    }
}

impl Worktree {
    /// Says whether the worktree is a sparse checkout, or once was.
    pub(super) fn may_be_sparse(&self) -> bool {
        let patterns = self
            .history()
            .and_then(|git| git.git_file("info/sparse-checkout"));
        patterns.is_some_and(|file| file.exists())
    }

    /// Returns `None` outside a repository.
    pub(super) fn history(&self) -> Option<History<'_>> {
        let (root, spent) = (self.root().ok()?, &self.git_time);
        git::worktree_root(root).map(|_| History { root, spent })
    }

    /// Like `history` with a budget of its own, so that showing many changes cannot use up the time
    /// that deciding a mark needs.
    pub(super) fn history_for_evidence(&self) -> Option<History<'_>> {
        let spent = &self.evidence_time;
        self.history().map(|git| History { spent, ..git })
    }
}

impl History<'_> {
    /// Returns the path of a file in the worktree's git folder.
    fn git_file(&self, name: &str) -> Option<PathBuf> {
        Some(git::git_dir(git::worktree_root(self.root)?)?.join(name))
    }

    /// Returns a text that changes whenever files are staged, pulled or checked out.
    pub fn index_stamp(&self) -> Option<String> {
        let index = self.git_file("index")?.metadata().ok()?;
        Some(platform::change_stamp(&index))
    }

    pub fn is_outside_checkout(&self, path: &str) -> Option<bool> {
        Some(self.text(&["ls-files", "-t", "--", path])?.starts_with('S'))
    }

    /// Returns those of the paths that git tracks.
    pub fn tracked(&self, paths: &[&str]) -> HashSet<String> {
        let list = ["ls-files", "-z", "--recurse-submodules", "--"];
        let listed = paths
            .chunks(100)
            .filter_map(|paths| self.text(&[&list, paths].concat()));
        let listed: String = listed.collect();
        listed.split_terminator('\0').map(str::to_owned).collect()
    }

    /// Returns each line in the project that has one of the words, with its file.
    pub fn lines_with(&self, words: &[String]) -> Option<Vec<(String, String)>> {
        let mut grep = vec![
            "grep",
            "-zIiwF",
            "--untracked",
            "--no-line-number",
            "--no-column",
            "--no-full-name",
        ];
        grep.extend(words.iter().flat_map(|word| ["-e", word]));
        let found = self.text(&grep)?;
        let lines = found.lines().filter_map(|line| line.split_once('\0'));
        let lines = lines.filter(|(path, _)| !path.starts_with(".larder/"));
        Some(
            lines
                .map(|(path, line)| (path.to_owned(), line.to_owned()))
                .collect(),
        )
    }

    /// Lists the changes that have come to this branch since a time.
    pub fn timeline(&self, since: Timestamp) -> Timeline {
        let since = format!("--since=@{} +0000", since.millis().max(0) / 1000);
        let log = [
            "log",
            &since,
            "--first-parent",
            "-m",
            "-z",
            "--raw",
            "--no-abbrev",
            "--no-renames",
            "--relative",
            "--format=%ct",
        ];
        let listed = self.text(&log).unwrap_or_default();
        let (mut fields, mut seconds) = (listed.split('\0').map(str::trim_start), 0);
        let mut timeline = Timeline::default();
        while let Some(field) = fields.next() {
            match field.split(' ').collect::<Vec<_>>()[..] {
                [_, _, before, _, status] => {
                    let path = composed(fields.next().unwrap_or_default());
                    let before = (status != "A").then(|| before.to_owned());
                    let is_newest = !timeline.changes.contains_key(&path);
                    timeline
                        .removed
                        .extend((is_newest && status == "D").then(|| path.clone()));
                    timeline
                        .changes
                        .entry(path)
                        .or_default()
                        .push((seconds, before));
                }
                _ => seconds = field.parse().unwrap_or(seconds),
            }
        }
        timeline
    }

    pub fn blob(&self, id: &str) -> Option<Vec<u8>> {
        let bytes = self.run(&["cat-file", "blob", id], "")?;
        (bytes.len() <= MAX_SOURCE_BYTES).then_some(bytes)
    }

    /// Follows a missing file through the renames that are committed or staged.
    pub fn whereabouts(&self, path: &str) -> Whereabouts {
        let (mut name, mut found) = (path.to_owned(), Whereabouts::default());
        for _ in 0..MAX_RENAMES {
            let in_head = self
                .text(&["ls-tree", "HEAD", "--", &name])
                .is_some_and(|entry| !entry.is_empty());
            let removal = if in_head {
                None
            } else {
                self.removal_of(&name)
            };
            let compared = match &removal {
                Some(commit) => ["diff-tree", "-r", "--no-commit-id", commit],
                None => ["diff-index", "--cached", "HEAD", "--no-ext-diff"],
            };
            let options = [
                "-M",
                "-z",
                "--name-status",
                "--relative",
                "--diff-filter=RA",
            ];
            let listed = self
                .text(&[&compared[..1], &options[..], &compared[1..]].concat())
                .unwrap_or_default();
            let (mut fields, mut next) = (listed.split('\0'), None);
            found.added.clear();
            while let (Some(status), Some(first)) = (fields.next(), fields.next()) {
                if status == "A" {
                    found.added.push(first.to_owned());
                } else if let Some(to) = fields.next().filter(|_| first == name) {
                    next = Some(to.to_owned());
                }
            }
            match next {
                Some(next) if self.root.join(&next).is_file() => {
                    found.renamed = Some(next);
                    break;
                }
                Some(next) => name = next,
                None if removal.is_some() => break,
                None => {
                    let untracked =
                        self.text(&["ls-files", "-z", "--others", "--exclude-standard"]);
                    let untracked = untracked
                        .iter()
                        .flat_map(|names| names.split_terminator('\0'));
                    found.added.extend(untracked.map(str::to_owned));
                    break;
                }
            }
        }
        found
    }

    /// Returns the latest commits to a file, newest first, also under its earlier names.
    pub fn commits(&self, path: &str) -> Vec<Commit> {
        let log = [
            "log",
            MAX_COMMITS,
            "--follow",
            "--raw",
            "--no-abbrev",
            "--format=%x00%ct %s",
            "--",
            path,
        ];
        let commit = |entry: &str| {
            let (seconds, rest) = entry.split_once(' ')?;
            let (subject, raw) = rest.split_once('\n')?;
            let [_, _, before, after, status, ..] = raw.split_whitespace().collect::<Vec<_>>()[..]
            else {
                return None;
            };
            Some(Commit {
                seconds: seconds.parse().ok()?,
                subject: subject.to_owned(),
                is_rename: status.starts_with('R'),
                blobs: [after.to_owned(), before.to_owned()],
            })
        };
        self.text(&log)
            .unwrap_or_default()
            .split('\0')
            .filter_map(commit)
            .collect()
    }

    /// Returns the newest version of the file that passes `test`, and how many commits follow it.
    pub fn find_version(
        &self,
        commits: &[Commit],
        test: impl Fn(&[u8]) -> bool,
    ) -> Option<(usize, Vec<u8>)> {
        // Most memories are a few commits behind, so the rest is read only when it is needed.
        const BATCH: usize = 12;
        // A version that a merge made shows only as what a later commit started from.
        let mut versions: Vec<(usize, &String)> = Vec::new();
        for (position, commit) in commits.iter().enumerate() {
            versions.extend((position..).zip(&commit.blobs));
        }
        versions.dedup_by_key(|(_, blob)| *blob);
        for versions in versions.chunks(BATCH) {
            let ids: String = versions
                .iter()
                .map(|(_, blob)| format!("{blob}\n"))
                .collect();
            let output = self.run(&["cat-file", "--batch"], &ids)?;
            let mut rest = &output[..];
            for (later, _) in versions {
                let (header, body) =
                    rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
                rest = body;
                // Before the file was added and after it was removed, there is no content.
                let header = String::from_utf8_lossy(header);
                let Some(size) = header.split_whitespace().nth(2) else {
                    continue;
                };
                let content = body.get(..size.parse().ok()?)?;
                if test(content) {
                    return Some((*later, content.to_vec()));
                }
                rest = body.get(content.len() + 1..)?;
            }
        }
        None
    }

    fn removal_of(&self, path: &str) -> Option<String> {
        let log = [
            "log",
            "-1",
            "--format=%H",
            "--full-history",
            "--no-renames",
            "--diff-filter=D",
            "--",
            path,
        ];
        Some(self.text(&log)?.lines().next()?.to_owned())
    }

    fn text(&self, arguments: &[&str]) -> Option<String> {
        Some(String::from_utf8_lossy(&self.run(arguments, "")?).into_owned())
    }

    /// Returns what git printed.
    fn run(&self, arguments: &[&str], input: &str) -> Option<Vec<u8>> {
        let started = Instant::now();
        let spend = |time: Duration| {
            let mut period = lock(&self.spent.0);
            period.take_if(|(start, _)| start.elapsed() > BUDGET_PERIOD);
            let (_, spent) = period.get_or_insert((started, Duration::ZERO));
            *spent += time;
            TIME_BUDGET.saturating_sub(*spent)
        };
        if spend(Duration::ZERO).is_zero() {
            return None;
        }
        let output = git::run_with_input(
            self.root,
            arguments,
            input.into(),
            started + COMMAND_TIMEOUT,
        );
        // One that hangs would hang again.
        spend(if output == Err(Failure::Stopped) {
            TIME_BUDGET
        } else {
            started.elapsed()
        });
        // Git says "none" with this code.
        output
            .or_else(|failure| (failure == Failure::Exit(1)).then(Vec::new).ok_or(failure))
            .ok()
    }
}
