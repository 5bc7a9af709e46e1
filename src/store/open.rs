//! The one way to open a store: identify it, migrate it, or leave it untouched.

use std::cell::Cell;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, Transaction, TransactionBehavior};

use super::{Db, documents};
use crate::error::{Error, Result, is_damage};
use crate::{files, platform};

/// Released migrations are never edited. The format version is how many have been applied.
pub(super) const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/0001_memories.sql"),
    include_str!("../../migrations/0002_promotions.sql"),
    include_str!("../../migrations/0003_sync.sql"),
    include_str!("../../migrations/0004_imports.sql"),
    include_str!("../../migrations/0005_citations.sql"),
    include_str!("../../migrations/0006_uses.sql"),
    include_str!("../../migrations/0007_erased_ids.sql"),
    include_str!("../../migrations/0008_settled.sql"),
    include_str!("../../migrations/0009_triggers.sql"),
    include_str!("../../migrations/0010_mentions.sql"),
    include_str!("../../migrations/0011_private.sql"),
    include_str!("../../migrations/0012_usage.sql"),
];
pub const FORMAT_VERSION: u32 = MIGRATIONS.len() as u32;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"LRDR");

const LOCK_POLL: Duration = Duration::from_micros(2500);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
/// SQLite takes a file shorter than its header for an empty database, and writes over it.
const HEADER_BYTES: u64 = 100;
const MIN_STORE_BYTES: u64 = 4096;
/// A format version beyond this is a damaged header, and not a later Larder.
pub(super) const MAX_VERSION: i64 = 9999;
const BAD_HEADER: &str = "its header is not a store's";

thread_local! {
    /// How long this thread waits for another process's lock.
    static TIMEOUT: Cell<Duration> = const { Cell::new(DEFAULT_TIMEOUT) };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Memories,
    /// An index of another program's notes, which can be made again.
    Cache,
}

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub purpose: Purpose,
    pub fts: bool,
}

/// Turns off SQLite's statistics of memory, for which it takes a lock at every allocation.
/// Call it before any other thread starts.
pub fn count_no_allocations() {
    // SAFETY: this option takes one integer, and SQLite refuses it once it is in use.
    unsafe { rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0) };
}

/// Opens `file`, which errors call `name`: it may be a temporary copy of what the user named.
pub(super) fn open_named(
    file: &Path,
    name: &Path,
    options: Options,
    before_migration: &dyn Fn(&Db),
) -> Result<Db> {
    let prepare = || {
        create_if_missing(file)?;
        let (db, version) = connect_named(file, name, options)?;
        if (1..FORMAT_VERSION).contains(&version) {
            before_migration(&db);
        }
        if version < FORMAT_VERSION {
            migrate(&db.conn, name, options)?;
        }
        choose_journal(&db.conn, file);
        Ok(db)
    };
    prepare().map_err(|error| cannot_open(name, error))
}

/// Opens a file as it is. Returns `None` when it would have to be migrated.
pub(super) fn open_if_current(path: &Path, options: Options) -> Result<Option<Db>> {
    let connected = refuse_non_database(path).and_then(|()| connect_named(path, path, options));
    let (db, version) = connected.map_err(|error| cannot_open(path, error))?;
    Ok((version == FORMAT_VERSION).then_some(db))
}

