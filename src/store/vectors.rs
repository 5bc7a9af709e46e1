//! The vectors of a file's memories. They are derived data: the tables are made on first use,
//! outside the migrations, and may be dropped at any time.

use rusqlite::params;

use super::values::Json;
use super::{Db, Filter, NumberSet, Tx};
use crate::error::Result;
use crate::model::{Fields, Timestamp};

/// Rows name their model, so that two servers with different models do not undo each other's
/// work in the global store. A position is never reused: readers load only what is past theirs.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS vector_models (
        model      TEXT PRIMARY KEY,
        baseline   BLOB NOT NULL,
        worker     INTEGER NOT NULL,
        busy_until INTEGER NOT NULL
    );
    CREATE TABLE IF NOT EXISTS vectors (
        position     INTEGER PRIMARY KEY AUTOINCREMENT,
        number       INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
        model        TEXT NOT NULL,
        content_hash TEXT NOT NULL,
        title        TEXT,
        passages     BLOB NOT NULL,
        UNIQUE (number, model)
    );";

/// What is embedded beside the content, from a row of `memories`. `vectors.title` holds it.
const LABELS: &str = "iif(triggers IS NULL, memories.title, concat(memories.title, triggers))";

/// Returns a condition on `memories`: it has vectors of its present text, by model `?1`.
fn is_embedded() -> String {
    format!(
        "EXISTS (SELECT 1 FROM vectors v WHERE v.number = memories.number AND v.model = ?1
                 AND v.content_hash = memories.content_hash AND v.title IS {LABELS})"
    )
}

/// A memory's text as it was when it was read for embedding.
pub struct Text {
    pub number: i64,
    /// It has only the title, the content and the triggers.
    pub fields: Fields,
    content_hash: String,
    labels: Option<String>,
}

impl Db {
    fn has_vector_tables(&self) -> Result<bool> {
        let sql = "SELECT count(*) FROM sqlite_schema WHERE name IN ('vectors', 'vector_models')";
        Ok(self.column::<i64>(sql, [])? == [2])
    }

    /// Returns the model's baseline, or `None` when it has never been used on this file.
    pub fn vector_baseline(&self, model: &str) -> Result<Option<Vec<u8>>> {
        if !self.has_vector_tables()? {
            return Ok(None);
        }
        Ok(self
            .column(
                "SELECT baseline FROM vector_models WHERE model = ?",
                [model],
            )?
            .pop())
    }

    /// Says whether another process is at work on the same backlog.
    pub fn is_being_embedded(&self, model: &str, now: Timestamp) -> Result<bool> {
        // A claim far in the future is from a clock that has been set back since.
        let sql = "SELECT 1 FROM vector_models
                   WHERE model = ? AND worker != ? AND busy_until - ? BETWEEN 1 AND 60000";
        Ok(self.has_vector_tables()?
            && !self
                .column::<i64>(sql, params![model, std::process::id(), now])?
                .is_empty())
    }

    /// Lists the number and size in bytes of each searchable memory that lacks vectors, oldest first.
    pub fn unembedded(&self, model: &str) -> Result<Vec<(i64, u32)>> {
        let is_embedded = if self.has_vector_tables()? {
            is_embedded()
        } else {
            "?1 IS NULL".into()
        };
        let (is_searchable, _) = Filter::default().to_sql();
        let sql = format!(
            "SELECT number, octet_length(content) FROM memories NOT INDEXED
             WHERE {is_searchable} AND NOT {is_embedded} ORDER BY number"
        );
        self.rows(&sql, [model], |row| row.try_into())
    }

    /// Returns those of `numbers` that are searchable and whose vectors are of their present text.
    pub fn embedded_among(&self, model: &str, numbers: &[i64]) -> Result<NumberSet> {
        let (is_searchable, _) = Filter::default().to_sql();
        let sql = format!(
            "SELECT number FROM json_each(?2) wanted CROSS JOIN memories ON number = wanted.value
             WHERE {is_searchable} AND {}",
            is_embedded()
        );
        Ok(self
            .column(&sql, params![model, Json(numbers)])?
            .into_iter()
            .collect())
    }

