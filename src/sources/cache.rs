//! One source's cache file: opening it, bringing it up to date, and clearing what has left it.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustc_hash::FxHashSet;

use crate::error::{Error, Result};
use crate::model::{Document, Timestamp, digest};
use crate::notes::SourceKind;
use crate::notes::source::{Entry, Source};
use crate::platform::{self, lock};
use crate::progress::{Progress, Unwatched};
use crate::store::{FORMAT_VERSION, Options, Purpose, Store, StoreWriter, Tx};
use crate::text::secrets::Redactor;
use crate::{files, text};

/// Raise this when the cache's own tables change, or a source makes other documents of its files.
const CACHE_VERSION: u32 = 5;
const STAMP_KEY: &str = "source_stamp";
const WARNINGS_KEY: &str = "source_warnings";
/// When the first note left that has not been scrubbed from the file yet.
const REMOVED_AT_KEY: &str = "removed_at";
/// How much changed text is held before it is written.
const MAX_HELD_BYTES: usize = 2 << 20;
/// This many changed notes leave the index in enough pieces to slow a search.
const MIN_CHANGES_TO_MERGE: usize = 1000;
/// A scrub rewrites the file. Up to this size that costs next to nothing, and is done at once.
const SMALL_CACHE_BYTES: u64 = 300 << 10;
/// A larger cache waits this long, and as long again for each 5 MB, so that one scrub serves
/// all the notes that leave meanwhile.
const SCRUB_DELAY_MILLIS: u64 = 5000;
/// Scrubbing a larger cache than this would keep a person waiting for a process to exit.
const MAX_PARTING_SCRUB_BYTES: u64 = 64 << 20;

pub struct Cache {
    pub kind: SourceKind,
    pub path: PathBuf,
    redactor: Redactor,
    store: Mutex<Option<StoreWriter>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scrub {
    IfDue,
    /// Nothing may be running when it falls due.
    BeforeExit,
}

/// Returns a cache's path. The versions are in it, so that two Larders can run side by side.
pub fn path(cache_dir: &Path, kind: SourceKind, identity: &str) -> PathBuf {
    let name = format!(
        "{kind}-{:.16}-v{FORMAT_VERSION}.{CACHE_VERSION}.db",
        digest(identity)
    );
    cache_dir.join("sources").join(name)
}

/// Deletes every cache of a kind, whichever project made it.
pub fn remove_all(cache_dir: &Path, kind: SourceKind) {
    let entries = cache_dir.join("sources").read_dir().into_iter().flatten();
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(&format!("{kind}-")) && name.ends_with(".db") {
            remove_database(&entry.path());
        }
    }
}

impl Cache {
    pub fn new(kind: SourceKind, path: PathBuf, redactor: Redactor) -> Self {
        Self {
            kind,
            path,
            redactor,
            store: Mutex::default(),
        }
    }

    /// Opens the cache, unless there is none yet.
    pub fn existing(&self) -> Option<StoreWriter> {
        self.path.exists().then(|| self.open().ok())?
    }

    /// Returns the source's warnings if the cache was made from the source as it is at `stamp`.
    pub fn if_current(&self, stamp: &Option<String>) -> Result<Option<Vec<String>>> {
        let Some(store) = self.existing().filter(|_| stamp.is_some()) else {
            return Ok(None);
        };
        store.read(|db| {
            let warnings: String = db.meta(WARNINGS_KEY)?.unwrap_or_default();
            let is_current = db.meta::<String>(STAMP_KEY)? == *stamp;
            Ok(is_current.then(|| warnings.lines().map(str::to_owned).collect()))
        })
    }

    /// Indexes what has changed, and returns the source's warnings. A damaged cache is made anew.
    pub fn refresh(&self, source: &dyn Source, progress: &dyn Progress) -> Result<Vec<String>> {
        let stamp = source.stamp()?;
        let warnings = match self.refresh_to(&stamp, source, progress) {
            Err(error) if error.is_about_opening() || error.is_corruption() => {
                self.discard();
                self.refresh_to(&stamp, source, progress)?
            }
            // The file is safe to delete, also while it is being filled.
            _ if !self.path.exists() => self.refresh_to(&stamp, source, progress)?,
            refreshed => refreshed?,
        };
        self.scrub(Scrub::IfDue)?;
        Ok(warnings)
    }

