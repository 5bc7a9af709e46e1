//! What a memory's files held when it was last written or confirmed. This is derived, and stays in
//! the store: no export or sync file has it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::Worktree;
use super::files::{ProjectFile, hash_of};
use super::history::Timeline;
use super::lines::{Fingerprint, Span};
use super::mentions::{Listing, Mention};
use super::source::Source;
use super::terms::{MAX_WHOLE_FILE_BYTES, Stated, Term};
use crate::error::Result;
use crate::model::{Citation, Memory, Timestamp};
use crate::store::{Db, StoreWriter, Tx};

const BATCH: usize = 200;
/// A memory is often written before its work is merged, so commits this soon after it count as
/// known to it.
const DAYS_TO_MERGE: f64 = 7.0;

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    confirmed_at: Timestamp,
    pub files: BTreeMap<String, FileBaseline>,
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileBaseline {
    /// The memory only names the file in its text.
    pub is_mention: bool,
    pub is_ignored: bool,
    /// For an ignored file, the hash that the memory must not have. For a mention, the stamp.
    pub version: String,
    /// Fingerprints to use in place of the citations' own, by their lines.
    pub fingerprints: BTreeMap<String, String>,
    pub terms: Vec<Term>,
    /// The file in which git has found each term that left this one.
    pub moved: BTreeMap<String, String>,
    /// The file's hash and the stamp of git's index when git was last asked for its terms.
    pub traced: Option<String>,
    /// Git has said that the file is not merely outside a sparse checkout.
    pub is_removed: bool,
}

/// What is derived from one memory, ready to be stored.
struct Derived {
    seen: Memory,
    mentions: Vec<Mention>,
    baseline: Baseline,
    /// The files of which the memory must give up its hashes and cited text.
    withheld: Vec<String>,
}

/// What the memories of one batch share.
struct Batch {
    listing: Option<Arc<Listing>>,
    timeline: Timeline,
    ignored: BTreeSet<String>,
}

impl Baseline {
    /// Reads the baseline of a memory, unless that has changed since it was taken.
    pub fn current(db: &Db, memory: &Memory) -> Option<Self> {
        serde_json::from_str(&db.baseline(&memory.id).ok()??).ok()
    }

    pub fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }
}

impl FileBaseline {
    /// Stands in for a baseline that has not been taken, from the cited text alone.
    pub fn of_cited_text(memory: &Memory, path: &str) -> Self {
        let cites = memory.cites.iter().filter(|cite| cite.file == path);
        let texts: Vec<&str> = cites.filter_map(|cite| cite.text.as_deref()).collect();
        if texts.is_empty() {
            return Self::default();
        }
        let source = Source::new(path, texts.join("\n").as_bytes());
        let all = Span {
            start: 1,
            end: source.line_count(),
        };
        Self {
            terms: Stated::of(&memory.fields).terms_in(&source, &[all]),
            ..Self::default()
        }
    }
}

impl Worktree {
    /// Finds the mentions and takes the baselines of the memories that are new or have changed.
    /// Returns whether some are left at the deadline.
    pub fn update_baselines(&self, store: &StoreWriter, deadline: Option<Instant>) -> Result<bool> {
        self.update(store, i64::MAX, deadline, true)
    }

    /// Like [`Worktree::update_baselines`] for one memory.
    pub(super) fn update_baseline(&self, store: &StoreWriter, id: &str) -> Result<()> {
        if let Some(number) = store.read(|db| db.number_if_outdated(id))? {
            self.update(store, number + 1, Some(Instant::now()), true)?;
        }
        Ok(())
    }

    /// Like [`Worktree::update_baselines`] for an index of notes, which are never stale.
    pub fn update_mentions(&self, store: &StoreWriter, deadline: Option<Instant>) -> Result<bool> {
        self.update(store, i64::MAX, deadline, false)
    }

    /// Takes the hashes and the cited text out of the memories whose files git has come to ignore.
    pub fn withhold_ignored_files(&self, store: &StoreWriter) -> Result<()> {
        let ignored = self.ignored(&store.read(|db| db.hashed_paths())?);
        if !ignored.is_empty() {
            store.write(|tx| {
                ignored
                    .iter()
                    .try_for_each(|path| tx.outdate_baselines_of(path))
            })?;
        }
        self.update_baselines(store, None).map(drop)
    }

