//! One pipeline for every search: gather by words, fuse with meaning, weigh, and page.

mod by_meaning;
mod corpus;
mod exacts;
mod hints;
mod lists;
mod near;
mod page;
mod relevance;
mod scan;
mod words;

use std::collections::HashSet;
use std::sync::Arc;

use corpus::Corpus;
use hints::Hints;
use lists::TermLists;
pub use page::{Found, Origin, SearchMode, SearchPage};
pub use relevance::{CANDIDATES, Threshold};

use crate::config::{Project, Settings};
use crate::embed::Embeddings;
use crate::error::{Error, Result};
use crate::model::StoreKind;
use crate::notes::SourceKind;
use crate::paging::Paging;
use crate::rank::{Hit, by_rank};
use crate::store::{Filter, Part, Store};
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
    /// Take a word that matches nothing for a typo, or for a part of another.
    pub widen: bool,
    /// Read every memory for a query that is only symbols, which the index does not hold.
    pub scan_for_symbols: bool,
}

/// Ranks the memories and notes of the files that it is given.
pub struct Searcher {
    uses_index: bool,
    half_life_days: f64,
    /// The paths in a query are read from its working directory and its root.
    project: Option<Project>,
    embeddings: Arc<Embeddings>,
}

/// A store or a cache of notes to search, and the factor on its scores.
pub struct Target {
    pub origin: Origin,
    pub store: Arc<Store>,
    pub weight: f64,
}

/// How many texts were searched, and how many of them have each term.
struct TermCounts {
    documents: f64,
    document_frequencies: Vec<f64>,
}

struct Ranking {
    counts: TermCounts,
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
            widen: true,
            scan_for_symbols: false,
        }
    }

    /// Makes a search that nobody asked for, which loads no model and guesses at no typos.
    pub fn unasked(query: &'a str, limit: usize) -> Self {
        Self {
            by_meaning: false,
            widen: false,
            ..Self::new(query, Paging { offset: 0, limit })
        }
    }

    /// Searches the notes of the `files` source too.
    pub fn with_files(self) -> Self {
        Self {
            sources: vec![(SourceKind::Files, 1.0)],
            ..self
        }
    }

    pub fn with_notes(self) -> Self {
        Self {
            sources: SourceKind::all()
                .filter(|kind| kind.suits_context())
                .map(|kind| (kind, 1.0))
                .collect(),
            ..self
        }
    }
}

impl Searcher {
    pub fn new(settings: &Settings, embeddings: Arc<Embeddings>) -> Self {
        Self {
            uses_index: settings.fts,
            half_life_days: settings.half_life_days,
            project: settings.project.clone(),
            embeddings,
        }
    }

