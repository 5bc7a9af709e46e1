//! The review queue: what holds a secret, or is stale, near-duplicate, noisy, faded or ready for
//! promotion. It only reads.

mod candidacy;
mod entries;
mod noisy;
mod outdated;
mod pairs;

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

pub use candidacy::{NO_TARGET, PromotionRule};
use entries::{Duplicate, Faded, Noisy, Stale, WithReason};
pub use entries::{ReviewEntry, Suggestion};
pub use outdated::{OutdatedNote, Retired};
use pairs::{WordSet, close_pairs};
use serde::{Deserialize, Serialize};

use super::{Larder, Paging, similar};
use crate::error::Result;
use crate::model::{Memory, StoreKind, Timestamp, fields};
use crate::platform::lock;
use crate::staleness::Staleness;
use crate::store::{Filter, Reader};

/// A memory of usual importance that is never used gets here in 100 days.
pub const FADED_BELOW: f64 = 0.1;
const DEFAULT_LIMIT: usize = 20;

#[derive(Debug, Default, Deserialize, clap::Args)]
pub struct ReviewRequest {
    /// Only this scope and those under it
    #[arg(long, alias = "ns")]
    pub scope: Option<String>,
    /// Only this store
    #[arg(long)]
    pub store: Option<StoreKind>,
    /// How many of each kind to show [default: what fits a screen; 20 with --json]
    #[arg(long)]
    pub limit: Option<i64>,
    /// Flags that the suggested commands need to reach the same stores.
    #[serde(skip)]
    #[arg(skip)]
    pub store_flags: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Review {
    pub counts: ReviewCounts,
    /// How many of `counts.stale` are likely wrong. They come first.
    #[serde(skip_serializing_if = "is_zero")]
    pub likely_wrong: usize,
    pub secrets: Vec<WithReason>,
    pub stale: Vec<Stale>,
    pub duplicates: Vec<Duplicate>,
    pub noisy: Vec<Noisy>,
    pub faded: Vec<Faded>,
    pub promotable: Vec<WithReason>,
    pub outdated_notes: Vec<OutdatedNote>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The number of entries of each kind, before the limit is applied.
#[derive(Debug, Serialize)]
pub struct ReviewCounts {
    pub stale: usize,
    pub duplicates: usize,
    pub faded: usize,
    pub promotable: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub outdated_notes: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub noisy: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub secrets: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// The words of each content, by its hash. Splitting and stemming is most of a review's work, and
/// the viewer asks for one after every change.
#[derive(Default)]
pub struct KnownWords(Mutex<HashMap<u64, Arc<WordSet>>>);

impl KnownWords {
    fn of(&self, memory: &Memory) -> Arc<WordSet> {
        let mut known = lock(&self.0);
        let hash = known.hasher().hash_one(&memory.fields.content);
        let split = || Arc::new(WordSet::new(similar::stems_of(memory)));
        Arc::clone(known.entry(hash).or_insert_with(split))
    }
}

/// What is kept of each memory while all are read: enough to choose those to show.
struct Scanned {
    reader: usize,
    number: i64,
    id: String,
    updated_at: Timestamp,
    strength: f64,
    /// This is 0 unless the memory is stale.
    severity: f64,
    staleness: Staleness,
    /// The kinds of secret that it holds.
    secrets: Vec<&'static str>,
    is_faded: bool,
    is_promotable: bool,
    words: Arc<WordSet>,
}

impl Larder {
    /// Lists the memories that need a decision, with the commands that would settle each.
    pub fn review(&self, request: ReviewRequest, known: &KnownWords) -> Result<Review> {
        let limit = Paging::new(request.limit, None, DEFAULT_LIMIT)?.limit;
        let filter = Filter {
            scope: fields::scope_filter(request.scope.as_deref())?,
            ..Filter::default()
        };
        let stores = self.stores.selected(request.store)?.into_iter();
        let readers = stores
            .map(|(kind, store)| Ok((kind, store.reader()?)))
            .collect::<Result<Vec<_>>>()?;
        let rule = self.promotion_rule()?;
        let all = self.scan(&readers, &filter, known, &rule)?;

        // What is strongest misleads most when stale, and most deserves a note.
        let mut by_strength: Vec<&Scanned> = all
            .iter()
            .filter(|one| one.severity > 0.0 || one.is_faded || one.is_promotable)
            .collect();
        by_strength.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        let those =
            |test: fn(&Scanned) -> bool| by_strength.iter().copied().filter(move |one| test(one));
        let mut stale: Vec<&Scanned> = those(|one| one.severity > 0.0).collect();
        stale.sort_by(|a, b| b.severity.total_cmp(&a.severity));
        let (faded, promotable) = (
            those(|one| one.is_faded).rev(),
            those(|one| one.is_promotable),
        );
        let duplicates = duplicates(&readers, &all)?;
        let outdated = self.outdated_notes(&readers, &filter)?;
        let noise = self.noise(&readers, &filter)?;
        let with_secrets = all.iter().filter(|one| !one.secrets.is_empty());
        let counts = ReviewCounts {
            secrets: with_secrets.clone().count(),
            stale: stale.len(),
            duplicates: duplicates.len(),
            faded: faded.clone().count(),
            promotable: promotable.clone().count(),
            outdated_notes: outdated.len(),
            noisy: noise.len(),
        };
        let mut warnings = self.standing_warnings()?;
        if counts.promotable > 0 && !self.has_promotion_target() {
            warnings.push(NO_TARGET.into());
        }

        let load = |ones: &mut dyn Iterator<Item = &Scanned>, limit| {
            let mut memories = Vec::new();
            for one in ones.take(limit) {
                let (kind, db) = &readers[one.reader];
                if let Some(mut memory) = db.memory(one.number)? {
                    self.redact(&mut memory.fields);
                    memories.push((*kind, memory));
                }
            }
            Result::<_>::Ok(memories)
        };
        let describe = entries::Describer {
            larder: self,
            store_flags: &request.store_flags,
        };
        let paired = load(&mut duplicates.into_iter().flatten(), limit * 2)?;
        Ok(Review {
            secrets: load(&mut with_secrets.clone(), limit)?
                .iter()
                .zip(with_secrets)
                .map(|(found, one)| describe.with_secret(found, &one.secrets))
                .collect(),
            likely_wrong: stale
                .iter()
                .filter(|one| one.staleness.is_likely_wrong())
                .count(),
            stale: load(&mut stale.iter().copied(), limit)?
                .iter()
                .zip(&stale)
                .map(|(found, one)| describe.stale(found, &one.staleness))
                .collect(),
            duplicates: paired
                .as_chunks()
                .0
                .iter()
                .map(|[newer, older]| describe.duplicate(newer, older))
                .collect(),
            noisy: noise
                .into_iter()
                .take(limit)
                .map(|noise| describe.noisy(noise))
                .collect(),
            faded: load(&mut { faded }, limit)?
                .iter()
                .map(|found| describe.faded(found))
                .collect(),
            promotable: load(&mut { promotable }, limit)?
                .iter()
                .map(|found| describe.promotable(found, &rule))
                .collect(),
            outdated_notes: outdated
                .into_iter()
                .take(limit)
                .map(|note| describe.outdated(note))
                .collect(),
            warnings,
            counts,
        })
    }

    /// Reads every current memory, the least recently changed first.
    fn scan(
        &self,
        readers: &[(StoreKind, Reader)],
        filter: &Filter,
        known: &KnownWords,
        rule: &PromotionRule,
    ) -> Result<Vec<Scanned>> {
        let (mut all, now, tracer) = (Vec::new(), Timestamp::now(), self.tracer_for_all());
        for (reader, (_, db)) in readers.iter().enumerate() {
            db.each_memory(filter, |memory| {
                let staleness = tracer.check(&memory);
                let (strength, severity) = (self.strength(&memory, now), staleness.severity());
                all.push(Scanned {
                    reader,
                    number: memory.number,
                    updated_at: memory.updated_at,
                    strength,
                    severity,
                    staleness,
                    secrets: self
                        .find_secrets(&memory.fields)
                        .map_or_else(Vec::new, |found| found.kinds),
                    is_faded: strength < FADED_BELOW,
                    is_promotable: severity == 0.0
                        && memory.promoted_to.is_empty()
                        && rule.candidacy(&memory).is_some(),
                    words: known.of(&memory),
                    id: memory.id,
                });
                Ok(())
            })?;
        }
        all.sort_by_key(|one| one.updated_at);
        Ok(all)
    }
}

/// Returns the newer and the older of each close pair, unless a relation says that both are meant.
fn duplicates<'a>(
    readers: &[(StoreKind, Reader)],
    all: &'a [Scanned],
) -> Result<Vec<[&'a Scanned; 2]>> {
    let mut relations = Vec::new();
    for (_, db) in readers {
        relations.extend(db.related_pairs()?);
    }
    let ends = relations
        .iter()
        .map(|(from, to)| (from.as_str(), to.as_str()));
    let related: HashSet<_> = ends
        .flat_map(|(from, to)| [(from, to), (to, from)])
        .collect();
    let sets: Vec<&WordSet> = all.iter().map(|one| &*one.words).collect();
    let pairs = close_pairs(&sets, similar::CLOSE)
        .into_iter()
        .map(|pair| [&all[pair.later], &all[pair.earlier]]);
    Ok(pairs
        .filter(|[newer, older]| {
            newer.id != older.id && !related.contains(&(&*newer.id, &*older.id))
        })
        .collect())
}
