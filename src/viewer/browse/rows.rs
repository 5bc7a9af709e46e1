//! The rows of a list or a search, with the matches marked.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::marked::Marked;
use crate::app::list::Sort;
use crate::app::search::{Results, SearchRequest, UnifiedRequest};
use crate::app::summary::{Summary, matching_data};
use crate::app::{Larder, Paging};
use crate::error::Result;
use crate::model::{Memory, StoreKind, Timestamp, fields};
use crate::notes::SourceKind;
use crate::store::{Filter, Status};
use crate::text::{Matcher, Query, excerpt, fold, one_line};
use crate::viewer::markup::{self, Dialect, properties};
use crate::viewer::version;

const DEFAULT_LIMIT: usize = 20;
/// About what two lines of a row show.
const EXCERPT_CHARS: usize = 110;
/// Without a query, a row shows only the start of a text.
const OPENING_BYTES: usize = 2000;
/// A longer note is not parsed for a row.
const MAX_RENDERED_BYTES: usize = 256 << 10;

/// A search, or without a query a list.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct RowsRequest {
    query: String,
    scope: Option<String>,
    tag: Option<String>,
    sort: Sort,
    deleted: bool,
    /// Leave notes out of a search.
    memories: bool,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deleted_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    muted: bool,
}

#[derive(Debug, Serialize)]
struct Marks {
    title: Marked,
    excerpt: Marked,
}

fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(OPENING_BYTES)]
}

/// Returns what a row takes its excerpt from. Front matter is left out, unless only that matches.
fn shown_part<'a>(content: &'a str, matcher: &Matcher) -> &'a str {
    let body = properties::split(content).1;
    if matcher.query.is_empty() {
        opening(body)
    } else if body.len() < content.len() && matcher.matches_in(body).is_empty() {
        content
    } else {
        body
    }
}

/// Lists or searches as the tools do. It also searches the trash, ids and scopes' names.
pub fn rows(larder: &Larder, request: RowsRequest) -> Result<Rows> {
    let paging = Paging::new(request.limit, request.offset, DEFAULT_LIMIT)?;
    let filter = Filter {
        scope: fields::scope_filter(request.scope.as_deref())?,
        tags: fields::tags(request.tag.as_slice())?,
        ..Filter::with_status(if request.deleted {
            Status::Deleted
        } else {
            Status::NotDeleted
        })
    };
    let typed = request.query.trim();
    let (results, has_more) =
        if request.deleted && (!typed.is_empty() || request.sort == Sort::Recent) {
            trash_rows(larder, typed, &filter, paging)?
        } else if typed.is_empty() {
            let show = |store, memory| row(larder, store, &memory, &Query::default());
            larder.in_order(None, &filter, request.sort, paging, show)?
        } else {
            return search_rows(larder, &request, filter, paging);
        };
    Ok(Rows {
        results,
        has_more,
        warnings: larder.standing_warnings()?,
    })
}

/// Lists the deleted memories that hold every typed word, the last deleted first. The trash is
/// in no index.
fn trash_rows(
    larder: &Larder,
    typed: &str,
    filter: &Filter,
    paging: Paging,
) -> Result<(Vec<MarkedRow>, bool)> {
    let (query, folded) = (Query::parse(typed), fold(typed));
    let is_match = |Memory { id, fields, .. }: &Memory| {
        let optional = [&fields.title, &fields.key, &fields.data]
            .into_iter()
            .flatten();
        let parts = [id, &fields.scope, &fields.content]
            .into_iter()
            .chain(optional)
            .chain(&fields.tags);
        let text = parts.map(String::as_str).collect::<Vec<_>>().join("\n");
        let all = fold(&text);
        folded.split_whitespace().all(|word| all.contains(word))
            || (!query.is_empty() && query.is_wholly_in(&text))
    };
    let (stores, mut found) = (larder.stores().all()?, Vec::new());
    for (index, (_, store)) in stores.iter().enumerate() {
        store.read(|db| {
            db.each_memory(filter, |memory| {
                if typed.is_empty() || is_match(&memory) {
                    found.push(Reverse((memory.deleted_at, memory.number, index)));
                }
                Ok(())
            })
        })?;
    }
    found.sort();
    let (page, has_more) = paging.cut(found);
    let mut rows = Vec::new();
    for Reverse((_, number, index)) in page {
        let (kind, store) = &stores[index];
        let memory = store.read(|db| db.memory(number))?;
        rows.extend(memory.map(|memory| row(larder, *kind, &memory, &query)));
    }
    Ok((rows, has_more))
}