    /// Refreshes for a command, which leaves no server behind to scrub later.
    pub fn refresh_fully(
        &self,
        source: &dyn Source,
        progress: &dyn Progress,
    ) -> Result<Vec<String>> {
        let warnings = self.refresh(source, progress)?;
        self.scrub(Scrub::BeforeExit)?;
        Ok(warnings)
    }

    /// Rewrites the file if notes have left it, since their words linger in the index until then.
    pub fn scrub(&self, when: Scrub) -> Result<()> {
        let Some(store) = self.existing() else {
            return Ok(());
        };
        let removed_at = || store.read(|db| db.meta::<i64>(REMOVED_AT_KEY));
        let Some(since) = removed_at()?.filter(|since| *since > 0) else {
            return Ok(());
        };
        let size = store.read(|db| db.file_size())?;
        let waited = Timestamp::now().millis().abs_diff(since);
        let is_due = size <= SMALL_CACHE_BYTES
            || (when == Scrub::BeforeExit && size <= MAX_PARTING_SCRUB_BYTES)
            || waited >= SCRUB_DELAY_MILLIS * (1 + size / (5 << 20));
        if !is_due {
            return Ok(());
        }
        // Whoever holds the lock is refreshing, and scrubs afterwards.
        let busy = || Err(Error::Cancelled);
        let Ok(_lock_guard) = files::lock_polling(&self.lock_path(), busy) else {
            return Ok(());
        };
        if removed_at()? == Some(since) {
            store.forget_unused_words()?;
            if store.scrub(|| Ok(()))? {
                store.write(|tx| tx.set_meta(REMOVED_AT_KEY, 0))?;
            }
        }
        Ok(())
    }

    pub fn discard_if_damaged(&self) {
        let fault = || self.open().and_then(|store| store.index_fault());
        if self.path.exists() && !matches!(fault(), Ok(None)) {
            self.discard();
        }
    }

    fn discard(&self) {
        *lock(&self.store) = None;
        remove_database(&self.path);
    }

    fn lock_path(&self) -> PathBuf {
        files::with_suffix(&self.path, ".lock")
    }

    fn open(&self) -> Result<StoreWriter> {
        let mut open = lock(&self.store);
        if let Some(store) = open.as_ref().filter(|store| store.is_in_place()) {
            return Ok(store.clone());
        }
        *open = None;
        if !self.path.exists() {
            let folder = files::folder_of(&self.path);
            platform::create_private_dir(folder).map_err(Error::io("create", folder))?;
            self.remove_older_versions();
        }
        let options = Options {
            purpose: Purpose::Cache,
            fts: true,
        };
        Ok(open.insert(Store::open(&self.path, options)?).clone())
    }

    /// Nothing refreshes a cache of a lower version, so it would keep deleted notes for ever.
    fn remove_older_versions(&self) {
        let parts = |path: &Path| {
            let name = path.file_name()?.to_str()?.strip_suffix(".db")?;
            let (source, version) = name.rsplit_once("-v")?;
            let numbers = version.split('.').map(|number| number.parse().ok());
            Some((source.to_owned(), numbers.collect::<Option<Vec<u32>>>()?))
        };
        let entries = files::folder_of(&self.path)
            .read_dir()
            .into_iter()
            .flatten();
        for path in entries.flatten().map(|entry| entry.path()) {
            let both = parts(&path).zip(parts(&self.path));
            if both.is_some_and(|(other, own)| other.0 == own.0 && other.1 < own.1) {
                remove_database(&path);
            }
        }
    }