    /// Goes down from the memory below the number `start`, and does at least one.
    fn update(
        &self,
        store: &StoreWriter,
        start: i64,
        deadline: Option<Instant>,
        reads_files: bool,
    ) -> Result<bool> {
        let is_late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let (mut before, mut listing) = (start, None);
        while self.project.is_some() && !store.is_read_only() {
            let waiting = store.read(|db| db.outdated_baselines(before, BATCH))?;
            if waiting.is_empty() || before < start && is_late() {
                return Ok(!waiting.is_empty());
            }
            let memories = || {
                waiting
                    .iter()
                    .map(|(memory, _)| memory)
                    .filter(|_| reads_files)
            };
            let since = memories()
                .map(known_until)
                .min()
                .filter(|time| *time < Timestamp::now());
            let mut batch = Batch {
                listing: listing.take(),
                timeline: since
                    .and_then(|since| Some(self.history()?.timeline(since)))
                    .unwrap_or_default(),
                ignored: self.ignored(memories().flat_map(|memory| memory.files.keys())),
            };
            let mut all = Vec::new();
            for (memory, old) in waiting {
                before = memory.number;
                let old = serde_json::from_str(&old).unwrap_or_default();
                all.push(self.derive(memory, old, &mut batch, reads_files));
                if is_late() {
                    break;
                }
            }
            listing = batch.listing;
            let save = |tx: &Tx| all.iter().try_for_each(|derived| derived.save(tx));
            if all.iter().any(|derived| !derived.withheld.is_empty()) {
                store.write(save)?;
            } else if store.write_if_free(save).is_none() {
                break;
            }
        }
        Ok(false)
    }

    fn derive(
        &self,
        memory: Memory,
        mut old: Baseline,
        batch: &mut Batch,
        reads_files: bool,
    ) -> Derived {
        let removed = batch.timeline.removed_after(known_until(&memory));
        let mentions = self.mentions(&memory.fields, &mut batch.listing, &removed);
        let (mut files, mut withheld) = (BTreeMap::new(), Vec::new());
        let mentioned = mentions
            .iter()
            .filter(|mention| mention.is_found && reads_files);
        let mentioned: Vec<&String> = mentioned.map(|mention| &mention.path).collect();
        let stated = std::cell::LazyCell::new(|| Stated::of(&memory.fields));
        for (path, hash) in memory.files.iter().filter(|(path, _)| !path.ends_with('/')) {
            let cites = || memory.cites.iter().filter(|cite| cite.file == *path);
            let has_secret = !hash.is_empty()
                || cites().any(|cite| !cite.hash.is_empty() || cite.text.is_some());
            let mut file = match old.files.remove(path) {
                Some(old) if old.is_ignored && !old.is_mention && !has_secret => old,
                _ => FileBaseline {
                    is_ignored: batch.ignored.contains(path),
                    version: hash.clone(),
                    ..FileBaseline::default()
                },
            };
            self.take_baseline(&mut file, &memory, path, &stated);
            withheld.extend((file.is_ignored && has_secret).then(|| path.clone()));
            files.insert(path.clone(), file);
        }
        if old.confirmed_at == memory.confirmed_at {
            old.files.retain(|_, file| file.is_mention);
            files.append(&mut old.files);
        }
        let ignored = self.ignored(mentioned.iter().copied());
        for path in mentioned {
            files.entry(path.clone()).or_insert_with(|| {
                let then = batch.timeline.version_at(path, known_until(&memory));
                self.mention_baseline(path, then, ignored.contains(path), &stated)
            });
        }
        Derived {
            baseline: Baseline {
                confirmed_at: memory.confirmed_at,
                files,
            },
            seen: memory,
            mentions,
            withheld,
        }
    }

