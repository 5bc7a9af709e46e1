//! Queries that only the viewer needs.

use rusqlite::params_from_iter;

use crate::error::Result;
use crate::model::Relation;
use crate::store::{Db, Filter};

impl Db {
    /// Returns the newest links with an end that passes `filter`.
    pub fn newest_relations(&self, filter: &Filter, limit: usize) -> Result<Vec<Relation>> {
        let (condition, values) = filter.to_sql();
        let sql = format!(
            "SELECT from_id, to_id, rel, created_at FROM relations WHERE EXISTS (
                 SELECT 1 FROM memories WHERE id IN (from_id, to_id) AND {condition})
             ORDER BY position DESC LIMIT {limit}"
        );
        self.rows(&sql, params_from_iter(values), |row| {
            Ok(Relation {
                from: row.get(0)?,
                to: row.get(1)?,
                rel: row.get(2)?,
                created_at: row.get(3)?,
            })
        })
    }

    /// Returns the importance that a memory last had below 1.
    pub fn importance_before_pinning(&self, number: i64) -> Result<Option<f64>> {
        let sql = "SELECT fields ->> 'importance' AS importance FROM revisions
                   WHERE number = ? AND importance < 1 ORDER BY revision DESC LIMIT 1";
        Ok(self.column(sql, [number])?.pop())
    }
}
