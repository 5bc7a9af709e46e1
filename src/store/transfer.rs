//! Carrying a memory's own rows from one store to another.

use rusqlite::params_from_iter;
use rusqlite::types::Value;

use super::{Db, Tx};
use crate::error::Result;
use crate::model::Memory;

const PROMOTION_COLUMNS: &str = "target, state, revision, title, note_id, seen_hash, reached,
    sent_to, sent_at, passed_over, repeated";

impl Tx<'_> {
    /// Stores a memory of `source` under a new number, with its history, its aliases and the state
    /// of its promotions.
    pub fn copy_from(&self, source: &Db, memory: &Memory) -> Result<()> {
        let mut copy = Memory {
            number: 0,
            ..memory.clone()
        };
        self.insert(&mut copy)?;
        let mut before = u32::MAX;
        while let Some(old) = source.revisions_before(memory.number, before, 1)?.pop() {
            self.add_revision(copy.number, &old)?;
            before = old.revision;
        }
        for alias in source.aliases(memory.number)? {
            self.add_alias(copy.number, &alias)?;
        }
        let select = format!(
            "SELECT text, {PROMOTION_COLUMNS} FROM promotions
             JOIN promotion_texts ON promotion = number WHERE memory = ?"
        );
        let promotions = source.rows(&select, [memory.number], |row| {
            let values = (1..row.as_ref().column_count()).map(|column| row.get(column));
            Ok((
                row.get::<_, String>(0)?,
                values.collect::<rusqlite::Result<Vec<Value>>>()?,
            ))
        })?;
        for (text, values) in promotions {
            let holes = vec!["?"; values.len()].join(", ");
            let insert =
                format!("INSERT INTO promotions ({PROMOTION_COLUMNS}, memory) VALUES ({holes}, ?)");
            self.run(
                &insert,
                params_from_iter(values.into_iter().chain([Value::Integer(copy.number)])),
            )?;
            self.run(
                "INSERT INTO promotion_texts VALUES (last_insert_rowid(), ?)",
                [text],
            )?;
        }
        Ok(())
    }

    /// Erases a memory that lives on in another store, so that its note is still current.
    pub fn give_up(&self, memory: &Memory) -> Result<()> {
        self.erase(memory.number)?;
        self.run(
            "DELETE FROM erased_promotions WHERE memory_id = ?",
            [&memory.id],
        )
        .map(drop)
    }
}
