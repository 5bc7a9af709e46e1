//! Single values about a store as a whole.

use rusqlite::params;
use rusqlite::types::{FromSql, ToSql};

use super::{Db, Tx};
use crate::error::Result;

pub(super) const CHANGES: &str = "changes";
/// A random number that each change replaces.
pub(super) const CHANGE_STAMP: &str = "change_stamp";
/// Grows with each restore and repair, after which what was known of the store may be wrong.
pub(super) const RESTORED_AT: &str = "restored_at";
/// Equals `RESTORED_AT` when the user chose to go back to a backup.
pub(super) const ROLLED_BACK_AT: &str = "rolled_back_at";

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
