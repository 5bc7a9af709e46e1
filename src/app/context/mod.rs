//! `memory_context`: the memories that bear on a task, as one block for a prompt.

pub mod block;
pub mod common_words;
pub mod entry;
mod frame;
pub mod opening;
pub mod outline;
pub mod silence;

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::search::{Found, Origin, Search, SearchPage};
use super::{Larder, Paging};
use crate::error::{Error, Result};
use crate::model::{Timestamp, fields};
use crate::rank::fusion::Closeness;
use crate::store::Filter;
use crate::text::{Query, non_blank};
use opening::Opening;
use silence::Weights;

const DEFAULT_LIMIT: usize = 8;
/// The default length of a block, in characters.
pub const DEFAULT_MAX_CHARS: usize = 4000;
/// How many of the best hits by words the rule of silence judges.
const JUDGED: usize = 6;
/// How many hits to read for it: those that a query names by their file come before these.
pub const CANDIDATES: usize = 2 * JUDGED;
/// The most entries that are shown unasked for one query.
pub const MAX_UNASKED: usize = 3;
/// An entry that is shown unasked has at least this share of the best one's aboutness.
const MIN_SHARE_OF_BEST: f64 = 0.6;
const MIN_SHARE_OF_BEST_WHEN_ASKED: f64 = 0.3;

#[derive(Debug, Default, Deserialize, JsonSchema, clap::Args)]
pub struct ContextRequest {
    /// The task at hand; omit it for pins, preferences and open tasks
    #[arg(skip)]
    pub query: Option<String>,
    /// Default 8 with a query
    #[arg(long, help = "How many entries at most [default: 8 with a query]")]
    pub limit: Option<i64>,
    #[arg(long, alias = "ns", help = "Only this namespace and those under it")]
    pub scope: Option<String>,
    /// Default 4000
    #[arg(
        long,
        alias = "max_chars",
        help = "How long the block may be [default: 4000]"
    )]
    pub max_chars: Option<i64>,
    /// Also search the sources of notes that are on
    #[serde(default)]
    #[arg(long, alias = "include_notes")]
    pub include_notes: bool,
}

/// A block of recalled memories.
#[derive(Debug, Default, Serialize)]
pub struct ContextBlock {
    pub context: String,
    pub count: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The full ids of the entries whose text is shown.
    #[serde(skip)]
    pub shown: Vec<String>,
    /// The full ids of the entries of which only the title is shown.
    #[serde(skip)]
    pub listed: Vec<String>,
}

impl ContextBlock {
    /// Adds a line of our own below the frame, which holds only what was recalled.
    pub fn append(&mut self, line: &str) {
        if !self.context.is_empty() {
            self.context += "\n\n";
        }
        self.context += line;
    }
}

impl Larder {
    /// Returns the memories that bear on the query, or the opening block when there is none.
    pub fn context(&self, request: ContextRequest) -> Result<ContextBlock> {
        let limit = Paging::new(request.limit, None, DEFAULT_LIMIT)?.limit;
        let max_chars = request
            .max_chars
            .map_or(Ok(DEFAULT_MAX_CHARS), usize::try_from);
        let max_chars = max_chars
            .map_err(|_| Error::Invalid("max_chars is negative. Give 0 or more".into()))?;
        let scope = fields::scope_filter(request.scope.as_deref())?;
        let Some(query) = non_blank(&request.query) else {
            return self.opening_block(&Opening {
                scope,
                limit: request.limit.map(|_| limit),
                max_chars,
                known: &HashSet::new(),
            });
        };
        // Twice the limit is read, because duplicates and weak hits are dropped.
        let paging = Paging {
            offset: 0,
            limit: CANDIDATES.max(limit * 2),
        };
        let mut search = Search::new(query, paging);
        search.filter = Filter {
            scope,
            ..Filter::default()
        };
        if request.include_notes {
            search = search.with_notes();
        }
        let page = self.candidates(&search)?;
        let chosen = best_when_asked(&page, limit);
        for found in &chosen {
            // This asks git about missing files, as a hook cannot, so that a rename gets no mark.
            self.stale_files(&found.memory);
        }
        let mut block = self.block_of(&chosen, &page.query, max_chars);
        for found in best_unasked(&page) {
            if block.shown.contains(&found.id()) {
                self.count_use_unless_stale(found)?;
            }
        }
        block.warnings = page.warnings;
        Ok(block)
    }

    /// Returns the hits that are current, with each text only once.
    pub fn candidates(&self, search: &Search) -> Result<SearchPage> {
        let is_current = |found: &Found| {
            let promoted_from = found
                .document
                .as_ref()
                .and_then(|note| note.memory_id.as_ref());
            !promoted_from.is_some_and(|id| matches!(self.retired_source(id), Ok(Some(_))))
        };
        let mut page = self.find(search, &is_current)?;
        drop_duplicates(&mut page.found);
        Ok(page)
    }

