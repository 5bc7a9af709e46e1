//! Keeping the search index in step with the memories.
//!
//! It is an ordinary FTS5 table of text that `text::IndexEntry` has already split and stemmed.
//! A row id is the memory's number and a class for its length, so that a term's row ids alone
//! give a first score.

use std::sync::LazyLock;

use rusqlite::params;

use super::subset::{self, LabelChanges, labels_of};
use super::{Db, Filter, Status, StoreWriter, Tx};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::text::{self, IndexEntry};

pub(super) const LENGTH_BITS: u32 = 8;
const PAGES_MERGED_A_WRITE: i64 = 32;
const VERSION_KEY: &str = "index_version";
const DOCUMENTS_KEY: &str = "index_documents";
const LENGTH_KEY: &str = "index_length";

/// FTS5 only lists the memories that have a token. Counts and places come from `sequence`.
const SCHEMA: &str = "
    CREATE VIRTUAL TABLE search_index USING fts5 (
        tokens, sequence UNINDEXED, labels UNINDEXED, marked,
        detail = none, columnsize = 0, tokenize = \"ascii tokenchars '^~='\"
    );
    -- A look-up reads through one page of every segment, so pages are short and segments few.
    INSERT INTO search_index (search_index, rank) VALUES ('pgsz', 980);
    INSERT INTO search_index (search_index, rank) VALUES ('usermerge', 2);
    CREATE TABLE search_words (word TEXT PRIMARY KEY) WITHOUT ROWID;";

const TABLES: [&str; 7] = [
    "search_index",
    "search_index_data",
    "search_index_idx",
    "search_index_content",
    "search_index_config",
    "search_words",
    "search_labels",
];

/// Sixteen classes for each doubling.
fn length_class(length: usize) -> i64 {
    ((length as f64 + 1.0).log2() * 16.0).round().min(255.0) as i64
}

/// Returns the length, in words, that a class stands for.
pub fn length_of_class(class: u8) -> f64 {
    static LENGTHS: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|class| (class as f64 / 16.0).exp2() - 1.0));
    LENGTHS[usize::from(class)]
}

pub(super) fn row_range(number: i64) -> [i64; 2] {
    [number << LENGTH_BITS, ((number + 1) << LENGTH_BITS) - 1]
}

impl Db {
    /// Whether every memory can be found through the index.
    pub fn index_is_current(&self) -> Result<bool> {
        let waiting = self.column::<i64>("SELECT number FROM unindexed LIMIT 1", [])?;
        Ok(waiting.is_empty() && self.index_has_our_version()?)
    }

    /// How many memories the index holds, and the sum of their lengths.
    pub fn index_size(&self) -> Result<(i64, i64)> {
        Ok((
            self.meta(DOCUMENTS_KEY)?.unwrap_or(0),
            self.meta(LENGTH_KEY)?.unwrap_or(0),
        ))
    }

    fn index_has_our_version(&self) -> Result<bool> {
        Ok(self.meta(VERSION_KEY)? == Some(text::INDEX_VERSION))
    }

    /// Refuses to touch an index that a newer Larder made, or the two would rebuild it in turns.
    fn refuse_newer_index(&self) -> Result<()> {
        if self.meta::<u32>(VERSION_KEY)? > Some(text::INDEX_VERSION) {
            return Err(Error::Index(
                "a newer Larder made it; restart or upgrade this one".into(),
            ));
        }
        Ok(())
    }
}

