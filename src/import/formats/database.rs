//! Reading another program's SQLite file, its write-ahead log included, and leaving no trace.

use std::fs;
use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Map, Value};

use super::row::Row;
use super::{Format, ParsedSource, engram, kb, links_enos, unknown_format};
use crate::error::{Error, Result};
use crate::files::with_suffix;
use crate::platform;

const ATTEMPTS: usize = 5;

pub struct Database(Connection);

/// A database that can be imported, which is known by one table and some of its columns.
struct Schema {
    format: Format,
    table: &'static str,
    columns: &'static [&'static str],
    read: fn(&Database) -> Result<ParsedSource>,
}

static SCHEMAS: [Schema; 3] = [
    Schema {
        format: Format::Kb,
        table: "entries",
        columns: &["id", "ns", "key", "title", "description"],
        read: kb::read,
    },
    Schema {
        format: Format::LinksEnos,
        table: "memories",
        columns: &["uid", "scope", "content", "tags"],
        read: links_enos::read,
    },
    Schema {
        format: Format::Engram,
        table: "observations",
        columns: &["id", "session_id", "type", "content"],
        read: engram::read,
    },
];

/// Returns the format of a database that can be imported. It is quick enough for every start.
pub fn format_of_database(path: &Path) -> Option<Format> {
    if !path.is_file() {
        return None;
    }
    // Stores of ours, the usual case, are told from the main file alone.
    let main_file = Database::open(path, "immutable=1").ok()?;
    if main_file.is_claimed().unwrap_or(false) {
        return None;
    }
    drop(main_file);
    Some(with_database(path, Database::schema).ok()??.format)
}

pub fn read(path: &Path) -> Result<ParsedSource> {
    let parsed = with_database(path, |database| match database.schema()? {
        Some(schema) => (schema.read)(database),
        None if database.has_columns("memories", &["number", "revision"])? => {
            Err(Error::Invalid(format!(
                "{0} is a Larder store. Export it with `larder --db {0} export --output FILE`, \
                 and import that file",
                path.display()
            )))
        }
        None => Err(unknown_format(path, "it is another program's database")),
    });
    parsed.map_err(|error| match error {
        // The usual advice is about our own stores.
        Error::Sqlite(cause) => Error::Invalid(format!(
            "cannot read {}: {cause}. Close the program that owns it, or try a backup of it",
            path.display()
        )),
        other => other,
    })
}

/// A plain read-only connection would create `-wal` and `-shm` files, and fail where it cannot.
fn with_database<T>(path: &Path, read: impl Fn(&Database) -> Result<T>) -> Result<T> {
    // The log lies beside the real file, not beside a link to it.
    let path = &dunce::canonicalize(path).map_err(Error::io("read", path))?;
    let (log, log_index) = (with_suffix(path, "-wal"), with_suffix(path, "-shm"));
    let stamps = || {
        [path, &log].map(|file| {
            let metadata = fs::metadata(file).ok()?;
            Some(platform::change_stamp(&metadata))
        })
    };
    for _ in 0..ATTEMPTS {
        let before = stamps();
        let is_in_use =
            log.exists() && log_index.exists() || with_suffix(path, "-journal").exists();
        if is_in_use {
            match Database::open(path, "readonly_shm=1").and_then(|database| read(&database)) {
                // Its owner may just have closed it.
                Err(_) if stamps() != before => continue,
                result => return result,
            }
        }
        let result = if log.exists() {
            read_copy(path, &read)
        } else {
            Database::open(path, "immutable=1").and_then(|database| read(&database))
        };
        // Neither way takes a lock, so a writer that came meanwhile spoils the result.
        if stamps() == before {
            return result;
        }
    }
    read(&Database::open(path, "")?)
}

