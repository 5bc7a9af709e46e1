//! `memory_list`: memories in order, with no query.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::summary::{Summary, fit_page};
use super::{Larder, Paging};
use crate::error::Result;
use crate::model::{Memory, StoreKind, Timestamp, fields};
use crate::rank::Usage;
use crate::store::{Db, Filter, Order, Status};
use crate::text::Query;

const DEFAULT_LIMIT: usize = 20;
const EXCERPT_CHARS: usize = 120;

#[derive(Debug, Default, Deserialize, JsonSchema, clap::Args)]
pub struct ListRequest {
    /// Default 20
    #[arg(long, help = "How many to show [default: 20]")]
    pub limit: Option<i64>,
    #[arg(long, help = "How many to skip")]
    pub offset: Option<i64>,
    #[arg(long, alias = "ns", help = "Only this namespace and those under it")]
    pub scope: Option<String>,
    #[serde(default)]
    #[arg(
        long,
        alias = "tag",
        value_delimiter = ',',
        help = "Only memories with all of these tags"
    )]
    pub tags: Vec<String>,
    #[arg(long, help = "Only this store")]
    pub store: Option<StoreKind>,
    #[arg(long, help = "The order [default: importance]")]
    pub sort: Option<Sort>,
    /// List deleted memories instead
    #[serde(default)]
    #[arg(long)]
    pub deleted: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    #[default]
    Importance,
    Recent,
    Strength,
    /// The opening block uses this order.
    #[serde(skip)]
    #[value(skip)]
    PinnedThenStrength,
}

#[derive(Debug, Serialize)]
pub struct Listed {
    pub results: Vec<Summary>,
    pub has_more: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// A memory's position in a list. It sorts highest first: the order's own value, then the newer.
type SortKey = (f64, Timestamp, i64);

impl Larder {
    /// Lists the memories that pass the filters.
    pub fn list(&self, request: ListRequest) -> Result<Listed> {
        let paging = Paging::new(request.limit, request.offset, DEFAULT_LIMIT)?;
        let filter = Filter {
            scope: fields::scope_filter(request.scope.as_deref())?,
            tags: fields::tags(&request.tags)?,
            kind: None,
            status: if request.deleted {
                Status::Deleted
            } else {
                Status::NotDeleted
            },
        };
        let (sort, now, no_query) = (
            request.sort.unwrap_or_default(),
            Timestamp::now(),
            Query::default(),
        );
        let (mut results, has_more) =
            self.in_order(request.store, &filter, sort, paging, |store, memory| {
                Summary {
                    strength: (sort == Sort::Strength).then(|| self.strength(&memory, now)),
                    ..self.summarise(store, &memory, &no_query, EXCERPT_CHARS)
                }
            })?;
        let warnings = self.standing_warnings()?;
        fit_page(
            &mut results,
            &no_query,
            DEFAULT_LIMIT,
            warnings.concat().len(),
        );
        Ok(Listed {
            results,
            has_more,
            warnings,
        })
    }

    /// Returns one page across the stores, and whether more follow.
    pub fn in_order<T>(
        &self,
        only: Option<StoreKind>,
        filter: &Filter,
        sort: Sort,
        paging: Paging,
        mut show: impl FnMut(StoreKind, Memory) -> T,
    ) -> Result<(Vec<T>, bool)> {
        let (mut readers, mut sort_keys) = (Vec::new(), Vec::new());
        let now = Timestamp::now();
        for (kind, store) in self.stores.selected(only)? {
            let db = store.reader()?;
            let index = readers.len();
            sort_keys.extend(
                self.sort_keys(&db, filter, sort, paging.reach(), now)?
                    .into_iter()
                    .map(|key| (key, index)),
            );
            readers.push((kind, db));
        }
        sort_keys
            .sort_by(|(a, _), (b, _)| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)).then(b.2.cmp(&a.2)));
        let (page, has_more) = paging.cut(sort_keys);
        let mut shown = Vec::new();
        for ((_, _, number), index) in page {
            let (kind, db) = &readers[index];
            shown.extend(db.memory(number)?.map(|memory| show(*kind, memory)));
        }
        Ok((shown, has_more))
    }

    fn sort_keys(
        &self,
        db: &Db,
        filter: &Filter,
        sort: Sort,
        reach: usize,
        now: Timestamp,
    ) -> Result<Vec<SortKey>> {
        /// A pin adds more than any number of uses can give.
        const PINNED: f64 = 1e7;
        let strength = |usage: Usage| usage.strength(now, self.settings.half_life_days);
        let by_usage = |value: &dyn Fn(Usage) -> f64| {
            let usages = db.usages(filter)?.into_iter();
            Ok(usages
                .map(|(number, usage)| (value(usage), usage.last_used_at, number))
                .collect())
        };
        match sort {
            Sort::Importance => db.top(filter, Order::Importance, reach),
            Sort::Recent => {
                let top = db.top(filter, Order::Recent, reach)?.into_iter();
                Ok(top
                    .map(|(_, updated_at, number)| (0.0, updated_at, number))
                    .collect())
            }
            Sort::Strength => by_usage(&strength),
            Sort::PinnedThenStrength => {
                by_usage(&|usage| strength(usage) + if usage.is_pinned() { PINNED } else { 0.0 })
            }
        }
    }
}