impl Tx<'_> {
    /// Indexes what this transaction touched. When the index is off, damaged or newer, the
    /// memories are still committed, and noted for later.
    pub(super) fn update_index(&self, fts: bool) -> Result<()> {
        let touched = self.touched.take();
        if touched.is_empty() {
            return Ok(());
        }
        if fts && self.refuse_newer_index().is_ok() {
            self.run("SAVEPOINT indexing", [])?;
            let indexed = self.index_all(touched.iter().copied());
            // Damage shows only when FTS5 writes, which it would put off until the commit.
            // By itself it would merge only after many writes, so each does a little.
            let flushed = indexed.and_then(|()| {
                self.run(
                    "INSERT INTO search_index (search_index) VALUES ('flush')",
                    [],
                )?;
                let merge = "INSERT INTO search_index (search_index, rank) VALUES ('merge', ?)";
                self.run(merge, [PAGES_MERGED_A_WRITE])
            });
            match flushed.and_then(|_| self.run("RELEASE indexing", [])) {
                Ok(_) => return Ok(()),
                // A full disk, for one, has already ended the transaction.
                Err(error) if self.conn.is_autocommit() => return Err(error),
                Err(error) => tracing::warn!("cannot update the search index: {error}"),
            }
            self.conn
                .execute_batch("ROLLBACK TO indexing; RELEASE indexing")?;
        }
        for number in touched {
            self.run("INSERT OR IGNORE INTO unindexed VALUES (?)", [number])?;
        }
        Ok(())
    }

    /// Empties the index and notes every memory for indexing.
    pub(super) fn reset_index(&self) -> Result<()> {
        self.drop_index()?;
        self.conn.execute_batch(SCHEMA)?;
        self.conn.execute_batch(subset::SCHEMA)?;
        self.run(
            "INSERT OR IGNORE INTO unindexed SELECT number FROM memories",
            [],
        )?;
        self.set_meta(DOCUMENTS_KEY, 0)?;
        self.set_meta(LENGTH_KEY, 0)?;
        self.set_meta(VERSION_KEY, text::INDEX_VERSION)
    }

    pub(super) fn index_all(&self, numbers: impl Iterator<Item = i64>) -> Result<()> {
        if !self.index_has_our_version()? {
            self.refuse_newer_index()?;
            self.reset_index()?;
        }
        let (mut documents, mut length) = self.index_size()?;
        let mut labels = LabelChanges::default();
        let mut words = std::collections::BTreeSet::new();
        // All reading comes first, since FTS5 writes out a segment whenever it is read.
        let numbers: Vec<i64> = numbers.collect();
        let mut old_rows = Vec::new();
        for &number in &numbers {
            old_rows.extend(self.indexed_row(number)?);
            self.run("DELETE FROM unindexed WHERE number = ?", [number])?;
        }
        for (row, old, old_labels) in old_rows {
            self.run("DELETE FROM search_index WHERE rowid = ?", [row])?;
            labels.note(&old_labels, row >> LENGTH_BITS, false);
            documents -= 1;
            length -= old.length() as i64;
        }
        for number in numbers {
            let Some(memory) = self.memory(number)?.filter(|memory| memory.is_current()) else {
                continue;
            };
            let entry = IndexEntry::of(&memory.fields);
            let row = (number << LENGTH_BITS) + length_class(entry.tokens.length());
            let own_labels = labels_of(&memory.fields);
            labels.note(&own_labels, number, true);
            self.run(
                "INSERT INTO search_index (rowid, tokens, sequence, labels, marked)
                 VALUES (?, ?, ?, ?, ?)",
                params![
                    row,
                    entry.tokens.distinct,
                    entry.tokens.sequence,
                    own_labels,
                    entry.marked
                ],
            )?;
            documents += 1;
            length += entry.tokens.length() as i64;
            words.extend(entry.words);
        }
        self.write_labels(labels)?;
        let mut add_word = self
            .conn
            .prepare_cached("INSERT OR IGNORE INTO search_words VALUES (?)")?;
        for word in words {
            add_word.execute([word])?;
        }
        self.set_meta(DOCUMENTS_KEY, documents)?;
        self.set_meta(LENGTH_KEY, length)
    }

    fn drop_index(&self) -> Result<()> {
        // FTS5 will not even drop a table whose own settings are damaged.
        if self
            .conn
            .execute_batch("DROP TABLE IF EXISTS search_index")
            .is_err()
        {
            self.disown("search_index")?;
        }
        // Another version's index may have other tables.
        let sql = "SELECT format('DROP TABLE IF EXISTS \"%w\"', name) FROM sqlite_schema
                   WHERE type = 'table' AND name GLOB 'search_*'";
        for drop in self.column::<String>(sql, [])? {
            self.conn.execute_batch(&drop)?;
        }
        Ok(())
    }

    /// Forgets a table without reading it. Its pages are lost until the next `VACUUM`.
    fn disown(&self, table: &str) -> Result<()> {
        self.conn.execute_batch("PRAGMA writable_schema = ON")?;
        let forgotten = self
            .conn
            .execute("DELETE FROM sqlite_schema WHERE name = ?", [table]);
        self.conn.execute_batch("PRAGMA writable_schema = RESET")?;
        // Running servers read the schema again only when its version changes.
        let version = self.column::<i32>("PRAGMA schema_version", [])?[0];
        self.conn
            .pragma_update(None, "schema_version", version.wrapping_add(1))?;
        Ok(forgotten.map(drop)?)
    }
}

