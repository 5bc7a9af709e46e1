//! One pipeline for every search: gather by words, fuse with meaning, weigh, and page.

mod by_meaning;
mod corpus;
mod near;
mod scan;
mod tools;
mod words;

use std::collections::HashSet;

pub use corpus::{Corpus, Origin};
use serde::Serialize;
pub use tools::{Results, SearchRequest, UnifiedRequest};

use super::{Larder, Paging};
use crate::error::{Error, Result};
use crate::model::{Document, Memory, StoreKind};
use crate::notes::SourceKind;
use crate::rank::{Hit, by_rank};
use crate::store::{Filter, Part};
use crate::text::Query;

const MAX_QUERY_CHARS: usize = 10_000;

/// What to search for, where, and which page of it.
pub struct Search<'a> {
    pub query: &'a str,
    pub paging: Paging,
    pub filter: Filter,
    pub store: Option<StoreKind>,
    /// A weight of 0 leaves the memories out.
    pub memory_weight: f64,
    /// The note sources to search, if they are set up, each with its weight.
    pub sources: Vec<(SourceKind, f64)>,
    pub literal: bool,
    /// Use the model, if there is one.
    pub by_meaning: bool,
    /// Leave out weak matches.
    pub strong_only: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SearchMode {
    Fts,
    Like,
    Hybrid,
}

/// A hit with its memory or note loaded.
pub struct Found {
    pub origin: Origin,
    /// The memory. A note fills in only its title, text, tags and time.
    pub memory: Memory,
    /// A note's id and link.
    pub document: Option<Document>,
    pub hit: Hit,
}

pub struct SearchPage {
    /// The parsed query, including the words that typos were taken for.
    pub query: Query,
    pub mode: SearchMode,
    pub found: Vec<Found>,
    pub has_more: bool,
    pub warnings: Vec<String>,
}

struct Ranking {
    query: Query,
    mode: SearchMode,
    hits: Vec<Hit>,
}

impl<'a> Search<'a> {
    /// Makes a search of the memories in both stores.
    pub fn new(query: &'a str, paging: Paging) -> Self {
        Self {
            query,
            paging,
            filter: Filter::default(),
            store: None,
            memory_weight: 1.0,
            sources: Vec::new(),
            literal: false,
            by_meaning: true,
            strong_only: false,
        }
    }

    pub fn with_notes(self) -> Self {
        Self {
            sources: SourceKind::all().map(|kind| (kind, 1.0)).collect(),
            ..self
        }
    }
}

impl Larder {
    /// Returns one page of the hits that `keep` accepts. `keep` may be asked about a hit more than once.
    pub fn find(&self, search: &Search, keep: &dyn Fn(&Found) -> bool) -> Result<SearchPage> {
        let length = search.query.chars().count();
        if length > MAX_QUERY_CHARS {
            return Err(Error::over_limit(
                "query",
                length,
                MAX_QUERY_CHARS,
                "characters",
            ));
        }
        let mut warnings = self.standing_warnings()?;
        let corpora = self.corpora(search, &mut warnings)?;
        let mut depth = search.paging.reach();
        loop {
            let mut warnings = warnings.clone();
            let Ranking { query, mode, hits } =
                self.rank(search, &corpora, depth, &mut warnings)?;
            let is_all = hits.len() < depth || search.strong_only;
            let (found, has_more) = take_page(search, &corpora, hits, keep)?;
            if has_more || is_all {
                return Ok(SearchPage {
                    query,
                    mode,
                    found,
                    has_more,
                    warnings,
                });
            }
            depth = depth.saturating_mul(4);
        }
    }

    /// Returns at least the best `depth` hits, in an order that does not depend on `depth`.
    fn rank(
        &self,
        search: &Search,
        corpora: &[Corpus],
        depth: usize,
        warnings: &mut Vec<String>,
    ) -> Result<Ranking> {
        let query = if search.literal {
            Query::literal(search.query)
        } else {
            Query::parse(search.query)
        };
        if self.settings.fts && !search.literal {
            match self.rank_by_index(search, corpora, query.clone(), depth, warnings) {
                Err(Error::Sqlite(error)) => warnings.push(index_warning(error)),
                Err(Error::Index(cause)) => warnings.push(index_warning(cause)),
                ranked => return ranked,
            }
        }
        let (mut hits, in_data) = scan::find(corpora, &query)?;
        weigh(corpora, &mut hits)?;
        append_below(&mut hits, in_data);
        Ok(Ranking {
            query,
            mode: SearchMode::Like,
            hits,
        })
    }