/// Makes an empty store of an earlier format in a temporary file, to be filled and then migrated.
pub(super) fn create_at_version(file: &Path, version: usize) -> Result<Db> {
    let conn = connection(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    conn.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")?;
    conn.execute_batch(&MIGRATIONS[..version].concat())?;
    conn.pragma_update(None, "application_id", APPLICATION_ID)?;
    conn.pragma_update(None, "user_version", version as u32)?;
    Ok(Db::new(conn))
}

pub(super) fn connect(path: &Path, options: Options) -> Result<Db> {
    Ok(connect_named(path, path, options)?.0)
}

fn connect_named(path: &Path, name: &Path, options: Options) -> Result<(Db, u32)> {
    // Closing a connection folds a log into its file, which must not happen to another's.
    let had_log = files::with_suffix(path, "-wal").exists();
    let mut conn = connection(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    conn.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log)?;
    let was_writable = !conn.is_readonly(MAIN_DB)?;
    let version = match identify(&conn, name) {
        // In a read-only folder SQLite cannot make the files that reading a log needs.
        Err(error) if !had_log && error.sqlite_code().is_some() && error.is_about_opening() => {
            conn = connect_immutable(path)?.conn;
            identify(&conn, name)?
        }
        // SQLite takes a damaged version byte for a format that it may only read.
        Ok(_) if was_writable && conn.is_readonly(MAIN_DB)? => {
            return Err(damaged(name, BAD_HEADER));
        }
        identified => identified?,
    };
    conn.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    conn.execute_batch(match options.purpose {
        Purpose::Memories => "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON",
        Purpose::Cache => "PRAGMA synchronous = NORMAL",
    })?;
    conn.execute_batch(
        "PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 8388608",
    )?;
    Ok((Db::new(conn), version))
}

/// Connects with a small cache: the system keeps the file's pages, and any write empties ours.
pub(super) fn connect_reader(path: &Path, options: Options) -> Result<Db> {
    let db = connect(path, options)?;
    db.conn.execute_batch("PRAGMA cache_size = -256")?;
    // Otherwise SQLite compiles a look-up in the index anew for each term that is bound to it.
    db.conn
        .set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(db)
}

/// Runs a write that neither waits for the lock nor, where that is safe, for the disk.
pub(super) fn without_waiting<T>(conn: &Connection, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let usual: i32 = conn.pragma_query_value(None, "synchronous", |row| row.get(0))?;
    if journal_mode(conn)? == "wal" {
        conn.pragma_update(None, "synchronous", "NORMAL")?;
    }
    let work = AssertUnwindSafe(|| with_timeout(Duration::from_millis(5), work));
    // Later writes must reach the disk again, also after a panic in this one.
    let done = catch_unwind(work);
    conn.pragma_update(None, "synchronous", usual)?;
    done.unwrap_or_else(|panic| resume_unwind(panic))
}

/// Runs `work` with another limit on the wait for locks.
pub(super) fn with_timeout<T>(limit: Duration, work: impl FnOnce() -> T) -> T {
    TIMEOUT.set(limit);
    let done = catch_unwind(AssertUnwindSafe(work));
    TIMEOUT.set(DEFAULT_TIMEOUT);
    done.unwrap_or_else(|panic| resume_unwind(panic))
}

pub(super) fn refuse_newer(path: &Path, version: u32) -> Result<()> {
    if version <= FORMAT_VERSION {
        return Ok(());
    }
    Err(Error::CannotOpenStore(format!(
        "{} was written by a newer Larder (format version {version}; this one reads up to \
         {FORMAT_VERSION}) and is left untouched. Upgrade Larder",
        path.display()
    )))
}

pub(super) fn journal_mode(conn: &Connection) -> Result<String> {
    Ok(conn.pragma_query_value(None, "journal_mode", |row| row.get(0))?)
}

pub(super) fn connection(name: impl AsRef<Path>, flags: OpenFlags) -> Result<Connection> {
    let mut conn = Connection::open_with_flags(name, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    conn.busy_handler(Some(wait_for_lock))?;
    conn.set_prepared_statement_cache_capacity(64);
    Ok(conn)
}

/// Connects to a file that nothing writes, without a lock or a file beside it.
pub(super) fn connect_immutable(path: &Path) -> Result<Db> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let conn = connection(immutable_uri(path), flags)?;
    conn.execute_batch("PRAGMA cache_size = -500")?;
    Ok(Db::new(conn))
}

pub(super) fn immutable_uri(path: &Path) -> String {
    let name = path.as_os_str().as_encoded_bytes();
    let name = percent_encoding::percent_encode(name, percent_encoding::NON_ALPHANUMERIC);
    format!("file:{name}?mode=ro&immutable=1")
}

/// SQLite's own back-off sleeps 100 ms at a time, and so misses the gaps between busy writers.
fn wait_for_lock(tries: i32) -> bool {
    std::thread::sleep(LOCK_POLL.mul_f64(0.2 + 1.6 * fastrand::f64()));
    LOCK_POLL * tries.unsigned_abs() < TIMEOUT.get()
}

fn refuse_non_database(path: &Path) -> Result<()> {
    match path.metadata() {
        Ok(file) if file.is_dir() => Err(Error::Invalid(
            "it is a folder. Name a file inside it".into(),
        )),
        Ok(file) if (1..HEADER_BYTES).contains(&file.len()) => Err(not_a_database(path)),
        Ok(_) if is_cut_in_use(path) => Err(damaged(path, "it was emptied while in use")),
        _ => Ok(()),
    }
}

/// Says whether a file has lost even its first page, while a process had its log open.
pub(super) fn is_cut_in_use(path: &Path) -> bool {
    // The size is read again, since a new store gets its pages and then its log at any moment.
    let is_cut = || {
        path.metadata()
            .is_ok_and(|file| file.len() < MIN_STORE_BYTES)
    };
    is_cut() && files::with_suffix(&files::real_path(path), "-shm").exists() && is_cut()
}

pub(super) fn create_if_missing(path: &Path) -> Result<()> {
    if path.exists() {
        return refuse_non_database(path);
    }
    let folder = files::folder_of(path);
    let has_old_log = files::with_suffix(path, "-shm").exists();
    let created = std::fs::create_dir_all(folder)
        .and_then(|()| platform::private_file().create_new(true).open(path));
    match created {
        Ok(_) => {
            // They are those of a file that was removed, and no process opens this one beside them.
            for log in ["-wal", "-shm"].iter().filter(|_| has_old_log) {
                let _ = std::fs::remove_file(files::with_suffix(path, log));
            }
            platform::sync_dir(folder);
        }
        Err(error) if error.kind() == ErrorKind::AlreadyExists && folder.is_dir() => {}
        Err(error) => {
            return Err(Error::Failed(format!(
                "the folder {} is not writable: {error}. Make it writable for this user, \
                 or name another store with --db",
                folder.display()
            )));
        }
    }
    Ok(())
}

/// Returns the format version of a store of ours, which is 0 for an empty file.
fn identify(conn: &Connection, path: &Path) -> Result<u32> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    let found: (i32, i64, i64) = conn.query_row(sql, [], |row| row.try_into())?;
    let has_our_tables = || {
        let sql = "SELECT count(*) = 3 FROM sqlite_schema
                   WHERE name IN ('memories_by_content', 'unindexed', 'sync_bases')";
        conn.query_row(sql, [], |row| row.get(0)).unwrap_or(false)
    };
    match found {
        (0, 0, 0) => Ok(0),
        (APPLICATION_ID, version @ 0..=MAX_VERSION, _) if !is_flipped(conn, version as usize) => {
            refuse_newer(path, version as u32).map(|()| version as u32)
        }
        (id, ..) if id == APPLICATION_ID || has_our_tables() => Err(damaged(path, BAD_HEADER)),
        _ => Err(Error::CannotOpenStore(format!(
            "{} is another program's database, not a Larder store, and is left untouched. \
             Name another file with --db, or bring its memories in with `larder import`",
            path.display()
        ))),
    }
}

