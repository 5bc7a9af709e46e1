//! Single values about a store as a whole.

use rusqlite::params;
use rusqlite::types::{FromSql, ToSql};

use super::{Db, Tx};
use crate::error::Result;

pub(super) const CHANGES: &str = "changes";

impl Db {
    /// Reads one value from the `meta` table.
    pub fn meta<T: FromSql>(&self, key: &str) -> Result<Option<T>> {
        Ok(self
            .column("SELECT value FROM meta WHERE key = ?", [key])?
            .pop())
    }

    /// Returns the random id that tells this store from an earlier one at the same path.
    pub fn store_id(&self) -> Result<String> {
        Ok(self.meta("store_id")?.unwrap_or_default())
    }

    /// Returns a counter that grows with every transaction that changes anything, in any process.
    pub fn changes(&self) -> Result<i64> {
        Ok(self.meta(CHANGES)?.unwrap_or_default())
    }

    pub fn format_version(&self) -> Result<u32> {
        Ok(self
            .column("PRAGMA user_version", [])?
            .pop()
            .unwrap_or_default())
    }
}

impl Tx<'_> {
    pub fn set_meta(&self, key: &str, value: impl ToSql) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO meta VALUES (?, ?)",
            params![key, value],
        )?;
        Ok(())
    }

    pub(super) fn add_to_counter(&self, key: &str, amount: i64) -> Result<()> {
        let sql = "INSERT INTO meta VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2";
        self.run(sql, params![key, amount])?;
        Ok(())
    }
}