    /// Returns one page of the hits that `keep` accepts. `keep` may be asked about a hit more than once.
    pub fn find(
        &self,
        search: &Search,
        targets: Vec<Target>,
        keep: &dyn Fn(&Found) -> bool,
    ) -> Result<SearchPage> {
        let length = search.query.chars().count();
        if length > MAX_QUERY_CHARS {
            return Err(Error::over_limit(
                "query",
                length,
                MAX_QUERY_CHARS,
                "characters",
            ));
        }
        let open = |target| self.open(target, search);
        let corpora = targets.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        let mut depth = search.paging.reach();
        loop {
            let mut warnings = Vec::new();
            let Ranking {
                query,
                mode,
                hits,
                counts,
            } = self.rank(search, &corpora, depth, &mut warnings)?;
            let is_all = hits.len() < depth;
            let (found, has_more) = take_page(search, &corpora, hits, keep)?;
            if has_more || is_all {
                return Ok(SearchPage {
                    query,
                    mode,
                    found,
                    has_more,
                    warnings,
                    documents: counts.documents,
                    document_frequencies: counts.document_frequencies,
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
        let mut hints = Hints::gather(corpora, &query, self.project.as_ref())?;
        let mut by_index = None;
        if self.uses_index && !search.literal {
            match self.rank_by_index(search, corpora, query.clone(), &mut hints, depth, warnings) {
                Err(Error::Sqlite(error)) => warnings.push(index_warning(error)),
                Err(Error::Index(cause)) => warnings.push(index_warning(cause)),
                ranked => by_index = Some(ranked?),
            }
        }
        let mut ranking = by_index.map_or_else(|| rank_by_scan(corpora, query, &hints), Ok)?;
        let asked_for = hints::asked_for(corpora, &ranking.query, depth)?;
        if !asked_for.is_empty() {
            ranking.hits.retain(|hit| hit.is_titled);
            append_below(&mut ranking.hits, asked_for);
        }
        Ok(ranking)
    }

    fn rank_by_index(
        &self,
        search: &Search,
        corpora: &[Corpus],
        mut query: Query,
        hints: &mut Hints,
        depth: usize,
        warnings: &mut Vec<String>,
    ) -> Result<Ranking> {
        corpora.iter().try_for_each(Corpus::require_index)?;
        hints.add_titled(corpora, &query)?;
        let lists = near::read_widened(corpora, &mut query, search.widen)?;
        let by_words = words::find(search, corpora, &query, hints, lists, depth)?;
        let (mut hits, mut mode) = (by_words.best, SearchMode::Fts);
        // Fusing lists every memory that passes the filter, which a search by words never needs.
        if search.by_meaning && !query.needs_exact && self.embeddings.has_model() {
            let fused = by_meaning::fuse(&self.embeddings, &query, corpora, hits)?;
            hits = fused.hits;
            if fused.used_model {
                mode = SearchMode::Hybrid;
            }
            warnings.extend(fused.warning);
        }
        weigh(corpora, &query, hints, &mut hits)?;
        append_below(&mut hits, by_words.rest);
        let has_data = |corpus: &Corpus| corpus.db.indexes_data().unwrap_or(true);
        if hits.len() < depth && corpora.iter().any(has_data) {
            let lists = TermLists::read(corpora, &query, Part::Data)?;
            let (no_hints, depth) = (Hints::default(), depth + hits.len());
            let in_data = words::find(search, corpora, &query, &no_hints, lists, depth)?;
            append_below(&mut hits, in_data.rest);
        }
        Ok(Ranking {
            counts: by_words.counts,
            query,
            mode,
            hits,
        })
    }
}

fn rank_by_scan(corpora: &[Corpus], query: Query, hints: &Hints) -> Result<Ranking> {
    let (mut hits, in_data, counts) = scan::find(corpora, &query)?;
    let known: HashSet<_> = hits.iter().map(|hit| (hit.corpus, hit.number)).collect();
    let tied = hints.certain_hits().filter(|key| !known.contains(key));
    hits.extend(tied.map(|(corpus, number)| Hit {
        corpus,
        number,
        ..Hit::default()
    }));
    weigh(corpora, &query, hints, &mut hits)?;
    append_below(&mut hits, in_data);
    Ok(Ranking {
        counts,
        query,
        mode: SearchMode::Like,
        hits,
    })
}

fn index_warning(cause: impl std::fmt::Display) -> String {
    format!(
        "the search index cannot be used ({cause}), so this was a slower, plainer search. \
         If it is damaged, `larder doctor --repair` rebuilds it"
    )
}

/// Applies the hints, each source's weight and each memory's strength, and sorts.
fn weigh(corpora: &[Corpus], query: &Query, hints: &Hints, hits: &mut [Hit]) -> Result<()> {
    for hit in hits.iter_mut() {
        let corpus = &corpora[hit.corpus];
        if hit.parts.strength == 0.0 {
            hit.parts.strength = corpus.strength_factor(hit.number)?;
        }
        hints.apply(hit);
        hit.score *= hit.parts.strength * corpus.weight;
    }
    hits.sort_by(by_rank);
    promote_best_coverage(query, hits);
    // A hit that goes first by rule shows a score to match.
    let mut floor = 0.0;
    for hit in hits.iter_mut().rev() {
        floor = hit.score.max(floor);
        hit.score = floor;
    }
    Ok(())
}

/// Makes sure that the first page has a memory with most of the query's words, if there is one.
/// By score alone, any number of memories with one rarer word would bury it.
fn promote_best_coverage(query: &Query, hits: &mut [Hit]) {
    const PLACE: usize = 7;
    let majority = words::majority(query);
    let has_most = |hit: &Hit| {
        let terms = query.terms.iter().enumerate();
        let had = terms.filter(|(index, term)| term.is_typed && hit.matches.has(*index));
        had.count() >= majority
    };
    if let Some(best_covered) = hits.iter().position(has_most) {
        let outranking = hits.partition_point(|hit| hit.tier() > hits[best_covered].tier());
        let place = PLACE.max(outranking).min(best_covered);
        hits[place..=best_covered].rotate_right(1);
    }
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
    let mut seen = HashSet::new();
    let (mut page, mut skipped) = (Vec::new(), 0);
    for hit in &hits {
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