/// Says whether a version that is far ahead is a flipped bit: one bit leads back to a known
/// version, and the tables are exactly that one's.
fn is_flipped(conn: &Connection, version: usize) -> bool {
    let schema = |conn: &Connection| {
        let sql = "SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema
                   WHERE tbl_name NOT GLOB 'search_*' AND tbl_name NOT GLOB 'vector*'";
        conn.query_row(sql, [], |row| row.get::<_, String>(0)).ok()
    };
    let has_schema = |known| Db::of_version(known).is_ok_and(|db| schema(&db.conn) == schema(conn));
    version > MIGRATIONS.len() + 2
        && (1..=MIGRATIONS.len())
            .any(|known| (known ^ version).is_power_of_two() && has_schema(known))
}

fn migrate(conn: &Connection, path: &Path, options: Options) -> Result<()> {
    let tx = Transaction::new_unchecked(conn, TransactionBehavior::Immediate)?;
    // Read again under the lock: another process may have migrated meanwhile.
    let version = identify(&tx, path)?;
    for migration in &MIGRATIONS[version as usize..] {
        tx.execute_batch(migration)?;
    }
    if version <= 8 {
        super::ties::compose_paths(&tx)?;
    }
    if version == 0 && options.purpose == Purpose::Cache {
        tx.execute_batch(documents::SCHEMA)?;
    }
    tx.pragma_update(None, "application_id", APPLICATION_ID)?;
    tx.pragma_update(None, "user_version", FORMAT_VERSION)?;
    Ok(tx.commit()?)
}

/// Switches to a write-ahead log where that is safe. A rollback journal works too.
fn choose_journal(conn: &Connection, path: &Path) {
    if journal_mode(conn).is_ok_and(|mode| mode == "wal") {
        return;
    }
    if let Some(mount) = platform::shared_mount(files::folder_of(path)) {
        tracing::info!(
            "{} is on a {mount} mount, so it uses a rollback journal",
            path.display()
        );
        return;
    }
    // The switch can report a busy file at once, whatever the busy handler says.
    for tries in 0..1000 {
        match conn.pragma_update(None, "journal_mode", "WAL") {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                wait_for_lock(tries);
            }
            _ => return,
        }
    }
}

pub(super) fn damaged(path: &Path, fault: &str) -> Error {
    Error::DamagedStore(format!(
        "{} is damaged ({fault}). If it is a store in use, `larder doctor --repair` mends it",
        path.display()
    ))
}

fn not_a_database(path: &Path) -> Error {
    Error::DamagedStore(format!(
        "{} is not a database, and is left untouched. If it was a store, `larder doctor --repair` \
         mends it. Otherwise move it away, or name another file with --db",
        path.display()
    ))
}

fn cannot_open(path: &Path, error: Error) -> Error {
    match error {
        Error::CannotOpenStore(_) | Error::DamagedStore(_) => error,
        _ if error.sqlite_code() == Some(ErrorCode::NotADatabase) => not_a_database(path),
        Error::Sqlite(error) if is_damage(&error) => damaged(path, &error.to_string()),
        _ => Error::CannotOpenStore(format!("cannot open the store {}: {error}", path.display())),
    }
}