/// A log without its index, as a backup leaves it, can only be read by rebuilding the index.
fn read_copy<T>(path: &Path, read: impl Fn(&Database) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir().map_err(Error::io("make a private copy of", path))?;
    let copy = folder.path().join("source.db");
    for suffix in ["", "-wal"] {
        let file = with_suffix(path, suffix);
        let copied = fs::File::open(&file).and_then(|mut original| {
            let mut options = platform::private_file();
            let options = options.write(true).create_new(true);
            std::io::copy(
                &mut original,
                &mut options.open(with_suffix(&copy, suffix))?,
            )
        });
        copied.map_err(Error::io("make a private copy of", &file))?;
    }
    let database = Database::open(&copy, "")?;
    read(&database)
}

impl Database {
    fn open(path: &Path, option: &str) -> Result<Self> {
        let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection =
            Connection::open_with_flags(format!("file:{path}?mode=ro&{option}"), flags)?;
        // One transaction, so that all tables are read as of one moment.
        connection.execute_batch("PRAGMA trusted_schema = OFF; BEGIN")?;
        Ok(Self(connection))
    }

    /// None of the tools that we read sets an application id.
    fn is_claimed(&self) -> Result<bool> {
        let id: i64 = self
            .0
            .pragma_query_value(None, "application_id", |row| row.get(0))?;
        Ok(id != 0)
    }

    fn schema(&self) -> Result<Option<&'static Schema>> {
        for schema in &SCHEMAS {
            if self.has_columns(schema.table, schema.columns)? && !self.is_claimed()? {
                return Ok(Some(schema));
            }
        }
        Ok(None)
    }

    /// Returns whether a table has these columns. A view does not count, as it could run without end.
    pub fn has_columns(&self, table: &str, columns: &[&str]) -> Result<bool> {
        let mut statement = self.0.prepare(
            "SELECT lower(c.name) FROM sqlite_schema t, pragma_table_info(t.name) c
             WHERE t.type = 'table' AND t.name = ?1 COLLATE NOCASE",
        )?;
        let found = statement.query_map([table], |row| row.get(0))?;
        let found: Vec<String> = found.collect::<Result<_, _>>()?;
        Ok(!found.is_empty()
            && columns
                .iter()
                .all(|name| found.iter().any(|has| has == name)))
    }

    /// Returns every row in the order of its making, and none when there is no such table.
    pub fn rows(&self, table: &'static str) -> Result<Vec<(String, Result<Row>)>> {
        if !self.has_columns(table, &[])? {
            return Ok(Vec::new());
        }
        let sql = format!("SELECT rowid, * FROM {table} ORDER BY rowid");
        let mut statement = self.0.prepare(&sql)?;
        let names: Vec<String> = statement.column_names().map(Into::into).collect();
        let rows = statement.query_map([], |row| {
            let place = format!("{table}, row {}", row.get::<_, i64>(0)?);
            let cells = names.iter().enumerate().skip(1);
            let cells =
                cells.map(|(index, name)| Ok((name.clone(), cell(name, row.get_ref(index)?)?)));
            Ok((place, cells.collect::<Result<Map<_, _>>>().map(Row::from)))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Returns the highest id that an `AUTOINCREMENT` table has given out, deleted rows included.
    pub fn last_id(&self, table: &str) -> Result<i64> {
        for (_, row) in self.rows("sqlite_sequence")? {
            let mut row = row?;
            if row.label("name")?.as_deref() == Some(table) {
                return Ok(row.count("seq")?.unwrap_or(0));
            }
        }
        Ok(0)
    }
}

fn cell(name: &str, value: ValueRef) -> Result<Value> {
    Ok(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) => str::from_utf8(bytes)
            .map_err(|_| Error::Invalid(format!("{name} is not UTF-8 text")))?
            .into(),
        // Vectors are not text, and this is an error only for a reader that wants text here.
        ValueRef::Blob(bytes) => str::from_utf8(bytes).map_or_else(
            |_| serde_json::json!({"binary bytes": bytes.len()}),
            Value::from,
        ),
    })
}
