//! `memory_search` and `search_unified`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FileAndTime;
use crate::app::summary::{Summary, fit_page, matching_data};
use crate::app::{Larder, Paging};
use crate::config::sources::SourceWeights;
use crate::error::{Error, Result};
use crate::model::{StoreKind, fields};
use crate::notes::SourceKind;
use crate::search::{Found, Origin, Search, SearchMode, SearchPage};
use crate::store::Filter;
use crate::text::{Matcher, Query, excerpt, excerpt_near, one_line, shorten};

const DEFAULT_LIMIT: usize = 10;
const EXCERPT_CHARS: usize = 240;
const ECHOED_QUERY_CHARS: usize = 500;

#[derive(Debug, Default, Deserialize, JsonSchema, clap::Args)]
pub struct SearchRequest {
    /// A question, keywords or code; "exact phrase" and prefix* work
    #[arg(skip)]
    pub query: String,
    /// Default 10
    #[arg(long, help = "How many hits to show [default: 10]")]
    pub limit: Option<i64>,
    #[arg(long, help = "How many hits to skip")]
    pub offset: Option<i64>,
    /// Only this scope and those under it
    #[arg(long, alias = "ns")]
    pub scope: Option<String>,
    /// Only memories with all of these
    #[serde(default)]
    #[arg(long, alias = "tag", value_delimiter = ',')]
    pub tags: Vec<String>,
    #[arg(long, help = "Only memories of this kind")]
    pub kind: Option<String>,
    #[serde(flatten)]
    #[command(flatten)]
    pub file_and_time: FileAndTime,
    #[arg(long, help = "Only this store")]
    pub store: Option<StoreKind>,
    /// Scan every field for the exact text
    #[serde(default)]
    #[arg(long)]
    pub literal: bool,
    #[serde(skip)]
    #[arg(long, help = "Show the parts of each score")]
    pub explain: bool,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct UnifiedRequest {
    /// A question, keywords or code; "exact phrase" and prefix* work
    pub query: String,
    /// Only hits with all of these
    #[serde(default)]
    pub tags: Vec<String>,
    /// Default 10
    pub limit: Option<i64>,
    pub offset: Option<i64>,
    /// Any of memory, bear, obsidian, heptabase, files, conversations, projects; default all set up
    #[serde(default)]
    pub sources: Vec<String>,
    /// Weight of memories; each weight is 1 by default, and 0 leaves a source out
    pub stm_weight: Option<f64>,
    #[serde(flatten)]
    pub source_weights: SourceWeights,
    #[serde(skip)]
    pub explain: bool,
}

#[derive(Debug, Serialize)]
pub struct Results {
    pub query: String,
    pub mode: SearchMode,
    pub has_more: bool,
    pub results: Vec<Summary>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The parsed query, with which a front marks the matches.
    #[serde(skip)]
    pub parsed: Query,
}

impl Larder {
    /// Searches the memories of both stores.
    pub fn search(&self, request: SearchRequest) -> Result<Results> {
        let search = Search {
            filter: self.checked_filter(
                &request.scope,
                &request.tags,
                &request.kind,
                &request.file_and_time,
            )?,
            store: request.store,
            literal: request.literal,
            scan_for_symbols: true,
            ..Search::new(
                &request.query,
                Paging::new(request.limit, request.offset, DEFAULT_LIMIT)?,
            )
        };
        Ok(self.results(self.find(&search, &|_| true)?, false, request.explain))
    }

