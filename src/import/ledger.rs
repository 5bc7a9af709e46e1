//! What a store remembers of earlier imports.

use rusqlite::params;

use crate::error::Result;
use crate::model::{Fields, Relation};
use crate::store::{Db, Tx};

/// What became of one record of another tool, and a digest of what it said then.
pub struct ImportedRecord {
    pub memory_id: String,
    pub fingerprint: String,
}

/// A database that `doctor` watches for changes.
pub struct ImportedSource {
    /// Absolute, or from the store's folder.
    pub path: String,
    pub fingerprint: String,
    pub problems: u32,
}

impl Db {
    pub fn imported_record(&self, origin: &str) -> Result<Option<ImportedRecord>> {
        let sql = "SELECT memory_id, fingerprint FROM imported_records WHERE origin = ?";
        let mut found = self.rows(sql, [origin], |row| {
            Ok(ImportedRecord {
                memory_id: row.get(0)?,
                fingerprint: row.get(1)?,
            })
        })?;
        Ok(found.pop())
    }

    pub fn imported_sources(&self) -> Result<Vec<ImportedSource>> {
        self.rows(
            "SELECT path, fingerprint, problems FROM imported_sources",
            [],
            |row| {
                Ok(ImportedSource {
                    path: row.get(0)?,
                    fingerprint: row.get(1)?,
                    problems: row.get(2)?,
                })
            },
        )
    }

    /// Returns the ids of the memories with this scope and content, the likeliest repeat first.
    pub(super) fn ids_saying(&self, fields: &Fields) -> Result<Vec<String>> {
        let sql = "SELECT id FROM memories WHERE content_hash = ? AND +scope = ?
                   ORDER BY key IS NOT NULL, deleted_at IS NOT NULL, number";
        self.column(sql, [&fields.content_hash(), &fields.scope])
    }

    pub fn has_relation(&self, relation: &Relation) -> Result<bool> {
        let sql = "SELECT position FROM relations WHERE from_id = ? AND to_id = ? AND rel = ?";
        let found = self.column::<i64>(sql, [&relation.from, &relation.to, &relation.rel])?;
        Ok(!found.is_empty())
    }
}

/// Saying again what the store already knows writes nothing.
impl Tx<'_> {
    pub fn note_imported_record(&self, origin: &str, record: &ImportedRecord) -> Result<()> {
        let sql = "INSERT INTO imported_records VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET memory_id = ?2, fingerprint = ?3
                   WHERE (memory_id, fingerprint) != (?2, ?3)";
        self.run(sql, [origin, &record.memory_id, &record.fingerprint])?;
        Ok(())
    }

    pub fn note_imported_source(&self, source: &ImportedSource) -> Result<()> {
        let sql = "INSERT INTO imported_sources VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET fingerprint = ?2, problems = ?3
                   WHERE (fingerprint, problems) != (?2, ?3)";
        self.run(
            sql,
            params![source.path, source.fingerprint, source.problems],
        )?;
        Ok(())
    }

    /// Makes new memories get numbers above `last`, unless they bring their own.
    pub fn reserve_numbers(&self, last: i64) -> Result<()> {
        self.run(
            "INSERT INTO sqlite_sequence SELECT 'memories', 0
             WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'memories')",
            [],
        )?;
        let sql = "UPDATE sqlite_sequence SET seq = ?1 WHERE name = 'memories' AND seq < ?1";
        self.run(sql, [last])?;
        Ok(())
    }
}