    /// Renders hits in their order, each cut to its matching part if it is long.
    pub fn block_of(&self, found: &[&Found], query: &Query, max_chars: usize) -> ContextBlock {
        let entries = found.iter().map(|found| self.entry(found, query));
        block::render(&entries.collect::<Vec<_>>(), query, max_chars)
    }

    fn count_use_unless_stale(&self, found: &Found) -> Result<()> {
        if let Origin::Memories(kind) = found.origin
            && self.staleness(&found.memory).is_empty()
            && let Some(store) = self.stores.existing(kind)?
        {
            self.count_read(&store, &mut found.memory.clone(), Timestamp::now());
        }
        Ok(())
    }
}

/// Returns the hits that the query names or that pass the rule of silence, best first.
pub fn best_unasked(page: &SearchPage) -> Vec<&Found> {
    let weights = Weights::of(page);
    let named = page.found.iter().filter(|found| is_named(found)).count();
    let mut judged = judged(page, &weights, named + JUDGED);
    // Any three of the many memories under `src/` would be idle.
    let is_in_folder = |found: &Found| is_only_in_named_folder(found, &page.query);
    let is_folder_wide = page
        .found
        .iter()
        .filter(|found| is_in_folder(found))
        .count()
        > MAX_UNASKED;
    let is_named = |found: &Found| is_named(found) && !(is_folder_wide && is_in_folder(found));
    if !page.query.intent.is_whole_query {
        judged.sort_by(|a, b| b.1.total_cmp(&a.1));
    }
    let min_aboutness = MIN_SHARE_OF_BEST * best_aboutness(&judged);
    judged.retain(|(found, aboutness)| {
        let is_about = weights.is_enough(*aboutness) || weights.is_in_title(found);
        is_named(found) || (is_about && *aboutness >= min_aboutness)
    });
    // The best by words keeps its place, however many memories are tied to a file in the query.
    if let Some(rest) = judged.get_mut(1..) {
        rest.sort_by_key(|(found, _)| !is_named(found));
    }
    judged.truncate(MAX_UNASKED);
    judged.sort_by_key(|(found, _)| !is_named(found));
    judged.into_iter().map(|(found, _)| found).collect()
}

/// Returns hits in the search's order, or none when no hit is about the query's subject.
fn best_when_asked(page: &SearchPage, limit: usize) -> Vec<&Found> {
    let weights = Weights::of(page);
    let mut judged = judged(page, &weights, usize::MAX);
    let best = best_aboutness(&judged);
    let is_on_subject = judged.iter().any(|(found, aboutness)| {
        // The model tells words that are shared by chance, but it does not know rare names.
        let is_by_chance = found.hit.closeness == Closeness::Far
            && weights.covered(found, &page.query) < weights.total();
        !is_by_chance && weights.is_enough_when_asked(found, &page.query, *aboutness)
    });
    judged.retain(|(found, aboutness)| {
        is_named(found)
            || found.hit.is_exact
            || found.hit.is_titled
            || found.hit.closeness == Closeness::Close
            || (is_on_subject && *aboutness >= MIN_SHARE_OF_BEST_WHEN_ASKED * best)
    });
    let best = judged.into_iter().take(limit);
    best.map(|(found, _)| found).collect()
}

fn judged<'a>(page: &'a SearchPage, weights: &Weights, limit: usize) -> Vec<(&'a Found, f64)> {
    let hits = page.found.iter().take(limit);
    hits.map(|found| (found, weights.aboutness(found, &page.query)))
        .collect()
}

fn best_aboutness(judged: &[(&Found, f64)]) -> f64 {
    let all = judged.iter().map(|(_, aboutness)| *aboutness);
    all.fold(0.0, f64::max)
}

/// Returns whether the query names the hit by its file, its time or its kind, which takes no words
/// in common.
fn is_named(found: &Found) -> bool {
    found.hit.is_tied || found.hit.is_asked_for
}

/// Returns whether the query names no tie of the hit, but only a folder that holds one.
fn is_only_in_named_folder(found: &Found, query: &Query) -> bool {
    let is_named = |tie: &String| {
        let name = tie.trim_end_matches('/').rsplit('/').next();
        let mut parts = query.paths.iter().flat_map(|path| path.split('/'));
        parts.any(|part| Some(part) == name)
    };
    found.hit.is_tied && !found.memory.files.keys().any(is_named)
}

fn drop_duplicates(found: &mut Vec<Found>) {
    let mut contents = HashSet::new();
    found.retain(|found| {
        let fields = &found.memory.fields;
        fields.content.is_empty() || contents.insert(fields.content_hash())
    });
}
