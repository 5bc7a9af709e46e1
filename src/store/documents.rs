//! A cache of another program's notes. Each is kept as a memory, so that one search serves both.

use std::collections::HashMap;

use rusqlite::params;

use super::{Db, Tx};
use crate::error::Result;
use crate::model::{Document, Fields, Memory, Timestamp, fields};

pub(super) const SCHEMA: &str = "
    CREATE TABLE documents (
        number      INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
        id          TEXT NOT NULL UNIQUE,
        fingerprint TEXT NOT NULL,
        url         TEXT NOT NULL,
        memory_id   TEXT
    );";

impl Db {
    pub fn fingerprints(&self) -> Result<HashMap<String, String>> {
        let rows = self.rows("SELECT id, fingerprint FROM documents", [], |row| {
            row.try_into()
        })?;
        Ok(rows.into_iter().collect())
    }

    /// Returns what the cache knows of a document beyond its text, which is left empty.
    pub fn document(&self, number: i64) -> Result<Option<Document>> {
        let sql = "SELECT id, url, memory_id FROM documents WHERE number = ?";
        let read = |row: &rusqlite::Row| {
            Ok(Document {
                id: row.get(0)?,
                url: row.get(1)?,
                memory_id: row.get(2)?,
                ..Document::default()
            })
        };
        Ok(self.rows(sql, [number], read)?.pop())
    }
}

impl Tx<'_> {
    pub fn put_document(&self, document: Document) -> Result<()> {
        self.remove_document(&document.id)?;
        let fields = Fields {
            title: Some(document.title),
            content: document.text,
            tags: with_parents(&document.tags),
            ..Fields::default()
        };
        let mut memory = Memory::new(fields, document.updated_at.unwrap_or_else(Timestamp::now));
        self.insert(&mut memory)?;
        let values = params![
            memory.number,
            document.id,
            document.fingerprint,
            document.url,
            document.memory_id
        ];
        self.run("INSERT INTO documents VALUES (?, ?, ?, ?, ?)", values)?;
        Ok(())
    }

    pub fn remove_document(&self, id: &str) -> Result<()> {
        let found =
            self.memories_where("number = (SELECT number FROM documents WHERE id = ?)", [id])?;
        found.iter().try_for_each(|memory| self.remove(memory))
    }

    /// Erases a note that was locked or deleted, whose text should not linger in the cache.
    pub fn erase_document(&self, id: &str) -> Result<()> {
        let found = self.column("SELECT number FROM documents WHERE id = ?", [id])?;
        found.into_iter().try_for_each(|number| self.erase(number))
    }
}

/// In note programs the tag `work` covers `work/plans`.
fn with_parents(tags: &[String]) -> Vec<String> {
    let mut all = Vec::new();
    for tag in tags.iter().map(|tag| fields::tag(tag)) {
        let parents = tag.match_indices('/').map(|(end, _)| &tag[..end]);
        for name in parents.chain([tag.as_str()]) {
            if !name.is_empty() && !all.iter().any(|known| known == name) {
                all.push(name.to_owned());
            }
        }
    }
    all
}
