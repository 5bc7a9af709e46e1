//! The database of mcp-kb-sqlite.

use super::database::Database;
use super::row::Row;
use super::{Format, Link, ParsedSource};
use crate::error::Result;
use crate::model::Record;

pub fn read(database: &Database) -> Result<ParsedSource> {
    let mut parsed = ParsedSource::new(Format::Kb);
    parsed.last_number = database.last_id("entries")?;
    for (place, row) in database.rows("entries")? {
        parsed.add_row(place, row.and_then(record));
    }
    for (place, row) in database.rows("relations")? {
        let link = parsed.accept(&place, row.and_then(|row| link(&place, row)));
        parsed.links.extend(link);
    }
    Ok(parsed)
}

fn record(mut row: Row) -> Result<Record> {
    let number: Option<i64> = row.count("id")?;
    Ok(Record {
        id: number.map(|number| number.to_string()),
        number,
        scope: row.label("ns")?,
        key: row.label("key")?,
        title: row.label("title")?,
        content: row.text("description")?.unwrap_or_default(),
        data: row.text("data")?,
        tags: row.list("tags")?,
        created_at: row.time("created_at")?,
        updated_at: row.time("updated_at")?,
        ..Record::default()
    })
}

fn link(place: &str, mut row: Row) -> Result<Link> {
    Ok(Link {
        place: place.into(),
        from: row.required("from_id")?,
        to: row.required("to_id")?,
        rel: row.label("rel")?.unwrap_or_default(),
        created_at: None,
    })
}
