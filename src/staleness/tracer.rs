//! Asking git where a memory's file went, or a name that has left it.
//!
//! A memory keeps its file's old name until it is confirmed, since another branch may still have
//! that file. Git's answers are noted beside it, where a plain check finds them.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::Worktree;
use super::baseline::Baseline;
use super::check::{FileCheck, Staleness};
use super::files::ProjectFile;
use super::history::{History, Whereabouts};
use super::language::Language;
use super::terms::line_hash;
use crate::config::WritePermit;
use crate::error::Result;
use crate::model::Memory;
use crate::platform::lock;
use crate::store::{Store, Tx};

const TIME_BETWEEN_SWEEPS: Duration = Duration::from_secs(30);
const MAX_SWEEP_TIME: Duration = Duration::from_secs(2);
const MAX_CANDIDATES: usize = 100;

/// When a sweep began, the stamp of git's index then, and the memories that it did not reach.
type Sweep = (Instant, Option<String>, Vec<i64>);

#[derive(Default)]
pub struct LastSweep(Mutex<Option<Sweep>>);

/// Checks memories with git's help. It asks about each file once, so it serves one request.
pub struct Tracer<'a> {
    worktree: &'a Worktree,
    store: Option<Arc<Store>>,
    permit: Option<WritePermit>,
    answers: RefCell<HashMap<String, Whereabouts>>,
}

impl Worktree {
    /// With a permit, the tracer notes what it learns in `store`, which is the project's.
    pub fn tracer(&self, store: Option<Arc<Store>>, permit: Option<WritePermit>) -> Tracer<'_> {
        Tracer {
            worktree: self,
            store,
            permit,
            answers: RefCell::default(),
        }
    }
}

