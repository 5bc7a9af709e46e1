//! The index of other programs' notes: one disposable file a source, refreshed before each search.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::Larder;
use super::get::NoteView;
use crate::error::{Error, Result};
use crate::model::{Check, Document, digest};
use crate::notes::SourceKind;
use crate::notes::source::{Entry, Source};
use crate::platform::lock;
use crate::progress::Unwatched;
use crate::store::{FORMAT_VERSION, Options, Purpose, Store};
use crate::{files, platform};

const STAMP_KEY: &str = "source_stamp";
const WARNINGS_KEY: &str = "source_warnings";
/// How much changed text is held before it is written.
const MAX_HELD_BYTES: usize = 4 << 20;
/// This many changed notes leave the index in enough pieces to slow a search.
const MIN_CHANGES_TO_MERGE: usize = 1000;
/// Up to this many notes that left are erased word by word; more, and the word list is left.
const MAX_ERASED: usize = 200;

/// Each cache has a lock of its own, so that two searches do not both refresh it.
#[derive(Default)]
pub struct Caches(Mutex<HashMap<PathBuf, Slot>>);

type Slot = Arc<Mutex<Option<Arc<Store>>>>;

impl Larder {
    /// Returns a source, or `None` when it is not set up.
    fn source(&self, kind: SourceKind) -> Option<Box<dyn Source + '_>> {
        Some(match kind {
            SourceKind::Bear => Box::new(self.bear.source()?),
            SourceKind::Obsidian => Box::new(self.obsidian.source()?),
            SourceKind::Heptabase => Box::new(self.heptabase.source()?),
        })
    }

    /// Returns the sources that are set up.
    pub fn sources(&self) -> Vec<SourceKind> {
        SourceKind::all()
            .filter(|kind| self.source(*kind).is_some())
            .collect()
    }

    /// Returns the source's index, brought up to date. A failure adds a warning instead.
    pub fn note_cache(&self, kind: SourceKind, warnings: &mut Vec<String>) -> Option<Arc<Store>> {
        let source = &*self.source(kind)?;
        let path = self.cache_path(kind, source);
        let slot = Arc::clone(lock(&self.note_caches.0).entry(path.clone()).or_default());
        let mut slot = lock(&slot);
        let mut attempt = |is_second: bool| {
            let stamp = source.stamp()?;
            if is_second {
                *slot = None;
                discard(&path);
            }
            let cache = match slot.take().filter(|cache| cache.is_in_place()) {
                Some(cache) => cache,
                None => open_cache(&path)?,
            };
            *slot = Some(Arc::clone(&cache));
            Ok((refresh(&cache, source, stamp)?, cache))
        };
        let is_damage = |error: &Error| error.is_about_opening() || error.is_corruption();
        match attempt(false).or_else(|error| {
            if is_damage(&error) {
                attempt(true)
            } else {
                Err(error)
            }
        }) {
            Ok((more, cache)) => {
                warnings.extend(more);
                Some(cache)
            }
            Err(error) => {
                warnings.push(format!("{kind} could not be read: {error}"));
                None
            }
        }
    }

    /// Returns the source's index as the last search left it, without reading any note.
    pub fn note_cache_as_is(&self, kind: SourceKind) -> Option<Arc<Store>> {
        let path = self.cache_path(kind, &*self.source(kind)?);
        path.exists().then(|| open_cache(&path).ok())?
    }

    /// Returns the note behind an id such as `bear:…`, or `None` when the id is not of that form.
    pub fn note(&self, id: &str) -> Result<Option<NoteView>> {
        let Some((kind, own_id)) = SourceKind::split_id(id) else {
            return Ok(None);
        };
        let source = self.source(kind).ok_or_else(|| kind.not_set_up())?;
        let missing = || {
            Error::NotFound(format!(
                "note {id} not found. It may be deleted, trashed or locked: search again"
            ))
        };
        let Document {
            title,
            text,
            tags,
            url,
            updated_at,
            ..
        } = source.fetch(own_id)?.ok_or_else(missing)?;
        Ok(Some(NoteView {
            id: id.to_owned(),
            source: kind.name(),
            title,
            content: text,
            tags,
            url,
            updated_at,
        }))
    }

    /// Returns what `larder doctor` says about the sources.
    pub(super) fn source_checks(&self) -> Vec<Check> {
        [self.bear.checks(), self.obsidian.checks()]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Deletes each cache that cannot be used, so that the next search builds it again.
    pub fn discard_damaged_note_caches(&self) {
        let paths =
            SourceKind::all().filter_map(|kind| Some(self.cache_path(kind, &*self.source(kind)?)));
        for path in paths.filter(|path| path.exists()) {
            if !matches!(
                open_cache(&path).and_then(|cache| cache.index_fault()),
                Ok(None)
            ) {
                discard(&path);
            }
        }
    }

    /// The format version is in the name, so that two versions of Larder can run side by side.
    fn cache_path(&self, kind: SourceKind, source: &dyn Source) -> PathBuf {
        let name = format!(
            "{kind}-{}-v{FORMAT_VERSION}.db",
            &digest(source.identity())[..16]
        );
        self.settings.cache_dir.join("sources").join(name)
    }
}

