//! SQLite files, and the SQL on memories. A feature that has tables of its own queries them itself.

mod arrivals;
mod bulk;
mod changes;
mod copies;
mod documents;
mod erase;
pub mod foreign;
mod health;
pub mod image;
mod index;
mod journal;
mod lifecycle;
pub mod listing;
pub mod memories;
mod mentions;
mod meta;
mod open;
pub mod opening;
mod postings;
mod relations;
mod removals;
mod replace;
mod revisions;
mod salvage;
mod schema;
mod scratch;
mod subset;
pub mod ties;
mod transfer;
mod triggers;
pub mod values;
pub mod vectors;
mod visibility;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, TryLockError};

pub use arrivals::Tally;
pub use copies::{StoreState, count_missing, state_of};
pub use index::length_of_class;
pub use journal::{Journals, Keeper};
pub use listing::{Filter, Order, ScopeCount, Status, TagCount};
pub use mentions::Mentioner;
pub use open::{FORMAT_VERSION, Options, Purpose, count_no_allocations};
pub use postings::{Lookup, NumberSet, Part, Postings};
pub use replace::replace;
use rusqlite::{Connection, InterruptHandle};
pub use salvage::Salvage;
pub use scratch::remove_abandoned_copies;
pub use subset::Subset;

use crate::config::WritePermit;
use crate::error::Result;
use crate::platform::lock;

const IDLE_READERS: usize = 4;

/// One file, with a connection for writing and a few for reading, so that reads never queue.
pub struct Store {
    path: PathBuf,
    /// The file that is open. It is `path`, unless this is a private copy of that.
    file: PathBuf,
    options: Options,
    identity: (u64, u64),
    /// The stamp that `path` had when the private copy was made.
    copied_at: Option<String>,
    is_read_only: bool,
    hides_private: AtomicBool,
    writer: Mutex<Db>,
    readers: Mutex<Vec<Db>>,
    long_work: Mutex<Option<InterruptHandle>>,
    keeper: Option<Arc<dyn Keeper>>,
    /// Holds a temporary store. It comes last, so that it is removed after the connections close.
    _folder: Option<scratch::Scratch>,
}

/// The handle that writes to a store. It comes from opening a file for writing, or from a permit.
#[derive(Clone)]
pub struct StoreWriter(Arc<Store>);

/// A connection inside a transaction. Each file of this module adds its queries to it.
pub struct Db {
    conn: Connection,
    hides_private: bool,
    /// The tables in which this connection notes its changes for the journal.
    watched: OnceCell<changes::Tables>,
}

/// A write transaction.
pub struct Tx<'a> {
    db: &'a Db,
    /// Memories whose index entry must follow before the commit.
    touched: RefCell<BTreeSet<i64>>,
    is_for_remote_client: bool,
}

/// A consistent view of a store, until it is dropped.
pub struct Reader {
    store: Arc<Store>,
    db: Option<Db>,
}

impl Store {
    /// Starts a read transaction.
    pub fn reader(self: &Arc<Self>) -> Result<Reader> {
        let idle = lock(&self.readers).pop();
        let mut db = idle.map_or_else(|| open::connect_reader(&self.file, self.options), Ok)?;
        if self.hides_private() && !db.hides_private {
            db.hide_private()?;
        }
        db.run("BEGIN", [])?;
        Ok(Reader {
            store: Arc::clone(self),
            db: Some(db),
        })
    }

    /// Runs `work` in a read transaction.
    pub fn read<T>(self: &Arc<Self>, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        work(&*self.reader()?)
    }

    pub fn writer(self: &Arc<Self>, _: WritePermit) -> StoreWriter {
        StoreWriter(Arc::clone(self))
    }
}

impl StoreWriter {
    /// Returns a handle that can only read.
    pub fn shared(&self) -> Arc<Store> {
        Arc::clone(&self.0)
    }

