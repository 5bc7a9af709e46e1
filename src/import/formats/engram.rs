//! The database and the export of engram, which name their fields alike.

use super::database::Database;
use super::json::Document;
use super::row::{Row, Rows};
use super::{Format, Link, ParsedSource};
use crate::error::Result;
use crate::model::Record;

pub fn read(database: &Database) -> Result<ParsedSource> {
    let mut parsed = observations(database.rows("observations")?);
    for (place, row) in database.rows("memory_relations")? {
        let link = parsed.accept(&place, row.and_then(|row| link(&place, row)));
        parsed.links.extend(link.flatten());
    }
    let (sessions, prompts) = (database.rows("sessions")?, database.rows("user_prompts")?);
    note_the_logs(&mut parsed, sessions.len(), prompts.len());
    Ok(parsed)
}

pub fn read_export(document: &Document) -> Result<ParsedSource> {
    let mut parsed = observations(document.rows("observations")?.collect());
    let (sessions, prompts) = (document.rows("sessions")?, document.rows("prompts")?);
    note_the_logs(&mut parsed, sessions.count(), prompts.count());
    Ok(parsed)
}

fn observations(rows: Rows) -> ParsedSource {
    let mut parsed = ParsedSource::new(Format::Engram);
    for (place, row) in rows {
        parsed.add_row(place, row.and_then(record));
    }
    parsed
}

fn note_the_logs(parsed: &mut ParsedSource, sessions: usize, prompts: usize) {
    if sessions + prompts > 0 {
        parsed.warnings.push(format!(
            "engram's log of sessions ({sessions}) and prompts ({prompts}) stays behind: \
             only observations become memories"
        ));
    }
}

fn record(mut row: Row) -> Result<Record> {
    let number: Option<i64> = row.count("id")?;
    let deleted_at = row.time("deleted_at")?;
    // Its scope is `project` or `personal`, and its project is what we call a scope.
    let audience = row.label("scope")?;
    let times_written: u32 = row.count("duplicate_count")?.unwrap_or(1);
    Ok(Record {
        id: number.map(|number| number.to_string()),
        number,
        aliases: Vec::from_iter(row.label("sync_id")?),
        scope: row.label("project")?,
        // There, a deleted observation gives its key up to the next one.
        key: row.label("topic_key")?.filter(|_| deleted_at.is_none()),
        title: row.label("title")?,
        content: row.text("content")?.unwrap_or_default(),
        tags: Vec::from_iter(audience.filter(|scope| !scope.eq_ignore_ascii_case("project"))),
        kind: row.label("type")?,
        importance: row.flag("pinned")?.then_some(1.0),
        created_at: row.time("created_at")?,
        updated_at: row.time("updated_at")?,
        last_used_at: row.time("last_seen_at")?,
        use_count: times_written.saturating_sub(1),
        deleted_at,
        ..Record::default()
    })
}

/// Later versions suggest relations, which count only once they have been judged.
fn link(place: &str, mut row: Row) -> Result<Option<Link>> {
    let rel = row.label("relation")?.unwrap_or_default();
    if row.label("judgment_status")?.as_deref() != Some("judged") || rel == "not_conflict" {
        return Ok(None);
    }
    Ok(Some(Link {
        place: place.into(),
        from: row.required("source_id")?,
        to: row.required("target_id")?,
        rel,
        created_at: row.time("created_at")?,
    }))
}
