//! The database of links-enos. Its export is read like ours.

use super::database::Database;
use super::row::Row;
use super::{Format, ParsedSource};
use crate::error::Result;
use crate::model::Record;

pub fn read(database: &Database) -> Result<ParsedSource> {
    let mut parsed = ParsedSource::new(Format::LinksEnos);
    for (place, row) in database.rows("memories")? {
        parsed.add(place, row.and_then(record));
    }
    Ok(parsed)
}

pub fn is_id(id: &str) -> bool {
    id.strip_prefix("mem_")
        .is_some_and(|hex| hex.len() == 12 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn record(mut row: Row) -> Result<Record> {
    Ok(Record {
        id: row.label("uid")?,
        scope: row.label("scope")?,
        title: row.label("title")?,
        content: row.text("content")?.unwrap_or_default(),
        tags: row.list("tags")?,
        kind: row.label("kind")?,
        importance: row.number("importance")?,
        created_at: row.time("created_at")?,
        updated_at: row.time("updated_at")?,
        deleted_at: row.time("deleted_at")?,
        ..Record::default()
    })
}