impl Tracer<'_> {
    /// Checks a memory, and asks git where each missing file or name went.
    pub fn check(&self, memory: &Memory) -> Staleness {
        let writer = self.store.as_ref().zip(self.permit);
        let writer = writer.map(|(store, permit)| store.writer(permit));
        if let Some(writer) = &writer
            && let Err(error) = self.worktree.update_baseline(writer, &memory.id)
        {
            tracing::debug!("skipped a baseline: {error}");
        }
        let mut staleness = self.worktree.check(memory, self.store.as_ref());
        let is_open = |check: &&mut FileCheck| check.file.is_none() || check.is_likely_wrong();
        for check in staleness.checks.iter_mut().filter(is_open) {
            let Some(git) = self
                .worktree
                .history()
                .filter(|_| !check.baseline.is_ignored)
            else {
                continue;
            };
            let before = check.baseline.clone();
            let new_name = self.follow_file(&git, check);
            self.follow_terms(&git, check);
            if let Some(writer) = &writer
                && (new_name.is_some() || check.baseline != before)
            {
                let note = |tx: &Tx| note(tx, memory, check, new_name.as_deref());
                writer.write_if_free(note);
            }
        }
        staleness
    }

    /// Checks all memories after git's index has changed, so that hooks know where things went.
    pub fn sweep(&self) -> Result<()> {
        let (Some(store), Some(git), Some(permit)) =
            (&self.store, self.worktree.history(), self.permit)
        else {
            return Ok(());
        };
        let mut last = lock(&self.worktree.last_sweep.0);
        if matches!(&*last, Some((at, ..)) if at.elapsed() < TIME_BETWEEN_SWEEPS) {
            return Ok(());
        }
        let stamp = git.index_stamp();
        let (stamp, left) = match last.take() {
            Some((_, before, left)) if before == stamp || !left.is_empty() => (before, left),
            _ => {
                self.worktree
                    .withhold_ignored_files(&store.writer(permit))?;
                (stamp, store.read(|db| db.with_files())?)
            }
        };
        let (started, _, left) = last.insert((Instant::now(), stamp, left));
        while started.elapsed() < MAX_SWEEP_TIME
            && let Some(number) = left.pop()
        {
            if let Some(memory) = store.read(|db| db.memory(number))? {
                self.check(&memory);
            }
        }
        Ok(())
    }

    /// Returns the new name of a missing file.
    fn follow_file(&self, git: &History, check: &mut FileCheck) -> Option<String> {
        if check.file.is_some() {
            return None;
        }
        if self.worktree.may_be_sparse() {
            check.is_out_of_reach = git.is_outside_checkout(&check.path)?;
            check.baseline.is_removed = !check.is_out_of_reach;
        }
        let file = (!check.is_out_of_reach).then(|| self.find_renamed(git, check));
        self.worktree.compare(check, file.flatten());
        check.new_name().map(str::to_owned)
    }

    fn find_renamed(&self, git: &History, check: &FileCheck) -> Option<ProjectFile> {
        let worktree = self.worktree;
        let mut answers = self.answers.borrow_mut();
        let Whereabouts { renamed, added } = answers
            .entry(check.path.clone())
            .or_insert_with(|| git.whereabouts(&check.path));
        if let Some(name) = renamed {
            return worktree.file(name).ok();
        }
        let old = Path::new(&check.path);
        added.sort_by_key(|name| {
            let new = Path::new(name);
            (
                new.file_name() != old.file_name(),
                new.extension() != old.extension(),
            )
        });
        // A file may have been split, and then the part with the most cited lines succeeds it.
        let fit = |file: ProjectFile| {
            let cites = check.cites.iter();
            let found = cites.filter_map(|(cite, _)| worktree.find_cited(&file, cite));
            let is_named_alike = Path::new(&file.name).file_name() == old.file_name();
            let is_same = file.hash == check.hash || check.baseline.is_mention && is_named_alike;
            let count = if is_same { usize::MAX } else { found.count() };
            (count > 0).then_some((count, file))
        };
        let candidates = added.iter().take(MAX_CANDIDATES);
        let files = candidates.filter_map(|name| worktree.file(name).ok());
        let mut fitting: Vec<_> = files.filter_map(fit).collect();
        fitting.sort_by_key(|(count, _)| Reverse(*count));
        match &fitting[..] {
            [(best, _), (second, _), ..] if best == second => None,
            _ => fitting.into_iter().next().map(|(_, file)| file),
        }
    }

    /// A name has only moved if a line that held it now stands in another file's code.
    fn follow_terms(&self, git: &History, check: &mut FileCheck) {
        if check.missing.is_empty() {
            return;
        }
        // The line may reach its new file after it has left this one, so the index counts too.
        let hash = check.file.as_ref().map_or("", |file| &file.hash);
        let version = format!("{hash} {}", git.index_stamp().unwrap_or_default());
        if check.baseline.traced.as_ref() == Some(&version) {
            return;
        }
        let Some(lines) = git.lines_with(&check.missing_texts()) else {
            return;
        };
        let is_like = |path: &str| Language::of(path) == Language::of(&check.path);
        let is_other = |path: &str| path != check.path && Some(path) != check.new_name();
        let lines = lines
            .iter()
            .filter(|(path, _)| is_like(path) && is_other(path));
        let lines: Vec<_> = lines.map(|(path, line)| (path, line_hash(line))).collect();
        // That a common line with the old value stands elsewhere says nothing of a replaced value.
        let has_left = |term: &&super::terms::Term| {
            let source = check
                .file
                .as_ref()
                .and_then(|file| self.worktree.source(file).ok());
            source.is_none_or(|source| !term.is_replaced_in(&source))
        };
        for term in check.missing.iter().filter(has_left) {
            let found = lines.iter().find(|(_, line)| term.lines.contains(line));
            let moved = found.map(|(path, _)| (term.text.clone(), (*path).clone()));
            check.baseline.moved.extend(moved);
        }
        check.baseline.traced = Some(version);
        self.worktree.compare(check, check.file.clone());
    }
}

fn note(tx: &Tx, memory: &Memory, check: &FileCheck, new_name: Option<&str>) -> Result<()> {
    if let Some(name) = new_name {
        tx.note_new_name(&memory.id, &check.path, name)?;
    }
    let is_as_seen = |stored: &Memory| !stored.has_other_basis_than(memory);
    if let Some(stored) = tx.by_id(&memory.id)?.filter(is_as_seen)
        && let Some(mut baseline) = Baseline::current(tx, memory)
    {
        baseline
            .files
            .insert(check.path.clone(), check.baseline.clone());
        tx.set_baseline(stored.number, &baseline.to_json())?;
    }
    Ok(())
}
