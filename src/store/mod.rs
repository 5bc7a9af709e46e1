//! SQLite files and all of the SQL on them.

mod bulk;
mod copies;
mod documents;
mod erase;
mod health;
pub mod image;
mod index;
pub mod listing;
pub mod memories;
mod meta;
mod open;
pub mod opening;
mod postings;
mod relations;
mod replace;
mod revisions;
mod salvage;
mod schema;
mod subset;
pub mod ties;
pub mod values;
pub mod vectors;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, TryLockError};
use std::time::Duration;

pub use copies::{StoreState, count_missing, state_of};
use image::Image;
pub use index::length_of_class;
pub use listing::{Filter, Order, ScopeCount, Status, TagCount};
pub use open::{FORMAT_VERSION, Options, Purpose};
pub use postings::{Lookup, NumberSet, Part, Postings};
pub use replace::replace;
use rusqlite::{Connection, InterruptHandle};
pub use salvage::Salvage;
pub use subset::Subset;
use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::platform::{self, lock};

const IDLE_READERS: usize = 4;
/// How long a closing store waits for reads to end.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(300);
/// Indexing a private copy that is larger would keep a search waiting longer than a scan does.
const MAX_INDEXED_COPY_BYTES: usize = 16 << 20;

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
    writer: Mutex<Db>,
    readers: Mutex<Vec<Db>>,
    long_work: Mutex<Option<InterruptHandle>>,
    /// Holds a temporary store. It comes last, so that it is removed after the connections close.
    _folder: Option<TempDir>,
}

/// A connection inside a transaction. Each file of this module adds its queries to it.
pub struct Db {
    pub conn: Connection,
}

/// A write transaction.
pub struct Tx<'a> {
    db: &'a Db,
    /// Memories whose index entry must follow before the commit.
    touched: RefCell<BTreeSet<i64>>,
}

/// A consistent view of a store, until it is dropped.
pub struct Reader {
    store: Arc<Store>,
    db: Option<Db>,
}

impl Store {
    /// Opens and migrates the file, creating it if there is none. An older format that cannot be
    /// migrated where it is, as in a read-only folder, is read through a private copy.
    pub fn open(path: &Path, options: Options) -> Result<Arc<Self>> {
        match open::open(path, options) {
            Ok(writer) => Self::with_writer(path, options, writer).map(Arc::new),
            Err(Error::CannotOpenStore(_))
                if options.purpose == Purpose::Memories
                    && path.metadata().is_ok_and(|file| file.len() > 0)
                    && matches!(open::open_if_current(path, options), Ok(None)) =>
            {
                Self::read_only_copy(path, options)
            }
            Err(error) => Err(error),
        }
    }

    /// Opens a file without creating or migrating it. An older format is read through a private copy.
    pub fn open_read_only(path: &Path, options: Options) -> Result<Arc<Self>> {
        match open::open_if_current(path, options)? {
            Some(writer) => Self::with_writer(path, options, writer).map(Arc::new),
            None => Self::read_only_copy(path, options),
        }
    }

    /// Opens a temporary, migrated copy of a file, and leaves the file as it is.
    pub fn private_copy(path: &Path, options: Options) -> Result<Arc<Self>> {
        Self::copy_of(path, options).map(Arc::new)
    }

    fn read_only_copy(path: &Path, options: Options) -> Result<Arc<Self>> {
        let mut copy = Self::copy_of(path, options)?;
        let size = copy.file.metadata().map_or(0, |file| file.len());
        if options.fts && size <= MAX_INDEXED_COPY_BYTES as u64 {
            // Without its index the copy is still searched, by a scan.
            let _ = copy.catch_up_index(&crate::progress::Unwatched);
        }
        // A write to the copy would be lost.
        lock(&copy.writer)
            .conn
            .execute_batch("PRAGMA query_only = ON")?;
        copy.is_read_only = true;
        Ok(Arc::new(copy))
    }

    fn copy_of(path: &Path, options: Options) -> Result<Self> {
        let copied_at = Some(image::stamp(path));
        let (folder, file) = scratch_file()?;
        std::fs::write(&file, Image::read(path)?.bytes()).map_err(Error::io("write", &file))?;
        let writer = open::open_named(&file, path, options)?;
        Ok(Self {
            path: path.to_owned(),
            copied_at,
            _folder: Some(folder),
            ..Self::with_writer(&file, options, writer)?
        })
    }