    fn refresh_to(
        &self,
        stamp: &Option<String>,
        source: &dyn Source,
        progress: &dyn Progress,
    ) -> Result<Vec<String>> {
        let store = self.open()?;
        if let Some(warnings) = self.if_current(stamp)? {
            return Ok(warnings);
        }
        // Other threads and processes wait here and then find the work done.
        let _lock_guard = files::lock(&self.lock_path())?;
        if let Some(warnings) = self.if_current(stamp)? {
            return Ok(warnings);
        }
        store.write(|tx| tx.set_meta(STAMP_KEY, ""))?;
        let warnings = self.index_changes(&store, source, progress)?;
        if let Some(stamp) = stamp {
            let lines: Vec<String> = warnings.iter().map(|line| text::one_line(line)).collect();
            store.write(|tx| {
                tx.set_meta(STAMP_KEY, stamp)?;
                tx.set_meta(WARNINGS_KEY, lines.join("\n"))
            })?;
        }
        Ok(warnings)
    }

    fn index_changes(
        &self,
        store: &StoreWriter,
        source: &dyn Source,
        progress: &dyn Progress,
    ) -> Result<Vec<String>> {
        let known = store.read(|db| db.fingerprints())?;
        let mut unseen: FxHashSet<&str> = known.keys().map(String::as_str).collect();
        let (mut held, mut held_bytes, mut changed) = (Vec::new(), 0, 0);
        let write = |held: &mut Vec<Entry>| store.in_batches(held.drain(..), &Unwatched, apply);
        let warnings = source.scan(&known, &mut |mut entry| {
            if let Entry::Changed(document) = &mut entry {
                redact(document, self.redactor);
            }
            let (id, bytes) = match &entry {
                Entry::Progress { done, total } => return progress.report(*done, Some(*total)),
                Entry::Unchanged(id) => {
                    unseen.remove(id.as_str());
                    return Ok(());
                }
                Entry::Changed(document) => {
                    changed += 1;
                    (&document.id, document.text.len())
                }
                Entry::Restarted(id) | Entry::Container { id, .. } => (id, 0),
            };
            unseen.remove(id.as_str());
            held_bytes += bytes + size_of::<Entry>();
            held.push(entry);
            if held_bytes > MAX_HELD_BYTES {
                held_bytes = 0;
                write(&mut held)?;
            }
            Ok(())
        })?;
        write(&mut held)?;
        // Only now that the listing is complete does absence mean that a note has left.
        let removed = unseen.len();
        store.in_batches(unseen, &Unwatched, remove)?;
        if changed >= MIN_CHANGES_TO_MERGE {
            store.merge_index();
        }
        tracing::info!("{}: indexed {changed} notes, removed {removed}", self.kind);
        Ok(warnings)
    }
}

/// Replaces the secrets in all that is shown of a document. The source's own copy stays as it is.
pub fn redact(document: &mut Document, redactor: Redactor) {
    let texts = [&mut document.title, &mut document.text].into_iter();
    let texts = texts
        .chain(&mut document.tags)
        .chain(&mut document.labels)
        .chain(&mut document.details.description);
    texts.for_each(|text| redactor.apply(text));
}

fn apply(tx: &Tx, entry: Entry) -> Result<()> {
    match entry {
        Entry::Changed(document) => tx.put_document(document),
        Entry::Restarted(id) => remove(tx, &id).and_then(|()| tx.put_container(&id, "")),
        Entry::Container { id, fingerprint } => tx.put_container(&id, &fingerprint),
        Entry::Unchanged(_) | Entry::Progress { .. } => Ok(()),
    }
}

fn remove(tx: &Tx, id: &str) -> Result<()> {
    if tx.remove_documents(id)? > 0 && tx.meta::<i64>(REMOVED_AT_KEY)?.unwrap_or(0) == 0 {
        tx.set_meta(REMOVED_AT_KEY, Timestamp::now().millis())?;
    }
    Ok(())
}

fn remove_database(path: &Path) {
    let _ = std::fs::remove_file(path);
    files::remove_logs(path);
}
