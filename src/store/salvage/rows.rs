//! Putting rows from a damaged file into a new one, leaving out what makes no sense.

use std::collections::BTreeSet;

use rusqlite::types::Value;
use rusqlite::{params, params_from_iter};

use super::btree::RawRow;
use crate::error::{Error, Result};
use crate::model::Fields;
use crate::store::Db;
use crate::store::schema::Table;

/// A larger number is damage, and would leave the search index no room for its own bits.
const MAX_NUMBER: i64 = 1 << 48;

pub struct RowWriter<'a> {
    db: &'a Db,
    cut: BTreeSet<i64>,
    /// The first failure to write, such as a full disk.
    failure: Option<Error>,
}

impl<'a> RowWriter<'a> {
    /// Starts the one transaction that fills `db`.
    pub fn new(db: &'a Db) -> Result<Self> {
        db.disable_constraints()?;
        db.conn.execute_batch("BEGIN; DELETE FROM meta")?;
        Ok(Self {
            db,
            cut: BTreeSet::new(),
            failure: None,
        })
    }

    /// Inserts a row, and says whether it was a sound row of this table.
    pub fn insert(&mut self, table: &Table, row: RawRow) -> bool {
        let inserted = if table.name == "memories" {
            self.insert_memory(table, row)
        } else if row.is_cut || !table.fits(&row.values) {
            Ok(false)
        } else {
            self.insert_row(table, &row)
        };
        self.note_failure(inserted)
    }

    /// Inserts a memory from outside the table's tree, unless it is erased or out of date.
    pub fn insert_stray_memory(&mut self, table: &Table, mut row: RawRow) {
        let insert = || {
            let value = |column| row.values.get(table.position(column)?).cloned();
            let (id, revision) = (value("id"), value("revision"));
            let sql = "SELECT 1 FROM erased WHERE number = ?1
                       UNION ALL SELECT 1 FROM memories WHERE id = ?2 AND revision >= ?3";
            let is_known = !self
                .db
                .column::<i64>(sql, params![row.rowid, id, revision])?
                .is_empty();
            if is_known || !table.fits(&row.values) || !has_its_hash(table, &row) {
                return Ok(false);
            }
            self.db.run("DELETE FROM memories WHERE id = ?", [id])?;
            let sql =
                "SELECT (SELECT max(number) + 1 FROM memories) FROM memories WHERE number = ?";
            row.rowid = self.db.column(sql, [row.rowid])?.pop().unwrap_or(row.rowid);
            self.insert_memory(table, row)
        };
        let inserted = { insert }();
        self.note_failure(inserted);
    }

    /// Commits, and returns the numbers of the memories that were cut short.
    pub fn finish(self) -> Result<BTreeSet<i64>> {
        self.failure.map_or(Ok(()), Err)?;
        // Migrations read some of this JSON, so it is mended before they run.
        self.db.conn.execute_batch(
            "UPDATE memories SET tags = '[]' WHERE NOT json_valid(tags);
             UPDATE memories SET files = NULL WHERE NOT json_valid(files);
             UPDATE memories SET promoted_to = NULL WHERE NOT json_valid(promoted_to);
             DELETE FROM revisions WHERE NOT json_valid(fields);
             DELETE FROM sync_bases WHERE NOT json_valid(entry);
             DELETE FROM meta WHERE key GLOB 'index_*'
                 OR key = 'changes' AND typeof(value) != 'integer'
                 OR key = 'store_id' AND (typeof(value) != 'text' OR value GLOB '*[^0-9a-f]*');
             INSERT OR IGNORE INTO meta VALUES ('store_id', lower(hex(randomblob(8)))), ('changes', 0);
             COMMIT",
        )?;
        Ok(self.cut)
    }

    fn insert_memory(&mut self, table: &Table, mut row: RawRow) -> Result<bool> {
        // Without NUL, a text that differs from its hash may have been edited by hand.
        let is_garbled =
            || text(table, &row, "content").contains('\0') && !has_its_hash(table, &row);
        if !(1..MAX_NUMBER).contains(&row.rowid) || !table.fits(&row.values) || is_garbled() {
            return Ok(false);
        }
        let mut is_inserted = self.insert_row(table, &row)?;
        if !is_inserted && let Some(key) = table.position("key") {
            // An older state of another memory may hold its key.
            row.values[key] = Value::Null;
            is_inserted = self.insert_row(table, &row)?;
        }
        if is_inserted && row.is_cut {
            self.cut.insert(row.rowid);
        }
        Ok(is_inserted)
    }

    fn insert_row(&self, table: &Table, row: &RawRow) -> Result<bool> {
        let rowid = Value::Integer(row.rowid);
        let values = table.columns.iter().zip(&row.values);
        let values = values.map(|(column, value)| if column.is_rowid { &rowid } else { value });
        let sql = format!(
            "INSERT OR IGNORE INTO {} ({}) VALUES ({})",
            table.name,
            table.column_list(row.values.len()),
            vec!["?"; row.values.len()].join(", "),
        );
        Ok(self.db.run(&sql, params_from_iter(values))? > 0)
    }

    fn note_failure(&mut self, inserted: Result<bool>) -> bool {
        inserted.unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            false
        })
    }
}

fn has_its_hash(table: &Table, row: &RawRow) -> bool {
    let fields = Fields {
        content: text(table, row, "content").to_owned(),
        ..Fields::default()
    };
    fields.content_hash() == text(table, row, "content_hash")
}

fn text<'a>(table: &Table, row: &'a RawRow, column: &str) -> &'a str {
    match table
        .position(column)
        .and_then(|position| row.values.get(position))
    {
        Some(Value::Text(text)) => text,
        _ => "",
    }
}