    fn in_folder(folder: TempDir, file: &Path, options: Options) -> Result<Arc<Self>> {
        let store = Self::with_writer(file, options, open::open(file, options)?)?;
        Ok(Arc::new(Self {
            _folder: Some(folder),
            ..store
        }))
    }

    fn with_writer(path: &Path, options: Options, writer: Db) -> Result<Self> {
        Ok(Self {
            identity: identity_of(path).unwrap_or_default(),
            is_read_only: writer.conn.is_readonly(rusqlite::MAIN_DB)?,
            path: path.to_owned(),
            file: path.to_owned(),
            copied_at: None,
            options,
            writer: Mutex::new(writer),
            readers: Mutex::default(),
            long_work: Mutex::default(),
            _folder: None,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Says whether the path still names what is open: it may have been deleted or replaced, or
    /// have changed since a private copy was made.
    pub fn is_in_place(&self) -> bool {
        match &self.copied_at {
            Some(stamp) => *stamp == image::stamp(&self.path),
            None => identity_of(&self.path) == Some(self.identity),
        }
    }

    /// Says whether the file could only be opened for reading. Later changes are then not seen.
    pub fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    /// Says whether this is a private copy of the file at its path.
    pub fn is_copy(&self) -> bool {
        self.copied_at.is_some()
    }

    /// Folds the log into the file and closes the connections, though other threads may still hold
    /// the store. The last process to do so leaves one complete file.
    pub fn close(&self) {
        if let Some(work) = lock(&self.long_work).take() {
            work.interrupt();
        }
        let mut writer = lock(&self.writer);
        // A file that has taken this one's path may share its log's index.
        if self.is_in_place() || !crate::files::with_suffix(&self.file, "-shm").exists() {
            let _ = writer.empty_log(CLOSE_TIMEOUT);
        }
        lock(&self.readers).clear();
        if let Ok(conn) = Connection::open_in_memory() {
            writer.conn = conn;
        }
    }

    /// Starts a read transaction.
    pub fn reader(self: &Arc<Self>) -> Result<Reader> {
        let idle = lock(&self.readers).pop();
        let db = idle.map_or_else(|| open::connect_reader(&self.file, self.options), Ok)?;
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

    /// Commits rows, revisions and index together, or nothing. Must not be nested.
    pub fn write<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.transact(&lock(&self.writer), work)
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
            .ok()
    }

    fn transact<T>(&self, db: &Db, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        db.run("BEGIN IMMEDIATE", [])?;
        let tx = Tx {
            db,
            touched: RefCell::default(),
        };
        // A server can outlive an upgrade that another process made.
        open::refuse_newer(&self.path, db.format_version()?)?;
        let changes_before = db.conn.total_changes();
        let result = work(&tx)?;
        tx.update_index(self.options.fts)?;
        if db.conn.total_changes() != changes_before {
            tx.add_to_counter(meta::CHANGES, 1)?;
            tx.set_meta(meta::CHANGE_STAMP, fastrand::i64(..))?;
        }
        db.run("COMMIT", [])?;
        Ok(result)
    }
}

impl Db {
    /// Runs one statement and returns how many rows it changed.
    pub fn run(&self, sql: &str, params: impl rusqlite::Params) -> Result<usize> {
        Ok(self.conn.prepare_cached(sql)?.execute(params)?)
    }

    /// Runs a query and converts each row with `read`.
    pub fn rows<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.conn.prepare_cached(sql)?;
        let rows = statement.query_map(params, read)?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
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

fn identity_of(path: &Path) -> Option<(u64, u64)> {
    std::fs::metadata(path)
        .ok()
        .as_ref()
        .map(platform::file_identity)
}

/// Makes an empty private file in a temporary folder, which takes SQLite's other files with it.
fn scratch_file() -> Result<(TempDir, PathBuf)> {
    let folder = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
    let file = folder.path().join("store.db");
    platform::private_file()
        .create_new(true)
        .open(&file)
        .map_err(Error::io("create", &file))?;
    Ok((folder, file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_one_write_does_not_stop_later_bookkeeping() {
        let (folder, file) = scratch_file().unwrap();
        let options = Options {
            purpose: Purpose::Memories,
            fts: false,
        };
        let store = Store::in_folder(folder, &file, options).unwrap();
        let shared = Arc::clone(&store);
        let panics = move || shared.write::<()>(|tx| panic!("{:?}", tx.set_meta("lost", 1)));
        assert!(std::thread::spawn(panics).join().is_err());
        assert_eq!(store.write_if_free(|tx| tx.meta::<i64>("lost")), Some(None));
    }
}
