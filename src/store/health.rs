//! Checking and copying a store's file.

use std::path::Path;
use std::sync::Arc;

use super::{Db, Lookup, Part, Store, Tx, lock, open};
use crate::error::{Error, Result};
use crate::files::{Readers, StagedFile};
use crate::model::{Fields, Memory, Timestamp, new_id};
use crate::{files, platform, text};

impl Db {
    /// Returns what SQLite finds wrong with the tables, leaving the search index aside.
    pub fn damage(&self) -> Result<Vec<String>> {
        let sql =
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'search_*'";
        let tables = self.column::<String>(sql, [])?;
        tables
            .iter()
            .filter_map(|table| self.fault_in(table).transpose())
            .collect()
    }

    pub(super) fn fault_in(&self, table: &str) -> Result<Option<String>> {
        let verdict =
            self.column::<String>("SELECT * FROM pragma_integrity_check(?) LIMIT 1", [table])?;
        Ok(verdict.into_iter().find(|finding| finding != "ok"))
    }

    pub fn uses_log(&self) -> Result<bool> {
        Ok(open::journal_mode(&self.conn)? == "wal")
    }

    fn copy_to(&self, destination: &Path) -> Result<()> {
        let folder = files::folder_of(destination);
        let draft = StagedFile::new(folder, &[], Readers::Owner);
        let draft = draft.map_err(Error::io("write in", folder))?;
        let copied = self
            .conn
            .execute("VACUUM INTO ?", [draft.path().to_string_lossy()]);
        copied.inspect_err(|_| files::remove_logs(draft.path()))?;
        draft
            .replace(destination)
            .map_err(Error::io("write", destination))?;
        platform::sync_dir(folder);
        Ok(())
    }
}

impl Store {
    /// Writes a consistent copy, which appears whole or not at all.
    pub fn copy_to(&self, destination: &Path) -> Result<()> {
        // Once the file is deleted, only a connection that is open already can reach it.
        if self.is_in_place() {
            let db = open::connect(&self.path, self.options)?;
            // Each page is read once and written once.
            db.conn.execute_batch("PRAGMA cache_size = -250")?;
            db.copy_to(destination)
        } else {
            lock(&self.writer).copy_to(destination)
        }
    }

    /// Returns the store's id and its count of changes, also after its file was deleted.
    pub fn state(self: &Arc<Self>) -> Result<(String, i64)> {
        let state = |db: &Db| Ok((db.store_id()?, db.changes()?));
        if self.is_in_place() {
            self.read(state)
        } else {
            state(&lock(&self.writer))
        }
    }

    /// Writes, finds and removes a probe, in a transaction that leaves the memories as they were.
    pub fn round_trip(&self) -> Result<()> {
        let word = format!("probe{}", new_id().replace('-', ""));
        let fields = Fields {
            content: word.clone(),
            ..Fields::default()
        };
        let mut probe = Memory::new(fields, Timestamp::now());
        self.write(|tx| {
            tx.run("SAVEPOINT probe", [])?;
            tx.insert(&mut probe)?;
            let was_found = tx.finds(&probe, self.options.fts)?;
            tx.remove(&probe)?;
            let is_gone = !tx.finds(&probe, self.options.fts)?;
            tx.conn.execute_batch("ROLLBACK TO probe; RELEASE probe")?;
            // A real change, so that the commit reaches the disk.
            tx.set_meta("selftest_at", Timestamp::now())?;
            if was_found && is_gone {
                return Ok(());
            }
            Err(Error::Failed(
                "the search index is damaged. Run `larder doctor --repair`".into(),
            ))
        })
    }
}

impl Tx<'_> {
    fn finds(&self, probe: &Memory, fts: bool) -> Result<bool> {
        self.touched.take();
        let is_stored = self.same_as(&probe.fields)?.is_some();
        if !fts {
            return Ok(is_stored);
        }
        self.index_all([probe.number].into_iter())?;
        let tokens = [text::stem(&probe.fields.content)];
        let postings = self.postings(Lookup::AllOf(&tokens), Part::Text, None, 1)?;
        Ok(postings.numbers().eq([probe.number]))
    }
}
