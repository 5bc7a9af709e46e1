//! `get`, `get_relations`, `list`, `list_namespaces` and `search`.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use super::condition::Condition;
use super::entries::{ById, entry, read, store_with};
use super::order;
use crate::app::{Larder, Paging, search};
use crate::error::Result;
use crate::model::{Memory, Timestamp, fields};
use crate::store::{Db, Filter, ScopeCount};
use crate::text::Matcher;

const MAX_PAGE: usize = 100;
const EXCERPT_CHARS: usize = 160;

#[derive(Debug, Deserialize, JsonSchema)]
pub struct KbGet {
    pub id: i64,
    /// Also return the payload
    #[serde(default)]
    pub include_data: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct KbSearch {
    pub query: String,
    /// Only this namespace and those under it
    pub ns: Option<String>,
    /// Default 10, at most 100
    pub limit: Option<i64>,
    pub offset: Option<i64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct KbList {
    /// Only this namespace and those under it
    pub ns: Option<String>,
    /// Default 20, at most 100
    pub limit: Option<i64>,
    pub offset: Option<i64>,
}

pub struct KbEntry {
    pub memory: Memory,
    /// The related entries, newest link first.
    pub neighbours: Vec<Neighbour>,
}

pub struct Neighbour {
    pub rel: String,
    pub is_outgoing: bool,
    pub memory: Memory,
}

#[derive(Default)]
pub struct KbPage {
    pub memories: Vec<Memory>,
    pub offset: usize,
    pub total: u64,
}

pub struct Excerpt {
    pub text: String,
    /// The matching spans, in order of their starts. They may overlap.
    pub matches: Vec<Range<usize>>,
}

/// Returns an entry with its neighbours, and counts a use.
pub fn get(larder: &Larder, request: KbGet) -> Result<KbEntry> {
    let store = store_with(larder, request.id)?;
    let mut found = store.read(|db| {
        let memory = entry(db, request.id)?;
        Ok(KbEntry {
            neighbours: neighbours(db, &memory)?,
            memory,
        })
    })?;
    larder.count_read(&store, &mut found.memory, Timestamp::now());
    found.memory.fields.data.take_if(|_| !request.include_data);
    Ok(found)
}

/// Returns an entry's neighbours. An entry that does not exist has none.
pub fn relations(larder: &Larder, request: &ById) -> Result<Vec<Neighbour>> {
    read(larder, |db| {
        match db.memory(request.id)?.filter(Memory::is_current) {
            Some(memory) => neighbours(db, &memory),
            None => Ok(Vec::new()),
        }
    })
}

pub fn list(larder: &Larder, request: KbList) -> Result<KbPage> {
    let Paging { offset, limit } = paging(request.limit, request.offset, 20);
    let filter = filter(request.ns);
    read(larder, |db| {
        let numbers = order::page(db, &filter, limit, offset)?.into_iter();
        let memories = numbers.map(|number| entry(db, number).map(without_data));
        Ok(KbPage {
            memories: memories.collect::<Result<_>>()?,
            offset,
            total: db.count(&filter)?,
        })
    })
}

pub fn namespaces(larder: &Larder) -> Result<Vec<ScopeCount>> {
    let mut namespaces = read(larder, |db| db.scope_counts(&Filter::default()))?;
    namespaces.sort_by(|one, other| one.scope.cmp(&other.scope));
    Ok(namespaces)
}

pub fn search(larder: &Larder, request: KbSearch) -> Result<Vec<(Memory, Excerpt)>> {
    let kind = larder.stores().choose(None)?;
    let condition = Condition::parse(&request.query);
    let wanted = condition.as_ref().map_or(request.query, Condition::wanted);
    let search = search::Search {
        filter: filter(request.ns),
        store: Some(kind),
        by_meaning: condition.is_none(),
        scan_for_symbols: true,
        ..search::Search::new(&wanted, paging(request.limit, request.offset, 10))
    };
    let page = larder.find(&search, &|found| {
        condition
            .as_ref()
            .is_none_or(|condition| condition.holds_for(&found.memory.fields))
    })?;
    let matcher = Matcher::new(&page.query);
    let hits = page.found.into_iter().map(|found| {
        let text = larder
            .summarise(kind, &found.memory, &matcher, EXCERPT_CHARS)
            .excerpt;
        let matches = matcher
            .matches_in(&text)
            .into_iter()
            .map(|(span, _)| span)
            .collect();
        (without_data(found.memory), Excerpt { text, matches })
    });
    Ok(hits.collect())
}

/// Returns the related entries of this store. An id of the other would mean something else here.
fn neighbours(db: &Db, memory: &Memory) -> Result<Vec<Neighbour>> {
    let mut neighbours = Vec::new();
    for relation in db.relations(&memory.id)?.into_iter().rev() {
        let is_outgoing = relation.from == memory.id;
        let other = db.by_id(if is_outgoing {
            &relation.to
        } else {
            &relation.from
        })?;
        if let Some(other) = other.filter(Memory::is_current) {
            neighbours.push(Neighbour {
                rel: relation.rel,
                is_outgoing,
                memory: without_data(other),
            });
        }
    }
    Ok(neighbours)
}

fn without_data(mut memory: Memory) -> Memory {
    memory.fields.data = None;
    memory
}

/// Filters by the namespace as it was given: as in mcp-kb-sqlite, `shop/` matches nothing.
fn filter(ns: Option<String>) -> Filter {
    let scope = ns
        .filter(|ns| !ns.is_empty())
        .map(|ns| fields::composed(&ns));
    Filter {
        scope,
        ..Filter::default()
    }
}

/// Clamps the limit and the offset, since mcp-kb-sqlite accepts any number.
fn paging(limit: Option<i64>, offset: Option<i64>, default_limit: usize) -> Paging {
    let limit = limit.unwrap_or(default_limit as i64);
    Paging::clamped(limit, offset.unwrap_or(0), MAX_PAGE)
}