    pub fn text_to_embed(&self, number: i64) -> Result<Option<Text>> {
        let sql = format!(
            "SELECT title, content, triggers, content_hash, {LABELS} FROM memories WHERE number = ?"
        );
        let read = |row: &rusqlite::Row| {
            Ok(Text {
                number,
                fields: Fields {
                    title: row.get(0)?,
                    content: row.get(1)?,
                    when: row.get::<_, Json<_>>(2)?.0,
                    ..Fields::default()
                },
                content_hash: row.get(3)?,
                labels: row.get(4)?,
            })
        };
        Ok(self.rows(&sql, [number], read)?.pop())
    }

    /// Returns the highest position ever given out. It falls only when the tables are replaced.
    pub fn last_vector_position(&self) -> Result<i64> {
        let sql = "SELECT seq FROM sqlite_sequence WHERE name = 'vectors'";
        Ok(self.column(sql, [])?.pop().unwrap_or(0))
    }

    /// Visits the number and packed passages of each row past `position`.
    pub fn vectors_after(
        &self,
        model: &str,
        position: i64,
        mut visit: impl FnMut(i64, &[u8]),
    ) -> Result<()> {
        let sql = "SELECT number, passages FROM vectors WHERE position > ? AND +model = ?";
        self.each_row(sql, params![position, model], &mut |row| {
            visit(row.get(0)?, row.get_ref(1)?.as_blob()?);
            Ok(())
        })
    }
}

impl Tx<'_> {
    /// Readies the file for a model's vectors, and tells other processes to leave its backlog
    /// to this one for a while.
    pub fn claim_embedding(&self, model: &str, baseline: &[u8], until: Timestamp) -> Result<()> {
        if !self.has_vector_tables()? {
            self.conn.execute_batch(SCHEMA)?;
        }
        let sql = "INSERT OR REPLACE INTO vector_models VALUES (?, ?, ?, ?)";
        self.run(sql, params![model, baseline, std::process::id(), until])?;
        Ok(())
    }

    /// Stores vectors, unless the memory was changed or erased while it was being embedded.
    pub fn put_vectors(&self, model: &str, text: &Text, passages: &[u8]) -> Result<()> {
        let sql = format!(
            "INSERT OR REPLACE INTO vectors (number, model, content_hash, title, passages)
             SELECT number, ?1, content_hash, ?5, ?2 FROM memories
             WHERE number = ?3 AND content_hash = ?4 AND {LABELS} IS ?5"
        );
        self.run(
            &sql,
            params![model, passages, text.number, text.content_hash, text.labels],
        )?;
        Ok(())
    }

    /// Gives note `to` the vectors of note `from`, if they are of the same text.
    pub(super) fn copy_vectors(&self, from: i64, to: i64) -> Result<()> {
        let sql = "INSERT INTO vectors (number, model, content_hash, title, passages)
                   SELECT m.number, model, m.content_hash, m.title, passages
                   FROM vectors v, memories m WHERE v.number = ? AND m.number = ?
                   AND v.content_hash = m.content_hash AND v.title IS m.title";
        if self.has_vector_tables()? {
            self.run(sql, [from, to])?;
        }
        Ok(())
    }

    pub fn drop_vectors_except(&self, model: &str) -> Result<()> {
        if self.has_vector_tables()? {
            self.run("DELETE FROM vectors WHERE model != ?", [model])?;
            self.run("DELETE FROM vector_models WHERE model != ?", [model])?;
        }
        Ok(())
    }

    /// Replaces the tables with empty ones. Positions go on from where they were, or a running
    /// server would take the new vectors for ones that it has loaded.
    pub fn drop_vectors(&self) -> Result<()> {
        let last = self.last_vector_position()?;
        let sql = "DROP TABLE IF EXISTS vectors; DROP TABLE IF EXISTS vector_models";
        self.conn.execute_batch(sql)?;
        if last > 0 {
            self.conn.execute_batch(SCHEMA)?;
            self.run("INSERT INTO sqlite_sequence VALUES ('vectors', ?)", [last])?;
        }
        Ok(())
    }
}
