//! `memory_list`: memories in order, with no query.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::search::FileAndTime;
use super::summary::{Summary, fit_page};
use super::{Larder, Paging};
use crate::error::Result;
use crate::model::{Memory, StoreKind, Timestamp};
use crate::rank::Usage;
use crate::store::{Db, Filter, Order, Status};
use crate::text::{Matcher, Query};

const DEFAULT_LIMIT: usize = 20;
const EXCERPT_CHARS: usize = 120;

#[derive(Debug, Default, Deserialize, JsonSchema, clap::Args)]
pub struct ListRequest {
    /// Default 20
    #[arg(long, help = "How many to show [default: 20]")]
    pub limit: Option<i64>,
    #[arg(long, help = "How many to skip")]
    pub offset: Option<i64>,
    #[arg(long, alias = "ns", help = "Only this scope and those under it")]
    pub scope: Option<String>,
    #[serde(default)]
    #[arg(
        long,
        alias = "tag",
        value_delimiter = ',',
        help = "Only memories with all of these tags"
    )]
    pub tags: Vec<String>,
    #[arg(long, help = "Only memories of this kind")]
    pub kind: Option<String>,
    #[serde(flatten)]
    #[command(flatten)]
    pub file_and_time: FileAndTime,
    /// Only memories whose files changed, most doubtful first
    #[serde(default)]
    #[arg(long)]
    pub stale: bool,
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
        let filter = self.checked_filter(
            &request.scope,
            &request.tags,
            &request.kind,
            &request.file_and_time,
        )?;
        let filter = Filter {
            // Only a memory that is tied to something can be stale.
            file: filter.file.clone().or(request.stale.then(String::new)),
            status: if request.deleted {
                Status::Deleted
            } else if request.stale {
                Status::Current
            } else {
                Status::NotDeleted
            },
            ..filter
        };
        let (sort, now, no_query) = (
            request.sort.unwrap_or_default(),
            Timestamp::now(),
            Query::default(),
        );
        let sort_keys = |db: &Db| {
            if request.stale {
                self.stale_sort_keys(db, &filter, request.sort, now)
            } else {
                self.sort_keys(db, &filter, sort, paging.reach(), now)
            }
        };
        let no_matches = Matcher::new(&no_query);
        let show = |store, memory: Memory| Summary {
            strength: (sort == Sort::Strength).then(|| self.strength(&memory, now)),
            ..self.summarise(store, &memory, &no_matches, EXCERPT_CHARS)
        };
        let (mut results, has_more) = self.page_by(request.store, paging, sort_keys, show)?;
        let mut warnings = self.standing_warnings()?;
        if results.is_empty() {
            warnings.extend(self.unknown_scope_warning(&filter, request.store)?);
        }
        fit_page(
            &mut results,
            &no_matches,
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
        show: impl FnMut(StoreKind, Memory) -> T,
    ) -> Result<(Vec<T>, bool)> {
        let now = Timestamp::now();
        let sort_keys = |db: &Db| self.sort_keys(db, filter, sort, paging.reach(), now);
        self.page_by(only, paging, sort_keys, show)
    }

    fn page_by<T>(
        &self,
        only: Option<StoreKind>,
        paging: Paging,
        keys_in: impl Fn(&Db) -> Result<Vec<SortKey>>,
        mut show: impl FnMut(StoreKind, Memory) -> T,
    ) -> Result<(Vec<T>, bool)> {
        let (mut readers, mut sort_keys) = (Vec::new(), Vec::new());
        for (kind, store) in self.stores.selected(only)? {
            let db = store.reader()?;
            let index = readers.len();
            sort_keys.extend(keys_in(&db)?.into_iter().map(|key| (key, index)));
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

    /// Returns the keys of the stale memories, by their severity unless another order is asked for.
    fn stale_sort_keys(
        &self,
        db: &Db,
        filter: &Filter,
        sort: Option<Sort>,
        now: Timestamp,
    ) -> Result<Vec<SortKey>> {
        let (mut stale, tracer) = (Vec::new(), self.tracer_for_all());
        for (value, time, number) in
            self.sort_keys(db, filter, sort.unwrap_or_default(), usize::MAX, now)?
        {
            let memory = db.memory(number)?;
            let severity = memory.map_or(0.0, |memory| tracer.check(&memory).severity());
            if severity > 0.0 {
                stale.push((if sort.is_some() { value } else { severity }, time, number));
            }
        }
        Ok(stale)
    }

    fn sort_keys(
        &self,
        db: &Db,
        filter: &Filter,
        sort: Sort,
        reach: usize,
        now: Timestamp,
    ) -> Result<Vec<SortKey>> {
        match sort {
            Sort::Importance => db.top(filter, Order::Importance, reach),
            Sort::Recent => {
                let top = db.top(filter, Order::Recent, reach)?.into_iter();
                Ok(top
                    .map(|(_, updated_at, number)| (0.0, updated_at, number))
                    .collect())
            }
            Sort::Strength => {
                let half_life = self.settings.half_life_days;
                let key = |(number, usage): (i64, Usage)| {
                    (usage.strength(now, half_life), usage.last_used_at, number)
                };
                Ok(db.usages(filter)?.into_iter().map(key).collect())
            }
        }
    }
}
