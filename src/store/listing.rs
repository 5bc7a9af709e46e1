//! Filters, lists and counts.

use std::ops::ControlFlow;

use rusqlite::params_from_iter;
use serde::Serialize;

use super::{Db, NumberSet};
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
    pub status: Status,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Stored,
    Importance,
    Recent,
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
    pub fn to_sql(&self) -> (String, Vec<&str>) {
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
                Status::Current | Status::NotDeleted => {
                    " AND number IN (SELECT number FROM tags WHERE tag = ?)"
                }
                Status::Deleted | Status::Any => {
                    " AND ? IN (SELECT value FROM json_each(memories.tags))"
                }
            };
            values.push(tag);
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
        let (condition, values) = filter.to_sql();
        let order = match order {
            Order::Stored => "number",
            Order::Importance => "importance DESC, updated_at DESC, number DESC",
            Order::Recent => "updated_at DESC, number DESC",
        };
        let limit = limit.min(i64::MAX as usize);
        let sql = format!(
            "SELECT importance, updated_at, number FROM memories WHERE {condition} ORDER BY {order} LIMIT {limit}"
        );
        self.rows(&sql, params_from_iter(values), |row| row.try_into())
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
        Ok(self
            .usages_where("number = ?", [number])?
            .pop()
            .map(|(_, usage)| usage))
    }

    pub fn usages(&self, filter: &Filter) -> Result<Vec<(i64, Usage)>> {
        let (condition, values) = filter.to_sql();
        self.usages_where(&condition, params_from_iter(values))
    }

    pub fn scope_counts(&self, filter: &Filter) -> Result<Vec<ScopeCount>> {
        let (condition, values) = filter.to_sql();
        let sql = format!(
            "SELECT scope, count(*), max(updated_at) FROM memories INDEXED BY memories_by_scope
             WHERE {condition} GROUP BY scope"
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

    pub fn tag_counts(&self) -> Result<Vec<TagCount>> {
        self.rows("SELECT tag, count(*) FROM tags GROUP BY tag", [], |row| {
            Ok(TagCount {
                tag: row.get(0)?,
                count: row.get::<_, i64>(1)? as u64,
            })
        })
    }

    fn usages_where(
        &self,
        condition: &str,
        params: impl rusqlite::Params,
    ) -> Result<Vec<(i64, Usage)>> {
        let sql = format!(
            "SELECT number, use_count, last_used_at, importance FROM memories WHERE {condition}"
        );
        self.rows(&sql, params, |row| {
            let usage = Usage {
                use_count: row.get(1)?,
                last_used_at: row.get(2)?,
                importance: row.get(3)?,
            };
            Ok((row.get(0)?, usage))
        })
    }
}
