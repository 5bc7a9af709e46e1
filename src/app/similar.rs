//! Finding the memories that a new one nearly repeats, at a cost that does not grow with the store.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::Larder;
use crate::error::Result;
use crate::model::{Memory, StoreKind};
use crate::store::{Db, Lookup, Part};
use crate::text::{distinct_stems, shorten};

const PROBES: usize = 6;
const NEWEST_PER_PROBE: usize = 24;
const COMPARED: usize = 6;
const NAMED: usize = 3;
/// Two memories are close when they have this share of their words in common.
pub const CLOSE: f64 = 0.6;
const CHARS_COMPARED: usize = 4000;

#[derive(Debug, Serialize)]
pub struct Similar {
    pub id: String,
    pub title: String,
    pub store: StoreKind,
}

impl Larder {
    /// Returns the current memories close to this one, closest first.
    pub fn similar_to(&self, memory: &Memory) -> Result<Vec<Similar>> {
        let stems = stems_of(memory);
        let mut close = Vec::new();
        for (kind, store) in self.stores.all()?.into_iter().filter(|_| self.settings.fts) {
            for other in store.read(|db| candidates(db, &stems, &memory.id))? {
                let others = stems_of(&other);
                let shared = 2.0 * stems.intersection(&others).count() as f64
                    / (stems.len() + others.len()) as f64;
                if shared >= CLOSE {
                    close.push((
                        shared,
                        Similar {
                            title: other.fields.shown_title(),
                            id: other.id,
                            store: kind,
                        },
                    ));
                }
            }
        }
        close.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(close
            .into_iter()
            .take(NAMED)
            .map(|(_, similar)| similar)
            .collect())
    }
}

pub fn stems_of(memory: &Memory) -> BTreeSet<String> {
    distinct_stems(&shorten(&memory.fields.content, CHARS_COMPARED))
}

/// Long words tend to be rare, and a rare word's few holders are all seen, however old.
fn candidates(db: &Db, stems: &BTreeSet<String>, own_id: &str) -> Result<Vec<Memory>> {
    if !db.index_is_current()? {
        return Ok(Vec::new());
    }
    let mut probes: Vec<String> = stems.iter().cloned().collect();
    probes.sort_by_key(|stem| std::cmp::Reverse(stem.len()));
    let mut votes = HashMap::<i64, usize>::new();
    for probe in probes.chunks(1).take(PROBES) {
        let postings = db.postings(Lookup::AllOf(probe), Part::Text, None, NEWEST_PER_PROBE)?;
        for number in postings.numbers() {
            *votes.entry(number).or_default() += if postings.is_cut { 1 } else { 2 };
        }
    }
    let mut ranked: Vec<_> = votes
        .into_iter()
        .map(|(number, votes)| (votes, number))
        .collect();
    ranked.sort_unstable_by(|a, b| b.cmp(a));
    let mut found = Vec::new();
    for (_, number) in ranked.into_iter().take(COMPARED) {
        found.extend(db.memory(number)?.filter(|memory| memory.id != own_id));
    }
    Ok(found)
}