/// Gives the memory that the query names, then the hits, then the scopes that it names.
fn search_rows(
    larder: &Larder,
    request: &RowsRequest,
    filter: Filter,
    paging: Paging,
) -> Result<Rows> {
    let typed = request.query.trim();
    let (named, scopes) = (
        larder.locate(typed).ok(),
        scopes_called(larder, typed, &filter)?,
    );
    // With more than the hits in the list, a page's start is found only by counting from the top.
    let skipped = if named.is_none() && scopes.is_empty() {
        paging.offset
    } else {
        0
    };
    let paging = Paging {
        offset: paging.offset - skipped,
        ..paging
    };
    let Results {
        results,
        parsed,
        has_more,
        warnings,
        ..
    } = hits(
        larder,
        request,
        &filter,
        skipped,
        paging.offset.saturating_add(paging.limit),
    )?;
    let matcher = Matcher::new(&parsed);
    let summarise =
        |store, memory: &Memory| larder.summarise(store, memory, &matcher, EXCERPT_CHARS);
    let named = named.map(|found| summarise(found.kind, &found.memory));
    let mut all: Vec<Summary> = named.into_iter().chain(results).collect();
    if !has_more {
        let up_to_page = Paging {
            offset: 0,
            limit: paging.reach(),
        };
        for scope in scopes {
            let filter = Filter {
                scope: Some(scope),
                ..filter.clone()
            };
            let show = |store, memory| summarise(store, &memory);
            all.extend(
                larder
                    .in_order(None, &filter, Sort::Recent, up_to_page, show)?
                    .0,
            );
        }
    }
    let mut seen = HashSet::new();
    all.retain(|hit| seen.insert((hit.store.map(|store| store.to_string()), hit.id.clone())));
    let (page, is_cut) = paging.cut(all);
    let results = page
        .into_iter()
        .map(|hit| hit_row(larder, hit, &parsed))
        .collect();
    Ok(Rows {
        results,
        has_more: has_more || is_cut,
        warnings,
    })
}

fn hits(
    larder: &Larder,
    request: &RowsRequest,
    filter: &Filter,
    start: usize,
    count: usize,
) -> Result<Results> {
    let (query, scope, tags) = (
        request.query.clone(),
        filter.scope.clone(),
        filter.tags.clone(),
    );
    let (limit, offset) = (Some(count as i64), Some(start as i64));
    // Notes are in no scope.
    if request.memories || scope.is_some() {
        larder.search(SearchRequest {
            query,
            scope,
            tags,
            limit,
            offset,
            ..Default::default()
        })
    } else {
        larder.search_unified(UnifiedRequest {
            query,
            tags,
            limit,
            offset,
            ..Default::default()
        })
    }
}

/// Returns the scopes that have `name` as their whole path or as a run of its parts.
fn scopes_called(larder: &Larder, name: &str, filter: &Filter) -> Result<Vec<String>> {
    if name.contains(char::is_whitespace) {
        return Ok(Vec::new());
    }
    let wanted = format!("/{}/", fold(name.trim_matches('/')));
    let scopes = larder
        .scope_counts(filter)?
        .into_iter()
        .map(|count| count.scope);
    Ok(scopes
        .filter(|scope| format!("/{}/", fold(scope)).contains(&wanted))
        .collect())
}

fn row(larder: &Larder, store: StoreKind, memory: &Memory, query: &Query) -> MarkedRow {
    let (fields, matcher) = (&memory.fields, &Matcher::new(query));
    let content = shown_part(&fields.content, matcher);
    let text = matching_data(fields, matcher)
        .map_or_else(|| markup::to_plain(content, Dialect::Memory), str::to_owned);
    MarkedRow {
        marked: Marks::new(&markup::title(fields), &text, matcher),
        summary: Summary {
            id: version::page_id(larder, store, &memory.id),
            ..larder.summarise(store, memory, matcher, EXCERPT_CHARS)
        },
        version: Some(version::of(store, memory)),
        deleted_at: memory.deleted_at,
        muted: memory.muted,
    }
}

fn hit_row(larder: &Larder, summary: Summary, query: &Query) -> MarkedRow {
    let source = summary.source.filter(|source| *source != "memory");
    if source.is_none()
        && let Ok(found) = larder.locate_in(summary.store, &summary.id)
    {
        let row = row(larder, found.kind, &found.memory, query);
        let summary = Summary {
            id: row.summary.id,
            ..summary
        };
        return MarkedRow { summary, ..row };
    }
    let (title, text) = note_texts(larder, &summary);
    MarkedRow {
        marked: Marks::new(&title, &text, &Matcher::new(query)),
        summary,
        version: None,
        deleted_at: None,
        muted: false,
    }
}

/// Returns a note's title and text without markup. A hit's own title may have been cut to fit a
/// tool's reply, and its excerpt can start in the middle of code or a link.
fn note_texts(larder: &Larder, hit: &Summary) -> (String, String) {
    let cached = SourceKind::split_id(&hit.id).and_then(|(kind, id)| {
        let cache = larder.sources().cached(kind)?;
        let number = cache.read(|db| db.document_number(id)).ok()??;
        let fields = cache.read(|db| db.memory(number)).ok()??.fields;
        (fields.content.len() <= MAX_RENDERED_BYTES).then(|| (fields.shown_title(), fields.content))
    });
    let (title, text) = cached.unwrap_or_else(|| (hit.title.clone(), hit.excerpt.clone()));
    let text = match hit.source.map(Dialect::of_source) {
        // What is searched of a card is plain text already.
        Some(Dialect::Heptabase) | None => text,
        Some(dialect) => markup::to_plain(&text, dialect),
    };
    (markup::line_to_plain(&title, Dialect::Memory), text)
}

impl Marks {
    fn new(title: &str, text: &str, matcher: &Matcher) -> Self {
        let mark = |text: &str| {
            Marked::new(
                text,
                matcher.matches_in(text).into_iter().map(|(span, _)| span),
            )
        };
        // The page leaves out a first line that is the title, so that must not use up the room.
        let rest = text
            .strip_prefix(title)
            .filter(|rest| rest.starts_with('\n'));
        let shown = match rest {
            Some(rest) => format!(
                "{title} {}",
                excerpt(rest.trim_start(), matcher, EXCERPT_CHARS)
            ),
            None => excerpt(text, matcher, EXCERPT_CHARS),
        };
        Self {
            title: mark(title),
            excerpt: mark(&one_line(&shown)),
        }
    }
}