    fn rank_by_index(
        &self,
        search: &Search,
        corpora: &[Corpus],
        mut query: Query,
        depth: usize,
        warnings: &mut Vec<String>,
    ) -> Result<Ranking> {
        corpora.iter().try_for_each(Corpus::require_index)?;
        near::widen(corpora, &mut query)?;
        let (mut hits, rest) = words::find(corpora, &query, Part::Text, depth)?;
        let mut mode = SearchMode::Fts;
        if search.by_meaning && !query.needs_exact {
            let fused = by_meaning::fuse(self, &query, corpora, hits)?;
            hits = fused.hits;
            mode = if fused.used_model {
                SearchMode::Hybrid
            } else {
                SearchMode::Fts
            };
            warnings.extend(fused.warning);
        }
        weigh(corpora, &mut hits)?;
        append_below(&mut hits, rest);
        if hits.len() < depth {
            let (best, rest) = words::find(corpora, &query, Part::Data, depth + hits.len())?;
            append_below(&mut hits, [best, rest].concat());
        }
        Ok(Ranking { query, mode, hits })
    }
}

fn index_warning(cause: impl std::fmt::Display) -> String {
    format!(
        "the search index cannot be used ({cause}), so this was a slower, plainer search. \
         If it is damaged, `larder doctor --repair` rebuilds it"
    )
}

/// Applies each source's weight and each memory's strength, and sorts.
fn weigh(corpora: &[Corpus], hits: &mut [Hit]) -> Result<()> {
    for hit in hits.iter_mut() {
        let corpus = &corpora[hit.corpus];
        if hit.parts.strength == 0.0 {
            hit.parts.strength = corpus.strength_factor(hit.number)?;
        }
        hit.score *= hit.parts.strength * corpus.weight;
    }
    hits.sort_by(by_rank);
    Ok(())
}

/// Adds the hits that are not there yet, scaled so that scores keep falling.
fn append_below(hits: &mut Vec<Hit>, mut lesser: Vec<Hit>) {
    let known: HashSet<_> = hits.iter().map(|hit| (hit.corpus, hit.number)).collect();
    lesser.retain(|hit| !known.contains(&(hit.corpus, hit.number)));
    let mut ceiling = hits.last().map_or(f64::INFINITY, |last| last.score * 0.99);
    let scale = lesser
        .first()
        .map_or(1.0, |first| (ceiling / first.score).min(1.0));
    for mut hit in lesser {
        ceiling = ceiling.min(hit.score * scale);
        hit.score = ceiling;
        hit.parts.strength = 1.0;
        hits.push(hit);
    }
}

fn take_page(
    search: &Search,
    corpora: &[Corpus],
    hits: Vec<Hit>,
    keep: &dyn Fn(&Found) -> bool,
) -> Result<(Vec<Found>, bool)> {
    /// A strong hit is still left out when another has more of the query and is this much better.
    const OUTCLASSED: f64 = 3.0;
    let best = hits.iter().find(|hit| hit.is_strong);
    let is_outclassed = |hit: &Hit| {
        best.is_some_and(|best| {
            hit.parts.coverage < best.parts.coverage
                && hit.score * OUTCLASSED < best.score - best.parts.exact
        })
    };
    let is_wanted =
        |hit: &&Hit| !search.strong_only || hit.is_exact || (hit.is_strong && !is_outclassed(hit));
    let mut seen = HashSet::new();
    let (mut page, mut skipped) = (Vec::new(), 0);
    for hit in hits.iter().filter(is_wanted) {
        let Some(found) = corpus::load(corpora, hit, &hits)? else {
            continue;
        };
        // A memory and the notes made from it are one hit.
        let promoted_from = found
            .document
            .as_ref()
            .and_then(|note| note.memory_id.clone());
        if !keep(&found) || !seen.insert(promoted_from.unwrap_or_else(|| found.memory.id.clone())) {
            continue;
        }
        if skipped < search.paging.offset {
            skipped += 1;
        } else if page.len() < search.paging.limit {
            page.push(found);
        } else {
            return Ok((page, true));
        }
    }
    Ok((page, false))
}