    /// Searches memories and notes in one ranking.
    pub fn search_unified(&self, request: UnifiedRequest) -> Result<Results> {
        let named = request
            .sources
            .iter()
            .map(|name| source_named(name))
            .collect::<Result<Vec<_>>>()?;
        let weight = |name: &str, given: Option<f64>| match given.unwrap_or(1.0) {
            weight if !(0.0..=1e6).contains(&weight) => Err(Error::Invalid(format!(
                "the weight of {name} is {weight}. Give a number from 0 up"
            ))),
            weight => Ok(if named.is_empty() || named.contains(&name) {
                weight
            } else {
                0.0
            }),
        };
        let sources = SourceKind::all().map(|kind| {
            let given = request.source_weights.of(kind);
            Ok((kind, weight(kind.name(), given)?))
        });
        let search = Search {
            filter: Filter {
                tags: fields::tags(&request.tags)?,
                ..Filter::default()
            },
            scan_for_symbols: true,
            memory_weight: weight("memory", request.stm_weight)?,
            sources: sources.collect::<Result<_>>()?,
            ..Search::new(
                &request.query,
                Paging::new(request.limit, request.offset, DEFAULT_LIMIT)?,
            )
        };
        let mut page = self.find_across_sources(search)?;
        let set_up = self.sources().enabled();
        let off =
            SourceKind::all().filter(|kind| named.contains(&kind.name()) && !set_up.contains(kind));
        page.warnings
            .extend(off.map(|kind| kind.not_set_up().to_string()));
        Ok(self.results(page, true, request.explain))
    }

    pub fn has_note_sources(&self) -> bool {
        !self.sources().enabled().is_empty()
    }

    fn results(&self, page: SearchPage, across_sources: bool, explain: bool) -> Results {
        let SearchPage {
            query,
            mode,
            found,
            has_more,
            warnings,
            ..
        } = page;
        let matcher = Matcher::new(&query);
        let mut results: Vec<Summary> = found
            .iter()
            .map(|found| self.summarise_hit(found, &matcher, across_sources))
            .collect();
        let echoed = shorten(&query.text, ECHOED_QUERY_CHARS);
        let other_chars = serde_json::json!([echoed, warnings])
            .to_string()
            .chars()
            .count();
        fit_page(&mut results, &matcher, DEFAULT_LIMIT, other_chars);
        for (summary, found) in results.iter_mut().zip(found).filter(|_| explain) {
            summary.explain = Some(found.hit.parts);
        }
        Results {
            query: echoed,
            mode,
            has_more,
            results,
            warnings,
            parsed: query,
        }
    }

    fn summarise_hit(&self, found: &Found, matcher: &Matcher, across_sources: bool) -> Summary {
        let memory = &found.memory;
        let summary = match found.origin {
            Origin::Memories(store) => Summary {
                source: across_sources.then_some("memory"),
                url: across_sources.then(|| memory.promoted_to.values().next().cloned()),
                ..self.summarise_without_excerpt(store, memory)
            },
            Origin::Notes(source) => Summary {
                id: found.id(),
                source: Some(source.name()),
                title: memory.fields.shown_title(),
                tags: memory.fields.tags.clone(),
                updated_at: memory.updated_at,
                url: Some(found.document.as_ref().map(|note| note.url.clone())),
                details: found.document.as_ref().map(|note| note.details.clone()),
                ..Summary::default()
            },
        };
        let (fields, densest) = (&memory.fields, found.hit.densest.as_ref());
        let excerpt = match (found.passage(), matching_data(fields, matcher)) {
            (Some(passage), _) => excerpt(&format!("…{passage}"), matcher, EXCERPT_CHARS),
            (None, Some(data)) => excerpt(data, matcher, EXCERPT_CHARS),
            (None, None) => excerpt_near(&fields.content, densest, matcher, EXCERPT_CHARS),
        };
        Summary {
            score: Some((found.hit.score * 1e4).ceil() / 1e4),
            excerpt: one_line(&excerpt),
            ..summary
        }
    }
}

fn source_named(name: &str) -> Result<&'static str> {
    match name.trim().to_lowercase().as_str() {
        "memory" | "memories" | "stm" => Ok("memory"),
        other => SourceKind::named(other)
            .map(SourceKind::name)
            .ok_or_else(|| {
                let names: Vec<_> = SourceKind::all().map(SourceKind::name).collect();
                Error::Invalid(format!(
                    "{name:?} is not a source. Choose from memory, {}",
                    names.join(", ")
                ))
            }),
    }
}
