//! `memory_context`: the best memories as one block for a prompt.

pub mod block;

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::list::Sort;
use super::search::{Found, Origin, Search};
use super::summary::matching_data;
use super::{Larder, Paging};
use crate::error::{Error, Result};
use crate::model::{Timestamp, fields, short_id};
use crate::store::Filter;
use crate::text::Query;
use block::Entry;

const DEFAULT_LIMIT: usize = 8;
const DEFAULT_MAX_CHARS: usize = 4000;
const COUNTED_AS_USED: usize = 3;

#[derive(Debug, Default, Deserialize, JsonSchema, clap::Args)]
pub struct ContextRequest {
    /// The task at hand; omit it for the pinned and strongest memories
    #[arg(skip)]
    pub query: Option<String>,
    /// Default 8
    #[arg(long, help = "How many entries at most [default: 8]")]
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
    /// Also search Bear, Obsidian and Heptabase
    #[serde(default)]
    #[arg(long, alias = "include_notes")]
    pub include_notes: bool,
}

/// How a hook's block differs from an agent's.
#[derive(Debug, Default)]
pub struct ContextOptions {
    pub counts_uses: bool,
    pub by_meaning: bool,
    /// The full ids of the memories to leave out.
    pub excluded: HashSet<String>,
}

#[derive(Debug, Serialize)]
pub struct ContextBlock {
    pub context: String,
    pub count: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The full ids of the entries.
    #[serde(skip)]
    pub ids: Vec<String>,
}

struct Gathered {
    found: Vec<Found>,
    query: Query,
    namespaces: Vec<String>,
    warnings: Vec<String>,
}

impl Larder {
    /// Returns the block that `memory_context` gives, and counts a use for its best entries.
    pub fn context(&self, request: ContextRequest) -> Result<ContextBlock> {
        self.context_block(
            request,
            &ContextOptions {
                counts_uses: true,
                by_meaning: true,
                ..ContextOptions::default()
            },
        )
    }

    /// Returns the memories that best match the query, or the strongest when there is none.
    pub fn context_block(
        &self,
        request: ContextRequest,
        options: &ContextOptions,
    ) -> Result<ContextBlock> {
        let limit = Paging::new(request.limit, None, DEFAULT_LIMIT)?.limit;
        let max_chars = request
            .max_chars
            .map_or(Ok(DEFAULT_MAX_CHARS), usize::try_from);
        let max_chars = max_chars
            .map_err(|_| Error::Invalid("max_chars is negative. Give 0 or more".into()))?;
        let filter = Filter {
            scope: fields::scope_filter(request.scope.as_deref())?,
            ..Filter::default()
        };
        // Twice the limit is read, because duplicates are dropped below.
        let paging = Paging {
            offset: 0,
            limit: limit * 2,
        };
        let query = request
            .query
            .as_deref()
            .filter(|query| !query.trim().is_empty());
        let Gathered {
            mut found,
            query: parsed,
            namespaces,
            warnings,
        } = match query {
            Some(query) => {
                let search = Search {
                    filter,
                    by_meaning: options.by_meaning,
                    strong_only: true,
                    ..Search::new(query, paging)
                };
                let search = if request.include_notes {
                    search.with_notes()
                } else {
                    search
                };
                let page = self.find(&search, &|_| true)?;
                Gathered {
                    found: page.found,
                    query: page.query,
                    namespaces: Vec::new(),
                    warnings: page.warnings,
                }
            }
            None => self.strongest(&filter, paging)?,
        };
        let mut contents = HashSet::new();
        found.retain(|found| {
            contents.insert(found.memory.fields.content_hash())
                || found.memory.fields.content.is_empty()
        });
        found.retain(|found| !options.excluded.contains(&found.id()));
        found.truncate(limit);

        let entries: Vec<Entry> = found
            .iter()
            .map(|found| self.entry(found, &parsed))
            .collect();
        let block = block::render(&entries, &parsed, &namespaces, max_chars);
        for &index in block
            .shown
            .iter()
            .take(COUNTED_AS_USED)
            .filter(|_| options.counts_uses && query.is_some())
        {
            if let Origin::Memories(kind) = found[index].origin
                && let Some(store) = self.stores.existing(kind)?
            {
                self.count_read(&store, &mut found[index].memory, Timestamp::now());
            }
        }
        let ids = block.shown.iter().map(|index| found[*index].id()).collect();
        Ok(ContextBlock {
            context: block.text,
            count: block.shown.len(),
            warnings,
            ids,
        })
    }

    fn strongest(&self, filter: &Filter, paging: Paging) -> Result<Gathered> {
        let as_found = |kind, memory| Found {
            origin: Origin::Memories(kind),
            memory,
            document: None,
            hit: Default::default(),
        };
        let (found, _) = self.in_order(None, filter, Sort::PinnedThenStrength, paging, as_found)?;
        let mut scopes = self.scope_counts(filter)?;
        scopes.sort_by_key(|scope| std::cmp::Reverse(scope.count));
        let namespaces = scopes
            .iter()
            .map(|scope| format!("{} ({})", scope.scope, scope.count))
            .collect();
        Ok(Gathered {
            found,
            query: Query::default(),
            namespaces,
            warnings: self.standing_warnings()?,
        })
    }

    fn entry(&self, found: &Found, query: &Query) -> Entry {
        let (memory, fields) = (&found.memory, &found.memory.fields);
        let (id, place) = match found.origin {
            Origin::Memories(_) => (short_id(&memory.id).to_owned(), fields.scope.clone()),
            Origin::Notes(source) => (found.id(), source.to_string()),
        };
        let mut labels = vec![place, memory.updated_at.date()];
        let is_global = found.origin == Origin::Memories(crate::model::StoreKind::Global);
        labels.extend(is_global.then(|| "global".into()));
        labels.extend((fields.importance >= 1.0).then(|| "pinned".into()));
        labels.extend(memory.shared.then(|| "shared".into()));
        let stale = self.stale_files(memory);
        labels.extend((!stale.is_empty()).then(|| format!("stale: {} changed", stale.join(", "))));
        labels.extend(matching_data(fields, query).map(|_| "matched in its data".into()));
        labels.extend(
            fields
                .title
                .clone()
                .filter(|title| !fields.content.trim_start().starts_with(title)),
        );
        Entry {
            id,
            labels,
            text: fields.content.clone(),
        }
    }
}