fn open_cache(path: &Path) -> Result<Arc<Store>> {
    let folder = files::folder_of(path);
    platform::create_private_dir(folder).map_err(Error::io("create", folder))?;
    Store::open(
        path,
        Options {
            purpose: Purpose::Cache,
            fts: true,
        },
    )
}

fn discard(path: &Path) {
    let _ = std::fs::remove_file(path);
    files::remove_logs(path);
}

/// Indexes what changed. Returns the source's warnings, which hold for as long as its stamp does.
fn refresh(cache: &Arc<Store>, source: &dyn Source, stamp: Option<String>) -> Result<Vec<String>> {
    let recorded = || {
        cache.read(|db| {
            Ok((
                db.meta::<String>(STAMP_KEY)?,
                db.meta::<String>(WARNINGS_KEY)?,
            ))
        })
    };
    let if_current = |(recorded, warnings): (Option<String>, Option<String>)| {
        let warnings = || {
            warnings
                .unwrap_or_default()
                .lines()
                .map(str::to_owned)
                .collect()
        };
        (stamp.is_some() && stamp == recorded).then(warnings)
    };
    if let Some(warnings) = if_current(recorded()?) {
        return Ok(warnings);
    }
    // Other processes wait here and then find the work done.
    let _turn = files::lock(&files::with_suffix(cache.path(), ".lock"))?;
    if let Some(warnings) = if_current(recorded()?) {
        return Ok(warnings);
    }
    if stamp.is_some() {
        cache.write(|tx| tx.set_meta(STAMP_KEY, ""))?;
    }
    let warnings = index_changes(cache, source)?;
    if let Some(stamp) = stamp {
        let lines: Vec<String> = warnings
            .iter()
            .map(|warning| crate::text::one_line(warning))
            .collect();
        cache.write(|tx| {
            tx.set_meta(STAMP_KEY, stamp)
                .and_then(|()| tx.set_meta(WARNINGS_KEY, lines.join("\n")))
        })?;
    }
    Ok(warnings)
}

fn index_changes(cache: &Arc<Store>, source: &dyn Source) -> Result<Vec<String>> {
    let known = cache.read(|db| db.fingerprints())?;
    let mut unseen: rustc_hash::FxHashSet<&str> = known.keys().map(String::as_str).collect();
    let (mut held, mut held_bytes, mut changed) = (Vec::new(), 0, 0);
    let store = |held: &mut Vec<Document>| {
        cache.in_batches(held.drain(..), &Unwatched, |tx, document| {
            tx.put_document(document)
        })
    };
    let warnings = source.scan(&known, &mut |entry| {
        match entry {
            Entry::Unchanged(id) => drop(unseen.remove(id.as_str())),
            Entry::Changed(document) => {
                unseen.remove(document.id.as_str());
                held_bytes += document.text.len() + 200;
                changed += 1;
                held.push(document);
            }
        }
        if held_bytes > MAX_HELD_BYTES {
            held_bytes = 0;
            store(&mut held)?;
        }
        Ok(())
    })?;
    store(&mut held)?;
    // Only now that the listing is complete does absence mean that a note has left.
    let removed = unseen.len();
    cache.in_batches(unseen, &Unwatched, |tx, id| {
        if removed <= MAX_ERASED {
            tx.erase_document(id)
        } else {
            tx.remove_document(id)
        }
    })?;
    if removed > 0 {
        cache.scrub(|| Ok(()))?;
    } else if changed >= MIN_CHANGES_TO_MERGE {
        cache.merge_index();
    }
    tracing::info!(
        "{}: indexed {changed} notes, removed {removed}",
        cache.path().display()
    );
    Ok(warnings)
}
