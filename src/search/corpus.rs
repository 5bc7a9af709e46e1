//! The files that one search reads: the stores, and a cache for each source of notes.

use std::cell::OnceCell;
use std::sync::Arc;

use super::{Found, Origin, Search, Searcher, Target};
use crate::error::{Error, Result};
use crate::model::{Document, Timestamp};
use crate::rank::{Hit, tie_break};
use crate::store::{Filter, Lookup, NumberSet, Part, Postings, Reader, Store, Subset};

pub struct Corpus {
    pub origin: Origin,
    pub store: Arc<Store>,
    pub db: Reader,
    pub filter: Filter,
    allowed: OnceCell<Option<NumberSet>>,
    subset: OnceCell<Option<Subset>>,
    pub weight: f64,
    index_error: Option<String>,
    half_life_days: f64,
}

impl Corpus {
    /// Returns the memories that pass the filter, or `None` for all that are current. It takes time
    /// in proportion to them, which `subset` does not.
    pub fn allowed(&self) -> Result<Option<&NumberSet>> {
        once(&self.allowed, || self.db.allowed(&self.filter))
    }

    /// Returns the same memories as `allowed`, from the index.
    pub(super) fn subset(&self) -> Result<Option<&Subset>> {
        once(&self.subset, || self.db.subset(&self.filter))
    }

    /// Returns the newest `limit` matches that pass the filter.
    pub(super) fn postings(&self, lookup: Lookup, part: Part, limit: usize) -> Result<Postings> {
        self.db.postings(lookup, part, self.subset()?, limit)
    }

    /// Returns the factor that a memory's use and decay put on its score.
    pub(super) fn strength_factor(&self, number: i64) -> Result<f64> {
        const HOUR: i64 = 3_600_000;
        // Time moves by the hour, so that the pages of one search agree.
        let now = Timestamp::from_millis(Timestamp::now().millis() / HOUR * HOUR);
        let usage = match self.origin {
            Origin::Memories(_) => self.db.usage(number)?,
            Origin::Notes(_) => None,
        };
        Ok(usage.map_or(1.0, |usage| {
            tie_break(usage.strength(now, self.half_life_days))
        }))
    }

    pub(super) fn require_index(&self) -> Result<()> {
        self.index_error
            .clone()
            .map_or(Ok(()), |cause| Err(Error::Index(cause)))
    }
}

fn once<T>(
    cell: &OnceCell<Option<T>>,
    read: impl FnOnce() -> Result<Option<T>>,
) -> Result<Option<&T>> {
    if let Some(known) = cell.get() {
        return Ok(known.as_ref());
    }
    let value = read()?;
    Ok(cell.get_or_init(|| value).as_ref())
}

impl Searcher {
    pub(super) fn open(&self, target: Target, search: &Search) -> Result<Corpus> {
        let filter = match target.origin {
            Origin::Memories(_) => search.filter.clone(),
            // Notes have no scope or kind to filter by.
            Origin::Notes(_) => Filter {
                tags: search.filter.tags.clone(),
                ..Filter::default()
            },
        };
        let mut db = target.store.reader()?;
        let mut index_error = None;
        if self.uses_index && !search.literal && !db.index_is_current()? {
            drop(db);
            index_error = target
                .store
                .refresh_index()
                .err()
                .map(|error| error.to_string());
            db = target.store.reader()?;
        }
        Ok(Corpus {
            origin: target.origin,
            allowed: OnceCell::new(),
            subset: OnceCell::new(),
            store: target.store,
            db,
            filter,
            weight: target.weight,
            index_error,
            half_life_days: self.half_life_days,
        })
    }
}

/// Loads a hit's memory or note. A promoted note stands for its memory when that is among the hits too.
pub(super) fn load(corpora: &[Corpus], hit: &Hit, all: &[Hit]) -> Result<Option<Found>> {
    let corpus = &corpora[hit.corpus];
    let mut document = match corpus.origin {
        Origin::Notes(_) => corpus.db.document(hit.number)?,
        Origin::Memories(_) => None,
    };
    if let Some(document) = &mut document {
        link_to_import(document, corpora)?;
    }
    if let Some(id) = document.as_ref().and_then(|note| note.memory_id.as_deref()) {
        for (index, other) in corpora.iter().enumerate() {
            let is_hit = |number| {
                all.iter()
                    .any(|hit| (hit.corpus, hit.number) == (index, number))
            };
            if let Some(memory) = other.db.by_id(id)?.filter(|memory| is_hit(memory.number)) {
                return Ok(Some(Found {
                    origin: other.origin,
                    memory,
                    document: None,
                    // Its places are those of the note's text.
                    hit: Hit {
                        passage: None,
                        densest: None,
                        ..hit.clone()
                    },
                }));
            }
        }
    }
    let memory = corpus
        .db
        .memory(hit.number)?
        .filter(|memory| memory.is_current());
    Ok(memory.map(|memory| Found {
        origin: corpus.origin,
        memory,
        document,
        hit: hit.clone(),
    }))
}

/// Links a file to the memory that it was imported as, so that the two are one hit.
fn link_to_import(file: &mut Document, corpora: &[Corpus]) -> Result<()> {
    let Some(hash) = &file.content_hash else {
        return Ok(());
    };
    let (path, modified) = crate::notes::folder::file_of_url(&file.url);
    for corpus in corpora {
        if matches!(corpus.origin, Origin::Memories(_))
            && let Some(id) = corpus.db.imported_from(&path, hash, modified)?
        {
            file.memory_id = Some(id);
            break;
        }
    }
    Ok(())
}