    /// Reads the version of the file that the memory refers to, from the disk or else from git.
    fn take_baseline(
        &self,
        baseline: &mut FileBaseline,
        memory: &Memory,
        path: &str,
        stated: &Stated,
    ) {
        let cites: Vec<&Citation> = memory
            .cites
            .iter()
            .filter(|cite| cite.file == path)
            .collect();
        let cited = cites.iter().filter(|cite| !cite.hash.is_empty());
        let kept = cited.clone().filter(|_| baseline.is_ignored);
        baseline
            .fingerprints
            .extend(kept.map(|cite| (cite.lines(), cite.hash.clone())));

        if baseline.is_ignored {
            // Which of a memory's words such a file holds would give its content away.
            return;
        }
        let on_disk = self
            .file(path)
            .ok()
            .filter(|file| file.hash == baseline.version);
        let is_large = |file: &ProjectFile| file.size > MAX_WHOLE_FILE_BYTES;
        if cites.is_empty() && on_disk.as_ref().is_some_and(is_large) {
            return;
        }
        let in_git = || {
            let git = self.history().filter(|_| !baseline.version.is_empty())?;
            let is_it = |bytes: &[u8]| hash_of(bytes.to_vec()) == baseline.version;
            let (_, bytes) = git.find_version(&git.commits(path), is_it)?;
            Some(Arc::new(Source::new(path, &bytes)))
        };
        let Some(source) = on_disk
            .and_then(|file| self.source(&file).ok())
            .or_else(in_git)
        else {
            baseline.terms = FileBaseline::of_cited_text(memory, path).terms;
            return;
        };
        let is_old = |cite: &&&Citation| {
            Fingerprint::parse(&cite.hash).is_some_and(|print| print.is_first_version)
        };
        for cite in cited.filter(is_old) {
            let print = source.find(cite).and_then(|span| source.fingerprint(span));
            baseline
                .fingerprints
                .extend(print.map(|print| (cite.lines(), print.to_string())));
        }
        let spans: Vec<Span> = cites.into_iter().map(Span::of).collect();
        baseline.terms = stated.terms_in(&source, &spans);
    }

    /// `then` is the id of the file's content when the memory was written, if it has changed since.
    fn mention_baseline(
        &self,
        path: &str,
        then: Option<&str>,
        is_ignored: bool,
        stated: &Stated,
    ) -> FileBaseline {
        let mut baseline = FileBaseline {
            is_mention: true,
            is_ignored,
            ..FileBaseline::default()
        };
        let is_large = |root: &Path| {
            let file = root.join(path).metadata();
            file.is_ok_and(|file| file.len() > MAX_WHOLE_FILE_BYTES as u64)
        };
        if is_ignored || self.root().is_ok_and(is_large) {
            return baseline;
        }
        if let Some(old) = then.and_then(|blob| self.history()?.blob(blob)) {
            baseline.terms = stated.terms_in(&Source::new(path, &old), &[]);
        } else if let Ok(file) = self.file(path)
            && let Ok(source) = self.source(&file)
        {
            baseline.terms = stated.terms_in(&source, &[]);
            baseline.version = file.stamp.unwrap_or_default();
        }
        baseline
    }
}

impl Derived {
    fn save(&self, tx: &Tx) -> Result<()> {
        let is_as_seen = |memory: &Memory| !memory.has_other_basis_than(&self.seen);
        let Some(mut memory) = tx.memory(self.seen.number)?.filter(is_as_seen) else {
            return Ok(());
        };
        if !self.withheld.is_empty() {
            let is_withheld = |cite: &Citation| self.withheld.contains(&cite.file);
            if memory
                .cites
                .iter()
                .any(|cite| is_withheld(cite) && cite.text.is_some())
            {
                tx.request_scrub()?;
            }
            self.withheld.iter().for_each(|path| memory.withhold(path));
            tx.save(&mut memory, Timestamp::now())?;
        }
        let mentions = self.mentions.iter();
        let mentions =
            mentions.map(|mention| (mention.path.as_str(), mention.is_found, mention.count));
        tx.set_mentions(memory.number, mentions)?;
        tx.set_baseline(memory.number, &self.baseline.to_json())
    }
}

fn known_until(memory: &Memory) -> Timestamp {
    memory.confirmed_at.plus_days(DAYS_TO_MERGE)
}
