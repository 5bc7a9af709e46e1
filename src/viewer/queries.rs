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

    /// Counts the tags of the memories that pass `filter`.
    pub fn tag_counts_of(&self, filter: &Filter) -> Result<Vec<(String, u32)>> {
        let (condition, values) = filter.to_sql();
        let sql = format!(
            "SELECT tag, count(*) FROM tags
             WHERE number IN (SELECT number FROM memories WHERE {condition}) GROUP BY tag"
        );
        self.rows(&sql, params_from_iter(values), |row| row.try_into())
    }

    /// Returns up to `limit` of the paths that memories are tied to.
    pub fn first_tied_paths(&self, limit: usize) -> Result<Vec<String>> {
        self.column(
            "SELECT DISTINCT path FROM ties ORDER BY path LIMIT ?",
            [limit as i64],
        )
    }

    /// Returns the memory's id, the target and the state of each promotion that is under way or failed.
    pub fn unfinished_promotions(&self) -> Result<Vec<(String, String, String)>> {
        let sql = "SELECT m.id, p.target, p.state FROM promotions p JOIN memories m ON m.number = p.memory
                   WHERE p.state IN ('pending', 'failed')";
        self.rows(sql, [], |row| row.try_into())
    }

    /// Returns the id and the title of every note in a cache of notes.
    pub fn note_titles(&self) -> Result<Vec<(String, String)>> {
        let sql =
            "SELECT d.id, coalesce(m.title, '') FROM documents d JOIN memories m USING (number)";
        self.rows(sql, [], |row| row.try_into())
    }

    /// Returns the title and searched text of a note in a cache, unless it has more than `max_bytes`.
    pub fn note_text(&self, id: &str, max_bytes: u32) -> Result<Option<(String, String)>> {
        let sql = "SELECT coalesce(m.title, ''), m.content FROM documents d JOIN memories m USING (number)
                   WHERE d.id = ? AND octet_length(m.content) <= ?";
        Ok(self.rows(sql, (id, max_bytes), |row| row.try_into())?.pop())
    }

    /// Returns the id of the memory that a note, in a cache of notes, was promoted from.
    pub fn memory_of_note(&self, id: &str) -> Result<Option<String>> {
        let sql = "SELECT memory_id FROM documents WHERE id = ? AND memory_id IS NOT NULL";
        Ok(self.column(sql, [id])?.pop())
    }

    /// Returns the id of the note, in a cache of notes, that was promoted from this memory.
    pub fn note_of(&self, memory_id: &str) -> Result<Option<String>> {
        let sql = "SELECT id FROM documents WHERE memory_id = ? ORDER BY id LIMIT 1";
        Ok(self.column(sql, [memory_id])?.pop())
    }
}