impl StoreWriter {
    /// Indexes what was written while the index was off, or by a version that split words otherwise.
    pub fn catch_up_index(&self, progress: &dyn Progress) -> Result<()> {
        const AT_ONCE: usize = 500;
        let waiting = self.write(|tx| {
            tx.index_all(std::iter::empty())?;
            tx.column::<i64>("SELECT number FROM unindexed ORDER BY number", [])
        })?;
        self.in_batches(waiting.chunks(AT_ONCE), progress, |tx, numbers| {
            tx.index_all(numbers.iter().copied())
        })?;
        if waiting.len() > AT_ONCE {
            self.merge_index();
        }
        Ok(())
    }

    /// Merges a small index into one segment, if this process has written and need not wait. Every
    /// look-up seeks in each segment, and single writes leave several.
    pub fn merge_small_index(&self) {
        const MAX_WORDS: i64 = 1_000_000;
        self.write_if_free(|tx| {
            let sql = "SELECT coalesce(min(segid) < max(segid), 0) FROM search_index_idx";
            if self.options.fts
                && tx.conn.total_changes() > 0
                && tx.index_is_current()?
                && tx.index_size()?.1 <= MAX_WORDS
                && tx.column::<bool>(sql, [])?[0]
            {
                tx.run(
                    "INSERT INTO search_index (search_index) VALUES ('optimize')",
                    [],
                )?;
            }
            Ok(())
        });
    }

    pub fn rebuild_index(&self, progress: &dyn Progress) -> Result<()> {
        self.write(|tx| tx.refuse_newer_index())?;
        // Dropping a table with damaged pages fails, or frees pages that are another table's.
        let is_sound = matches!(self.read(Db::fault_in_index_pages), Ok(None));
        if !is_sound || self.write(|tx| tx.reset_index()).is_err() {
            self.write(|tx| {
                TABLES.iter().try_for_each(|table| tx.disown(table))?;
                tx.set_meta(VERSION_KEY, 0)
            })?;
            super::lock(&self.writer).conn.execute_batch("VACUUM")?;
        }
        self.catch_up_index(progress)
    }
}

impl super::Store {
    /// Lets a reader catch the index up, since that changes nothing that the user has stored.
    pub fn refresh_index(self: &std::sync::Arc<Self>) -> Result<()> {
        StoreWriter(self.clone()).catch_up_index(&crate::progress::Unwatched)
    }

    /// What is wrong with the index, if anything. Reads all of it.
    pub fn index_fault(self: &std::sync::Arc<Self>) -> Result<Option<String>> {
        self.read(|db| {
            if !db.index_has_our_version()? {
                return Ok(None);
            }
            Ok(db
                .compare_index()
                .unwrap_or_else(|error| Some(error.to_string())))
        })
    }
}

impl Db {
    fn fault_in_index_pages(&self) -> Result<Option<String>> {
        let mut faults = TABLES
            .iter()
            .filter_map(|table| self.fault_in(table).transpose());
        faults.next().transpose()
    }

    fn compare_index(&self) -> Result<Option<String>> {
        if let Some(fault) = self.fault_in_index_pages()? {
            return Ok(Some(fault));
        }
        let waiting: super::NumberSet = self
            .column("SELECT number FROM unindexed", [])?
            .into_iter()
            .collect();
        let (mut differing, mut rows, mut labels) = (0, 0, LabelChanges::default());
        self.each_memory(&Filter::with_status(Status::Any), |memory| {
            let indexed = self.indexed_row(memory.number)?;
            let indexed = indexed.map(|(_, tokens, own_labels)| {
                labels.note(&own_labels, memory.number, true);
                (tokens, own_labels)
            });
            rows += i64::from(indexed.is_some());
            let expected = memory.is_current().then(|| {
                (
                    IndexEntry::of(&memory.fields).tokens,
                    labels_of(&memory.fields),
                )
            });
            differing += i64::from(indexed != expected && !waiting.contains(&memory.number));
            Ok(())
        })?;
        if waiting.is_empty() {
            differing += self.column::<i64>("SELECT count(*) FROM search_index", [])?[0] - rows;
            if differing == 0 && !self.labels_agree(labels)? {
                return Ok(Some("its lists of scopes, tags and kinds are wrong".into()));
            }
        }
        Ok((differing > 0).then(|| format!("it disagrees with {differing} of the memories")))
    }
}