    /// Commits rows, revisions and index together, or nothing. When this returns, the journal or
    /// a snapshot has them too. Must not be nested.
    pub fn write<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let keeper = self.keeper.as_deref();
        // Waiting for a snapshot here, and not only after the commit, lets it catch up with the store.
        if let Some(keeper) = keeper.filter(|keeper| !self.is_journaled(keeper.journals())) {
            keeper.catch_up(self);
        }
        let (result, needs_snapshot) = self.transact(&lock(&self.writer), work)?;
        if let Some(keeper) = keeper.filter(|_| needs_snapshot) {
            keeper.catch_up(self);
        }
        Ok(result)
    }

    /// Writes only if that needs no waiting, for bookkeeping that must not hold up a read. Returns
    /// `None` rather than wait or fail.
    pub fn write_if_free<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Option<T> {
        let db = match self.writer.try_lock() {
            Ok(db) => db,
            // The panic rolled its transaction back, so the connection is sound.
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return None,
        };
        let done = open::without_waiting(&db.conn, || self.transact(&db, work));
        done.inspect_err(|error| tracing::debug!("skipped a write: {error}"))
            .map(|(result, _)| result)
            .ok()
    }

    /// Also returns whether a snapshot is needed, because the journal is broken or full.
    fn transact<T>(&self, db: &Db, work: impl FnOnce(&Tx) -> Result<T>) -> Result<(T, bool)> {
        if self.keeper.is_some() {
            db.watch_rows()?;
        }
        let tx = self.begin(db)?;
        let changes_before = db.conn.total_changes();
        let result = work(&tx)?;
        Ok((result, self.commit(tx, changes_before)?))
    }

    fn begin<'a>(&self, db: &'a Db) -> Result<Tx<'a>> {
        db.run("BEGIN IMMEDIATE", [])?;
        let tx = Tx {
            db,
            touched: RefCell::default(),
            is_for_remote_client: self.hides_private(),
        };
        // A server can outlive an upgrade that another process made.
        open::refuse_newer(&self.path, db.format_version()?)?;
        Ok(tx)
    }

    fn commit(&self, tx: Tx, changes_before: u64) -> Result<bool> {
        tx.update_index(self.options.fts)?;
        if tx.conn.total_changes() == changes_before {
            return tx.run("COMMIT", []).map(|_| false);
        }
        let before = tx.state()?;
        tx.add_to_counter(meta::CHANGES, 1)?;
        tx.set_meta(meta::CHANGE_STAMP, fastrand::i64(..))?;
        let Some(journals) = self.keeper.as_ref().map(|keeper| keeper.journals()) else {
            return tx.run("COMMIT", []).map(|_| false);
        };
        let (rows, after) = (tx.take_changed_rows()?, tx.state()?);
        let appender = journals.appender(&before);
        tx.run("COMMIT", [])?;
        let is_appended = appender.is_some_and(|appender| appender.append(rows, &after).is_ok());
        Ok(!is_appended || journals.is_full(&after.store_id, &self.path))
    }
}

impl Db {
    fn new(conn: Connection) -> Self {
        Self {
            conn,
            hides_private: false,
            watched: OnceCell::new(),
        }
    }

    /// Runs one statement and returns how many rows it changed.
    pub fn run(&self, sql: &str, params: impl rusqlite::Params) -> Result<usize> {
        Ok(self.conn.prepare_cached(sql)?.execute(params)?)
    }

    /// Runs a query and converts each row with `read`.
    pub fn rows<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        mut read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each_row(sql, params, &mut |row| read(row).map(|one| all.push(one)))?;
        Ok(all)
    }

    /// The visitor is dynamic, so that this is not compiled again for every query.
    fn each_row(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        visit: &mut dyn FnMut(&rusqlite::Row) -> rusqlite::Result<()>,
    ) -> Result<()> {
        let mut statement = self.conn.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    /// Runs a query and returns the first column of each row.
    pub fn column<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
    ) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    fn roll_back(&self) {
        if !self.conn.is_autocommit() {
            let _ = self.run("ROLLBACK", []);
        }
    }
}

impl Deref for StoreWriter {
    type Target = Arc<Store>;

    fn deref(&self) -> &Arc<Store> {
        &self.0
    }
}

impl Deref for Tx<'_> {
    type Target = Db;

    fn deref(&self) -> &Db {
        self.db
    }
}

impl Drop for Tx<'_> {
    fn drop(&mut self) {
        self.db.roll_back();
    }
}

impl Deref for Reader {
    type Target = Db;

    fn deref(&self) -> &Db {
        self.db
            .as_ref()
            .expect("the connection is taken only on drop")
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let Some(db) = self.db.take() else { return };
        db.roll_back();
        let mut idle = lock(&self.store.readers);
        if idle.len() < IDLE_READERS && db.conn.is_autocommit() {
            idle.push(db);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_one_write_does_not_stop_later_bookkeeping() {
        let (folder, file) = scratch::scratch_file().unwrap();
        let options = Options {
            purpose: Purpose::Memories,
            fts: false,
        };
        let store = Store::in_folder(folder, &file, options).unwrap();
        let shared = store.clone();
        let panics = move || shared.write::<()>(|tx| panic!("{:?}", tx.set_meta("lost", 1)));
        assert!(std::thread::spawn(panics).join().is_err());
        assert_eq!(store.write_if_free(|tx| tx.meta::<i64>("lost")), Some(None));
    }
}
