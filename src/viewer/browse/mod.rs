//! What only the viewer needs. Nothing here writes or counts a use.

mod changes;
mod detail;
mod graph;
mod marked;

pub use detail::{Detail, DetailRequest};
use marked::Marked;
use serde::{Deserialize, Serialize};

use crate::app::list::Sort;
use crate::app::search::{Results, SearchRequest, UnifiedRequest};
use crate::app::summary::Summary;
use crate::app::{Larder, Paging};
use crate::config::notes::Target;
use crate::error::Result;
use crate::model::fields;
use crate::store::{Filter, ScopeCount, Status, TagCount};
use crate::text::{Query, excerpt};

const DEFAULT_LIMIT: usize = 20;
/// About what two lines of a row show.
const EXCERPT_CHARS: usize = 110;
const MAX_TAGS: usize = 30;

#[derive(Debug, Serialize)]
pub struct Overview {
    project: String,
    read_only: bool,
    /// Where memories can be promoted to, the usual place first.
    targets: Vec<Target>,
    total: u64,
    deleted: u64,
    scopes: Vec<ScopeCount>,
    tags: Vec<TagCount>,
}

/// A search, or without a query a list.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct RowsRequest {
    query: String,
    scope: Option<String>,
    tag: Option<String>,
    sort: Sort,
    deleted: bool,
    limit: Option<i64>,
    offset: Option<i64>,
}

#[derive(Debug, Serialize)]
pub struct Rows {
    results: Vec<MarkedRow>,
    has_more: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
struct MarkedRow {
    #[serde(flatten)]
    summary: Summary,
    marked: Marks,
}

#[derive(Debug, Serialize)]
struct Marks {
    title: Marked,
    excerpt: Marked,
}

impl Larder {
    pub fn overview(&self) -> Result<Overview> {
        let notes = &self.settings.notes;
        let set_up = [
            (Target::Bear, notes.has_bear()),
            (Target::Obsidian, notes.has_obsidian()),
        ];
        let mut targets: Vec<_> = set_up
            .into_iter()
            .filter_map(|(target, on)| on.then_some(target))
            .collect();
        targets.sort_by_key(|target| *target != notes.usual_target());
        let scopes = self.scope_counts(&Filter::with_status(Status::NotDeleted))?;
        let mut deleted = 0;
        for (_, store) in self.stores.all()? {
            deleted += store.read(|db| db.count(&Filter::with_status(Status::Deleted)))?;
        }
        let project = self
            .settings
            .project
            .as_ref()
            .filter(|_| self.settings.project_store.is_some());
        let name = project.and_then(|project| project.main_root.file_name());
        Ok(Overview {
            project: name.map_or("global".into(), |name| name.to_string_lossy().into_owned()),
            read_only: self.settings.read_only,
            targets,
            total: scopes.iter().map(|scope| scope.count).sum(),
            deleted,
            scopes,
            tags: self.tag_counts()?.into_iter().take(MAX_TAGS).collect(),
        })
    }

    /// Lists or searches as the tools do, with the matches marked.
    pub fn rows(&self, request: RowsRequest) -> Result<Rows> {
        let RowsRequest {
            query,
            scope,
            tag,
            sort,
            deleted,
            limit,
            offset,
        } = request;
        let (scope, tags) = (
            fields::scope_filter(scope.as_deref())?,
            fields::tags(tag.as_slice())?,
        );
        if query.trim().is_empty() {
            let status = if deleted {
                Status::Deleted
            } else {
                Status::NotDeleted
            };
            let filter = Filter {
                scope,
                tags,
                status,
                ..Filter::default()
            };
            let (paging, query) = (Paging::new(limit, offset, DEFAULT_LIMIT)?, Query::default());
            let show = |store, memory| {
                MarkedRow::new(
                    self.summarise(store, &memory, &query, EXCERPT_CHARS),
                    &query,
                )
            };
            let (results, has_more) = self.in_order(None, &filter, sort, paging, show)?;
            return Ok(Rows {
                results,
                has_more,
                warnings: self.standing_warnings()?,
            });
        }
        // Notes are in no namespace.
        let Results {
            results,
            parsed,
            has_more,
            warnings,
            ..
        } = match scope {
            Some(_) => self.search(SearchRequest {
                query,
                scope,
                tags,
                limit,
                offset,
                ..Default::default()
            })?,
            None => self.search_unified(UnifiedRequest {
                query,
                tags,
                limit,
                offset,
                ..Default::default()
            })?,
        };
        let results = results
            .into_iter()
            .map(|hit| MarkedRow::new(hit, &parsed))
            .collect();
        Ok(Rows {
            results,
            has_more,
            warnings,
        })
    }
}

impl MarkedRow {
    fn new(summary: Summary, query: &Query) -> Self {
        let mark = |text: &str| {
            Marked::new(
                text,
                query.matches_in(text).into_iter().map(|(span, _)| span),
            )
        };
        let shown = excerpt(&summary.excerpt, query, EXCERPT_CHARS);
        let marked = Marks {
            title: mark(&summary.title),
            excerpt: mark(&shown),
        };
        Self { summary, marked }
    }
}
