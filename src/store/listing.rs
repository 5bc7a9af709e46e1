//! Filters, lists and counts.

use std::ops::ControlFlow;

use rusqlite::params_from_iter;
use serde::Serialize;

use super::{Db, NumberSet, ties};
use crate::error::Result;
use crate::model::{Memory, Timestamp};
use crate::rank::Usage;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    /// Neither deleted nor superseded.
    #[default]
    Current,
    NotDeleted,
    Deleted,
    Any,
}

/// Which memories to take. The scope, tags and kind must already be in normal form.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub scope: Option<String>,
    /// A memory must have all of them.
    pub tags: Vec<String>,
    pub kind: Option<String>,
    /// A path in the project that a memory must be tied to, or to a folder above or a path in it.
    pub file: Option<String>,
    /// The first and the last time at which a memory may have been confirmed.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub status: Status,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Stored,
    Importance,
    Recent,
    /// Last confirmed first.
    Confirmed,
}

#[derive(Debug, Clone, Serialize)]
pub struct ScopeCount {
    pub scope: String,
    pub count: u64,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Serialize)]
pub struct TagCount {
    pub tag: String,
    pub count: u64,
}

impl Filter {
    pub fn with_status(status: Status) -> Self {
        Self {
            status,
            ..Self::default()
        }
    }

    /// Returns a condition on `memories`, and the values of its placeholders.
    pub fn to_sql(&self) -> (String, Vec<String>) {
        self.condition(false)
    }

    /// With `row_by_row`, tags are looked up for each memory, and not memories for each tag.
    fn condition(&self, row_by_row: bool) -> (String, Vec<String>) {
        let mut sql = String::from(match self.status {
            Status::Current => "deleted_at IS NULL AND superseded_by IS NULL",
            Status::NotDeleted => "deleted_at IS NULL",
            Status::Deleted => "deleted_at IS NOT NULL",
            Status::Any => "1",
        });
        let mut values = Vec::new();
        if let Some(scope) = &self.scope {
            // `0` is the character after `/`.
            sql += " AND scope >= ? AND scope < ? || '0' AND (scope = ? OR scope >= ? || '/')";
            values.extend([scope.as_str(); 4]);
        }
        if let Some(kind) = &self.kind {
            sql += " AND kind = ?";
            values.push(kind);
        }
        for tag in &self.tags {
            sql += match self.status {
                Status::Current | Status::NotDeleted if row_by_row => {
                    " AND EXISTS (SELECT 1 FROM tags WHERE tag = ? AND number = memories.number)"
                }
                Status::Current | Status::NotDeleted => {
                    " AND number IN (SELECT number FROM tags WHERE tag = ?)"
                }
                Status::Deleted | Status::Any => {
                    " AND ? IN (SELECT value FROM json_each(memories.tags))"
                }
            };
            values.push(tag);
        }
        let mut values: Vec<String> = values.into_iter().map(String::from).collect();
        if let Some(file) = &self.file {
            let (is_tied, paths) = ties::condition(file);
            sql += &format!(" AND {is_tied}");
            values.extend(paths);
        }
        for (bound, comparison) in [(self.since, ">="), (self.until, "<=")] {
            if let Some(time) = bound {
                sql += &format!(" AND confirmed_at {comparison} ?");
                values.push(time.millis().to_string());
            }
        }
        (sql, values)
    }
}

impl Db {
    /// Visits memories one at a time, in the order that they were stored.
    pub fn each_memory(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(Memory) -> Result<()>,
    ) -> Result<()> {
        self.walk(filter, Order::Stored, |memory| {
            visit(memory).map(ControlFlow::Continue)
        })
    }

    pub fn walk(
        &self,
        filter: &Filter,
        order: Order,
        mut visit: impl FnMut(Memory) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        // Only numbers are sorted, so that long texts never pass through the sorter.
        for number in self.numbers(filter, order, usize::MAX)? {
            let Some(memory) = self.memory(number)? else {
                continue;
            };
            if visit(memory)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    pub fn numbers(&self, filter: &Filter, order: Order, limit: usize) -> Result<Vec<i64>> {
        Ok(self
            .top(filter, order, limit)?
            .into_iter()
            .map(|(_, _, number)| number)
            .collect())
    }

    /// Returns the importance, time of change and number of the first memories in an order.
    pub fn top(
        &self,
        filter: &Filter,
        order: Order,
        limit: usize,
    ) -> Result<Vec<(f64, Timestamp, i64)>> {
        /// Sorting this many matches is quicker than looking for them in the order's index.
        const FEW: usize = 300;
        const WALKED_PER_WANTED: usize = 200;
        let (sorting, index) = match order {
            Order::Stored => ("number", None),
            Order::Importance => (
                "importance DESC, updated_at DESC, number DESC",
                Some("memories_by_importance"),
            ),
            Order::Recent => ("updated_at DESC, number DESC", Some("memories_by_time")),
            Order::Confirmed => ("confirmed_at DESC, number DESC", None),
        };
        let limit = limit.min(i32::MAX as usize);
        let select = |from: &str, (condition, values): (String, Vec<String>)| {
            let sql = format!(
                "SELECT importance, updated_at, number FROM {from}
                 WHERE {condition} ORDER BY {sorting} LIMIT {limit}"
            );
            self.rows(&sql, params_from_iter(values), |row| row.try_into())
        };
        // When a filter lets many through, the first of them are near the start of the order.
        let is_indexed = matches!(filter.status, Status::Current | Status::NotDeleted);
        if let Some(index) = index.filter(|_| is_indexed && limit < FEW)
            && *filter != Filter::with_status(filter.status)
            && self.has_at_least(filter, FEW)?
        {
            let start = format!(
                "(SELECT number, importance, updated_at, confirmed_at, deleted_at, superseded_by,
                     scope, kind FROM {} WHERE deleted_at IS NULL
                  ORDER BY {sorting} LIMIT {}) AS memories",
                self.memories_indexed_by(index),
                limit * WALKED_PER_WANTED
            );
            let first = select(&start, filter.condition(true))?;
            if first.len() == limit {
                return Ok(first);
            }
        }
        select("memories", filter.to_sql())
    }

    /// Tells whether one memory passes the filter.
    pub fn passes(&self, filter: &Filter, number: i64) -> Result<bool> {
        let (condition, mut values) = filter.condition(true);
        values.push(number.to_string());
        let sql = format!("SELECT 1 FROM memories WHERE {condition} AND number = ?");
        Ok(!self
            .column::<i64>(&sql, params_from_iter(values))?
            .is_empty())
    }

    /// Tells whether so many memories pass the filter. With tags, it counts the first tag alone.
    pub fn has_at_least(&self, filter: &Filter, count: usize) -> Result<bool> {
        let (from, values) = match filter.tags.first() {
            Some(tag) => ("tags WHERE tag = ?".into(), vec![tag.clone()]),
            None => {
                let (condition, values) = filter.to_sql();
                (format!("memories WHERE {condition}"), values)
            }
        };
        let sql = format!(
            "SELECT 1 FROM {from} LIMIT 1 OFFSET {}",
            count.saturating_sub(1)
        );
        Ok(!self
            .column::<i64>(&sql, params_from_iter(values))?
            .is_empty())
    }

    /// Returns the memories that are tied to a file whose path is `ending` or ends with it, each
    /// with whether it is the whole path.
    pub fn tied_by_name(&self, ending: &str) -> Result<Vec<(i64, bool)>> {
        let name = ending.rsplit('/').next().unwrap_or(ending);
        // The first expression is that of the index `ties_by_name`.
        let sql = "SELECT number, path = ?2 FROM ties
                   WHERE substr(path, length(rtrim(path, replace(path, '/', ''))) + 1) = ?1
                   AND substr('/' || path, -length(?2) - 1) = '/' || ?2";
        self.rows(sql, [name, ending], |row| row.try_into())
    }

    /// Returns the memories that are tied to a folder or to anything in it.
    pub fn tied_within(&self, folder: &str) -> Result<Vec<i64>> {
        let sql = "SELECT number FROM ties WHERE path >= ?1 || '/' AND path < ?1 || '0'";
        self.column(sql, [folder])
    }

    /// Returns the memories that a search may find, or `None` when that is all in the index.
    pub fn allowed(&self, filter: &Filter) -> Result<Option<NumberSet>> {
        if *filter == Filter::default() {
            return Ok(None);
        }
        let (condition, values) = filter.to_sql();
        let sql = format!("SELECT number FROM memories WHERE {condition}");
        Ok(Some(
            self.column(&sql, params_from_iter(values))?
                .into_iter()
                .collect(),
        ))
    }

    pub fn count(&self, filter: &Filter) -> Result<u64> {
        let (condition, values) = filter.to_sql();
        let sql = format!("SELECT count(*) FROM memories WHERE {condition}");
        Ok(self
            .column::<i64>(&sql, params_from_iter(values))?
            .pop()
            .unwrap_or(0) as u64)
    }

    pub fn usage(&self, number: i64) -> Result<Option<Usage>> {
        let sql = "SELECT use_count, last_used_at, importance
                   FROM main.memories INDEXED BY memories_with_usage WHERE number = ?";
        Ok(self.rows(sql, [number], read_usage)?.pop())
    }

    pub fn usages(&self, filter: &Filter) -> Result<Vec<(i64, Usage)>> {
        let (condition, values) = filter.to_sql();
        let sql = format!(
            "SELECT use_count, last_used_at, importance, number FROM memories WHERE {condition}"
        );
        let read = |row: &rusqlite::Row| Ok((row.get(3)?, read_usage(row)?));
        self.rows(&sql, params_from_iter(values), read)
    }

    pub fn scope_counts(&self, filter: &Filter) -> Result<Vec<ScopeCount>> {
        let (condition, values) = filter.to_sql();
        let sql = format!(
            "SELECT scope, count(*), max(updated_at) FROM {} WHERE {condition} GROUP BY scope",
            self.memories_indexed_by("memories_by_scope")
        );
        self.rows(&sql, params_from_iter(values), |row| {
            let count = row.get::<_, i64>(1)? as u64;
            Ok(ScopeCount {
                scope: row.get(0)?,
                count,
                updated_at: row.get(2)?,
            })
        })
    }

    pub fn tag_counts(&self, filter: &Filter) -> Result<Vec<TagCount>> {
        let (condition, values) = filter.to_sql();
        // The table of tags lists exactly the memories that are not deleted.
        let sql = if *filter == Filter::with_status(Status::NotDeleted) {
            "SELECT tag, count(*) FROM tags GROUP BY tag".into()
        } else {
            format!(
                "SELECT value, count(*)
                 FROM (SELECT tags FROM memories WHERE {condition}), json_each(tags) GROUP BY value"
            )
        };
        self.rows(&sql, params_from_iter(values), |row| {
            Ok(TagCount {
                tag: row.get(0)?,
                count: row.get::<_, i64>(1)? as u64,
            })
        })
    }
}

fn read_usage(row: &rusqlite::Row) -> rusqlite::Result<Usage> {
    Ok(Usage {
        use_count: row.get(0)?,
        last_used_at: row.get(1)?,
        importance: row.get(2)?,
    })
}
