//! The store of CortexGraph, once called Mnemex: two logs in which the last line of an id wins.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::json::Text;
use super::row::{Row, Rows, is_empty};
use super::{Format, Issue, Link, ParsedSource};
use crate::error::Result;
use crate::files::folder_of;
use crate::model::Record;
use crate::model::fields::DEFAULT_IMPORTANCE;

pub const MEMORIES: &str = "memories.jsonl";
const RELATIONS: &str = "relations.jsonl";

pub fn file_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut files = std::fs::read_dir(folder).ok()?.flatten();
    let file = files.find(|file| file.file_name().eq_ignore_ascii_case(name))?;
    Some(file.path())
}

/// `lines` are those of `memories`. Its relations are in a file beside it.
pub fn read(lines: impl Rows, memories: &Path) -> Result<ParsedSource> {
    let mut parsed = ParsedSource::new(Format::CortexGraph);
    for (place, record) in replay(lines, memories, &mut parsed, record) {
        match record {
            Some(record) => parsed.add(place, Ok(record)),
            None => parsed
                .left_out
                .push(Issue::new(place, "it was deleted there")),
        }
    }
    if let Some(relations) = file_in(folder_of(memories), RELATIONS) {
        let text = Text::read(&relations)?;
        let links = replay(text.lines(), &relations, &mut parsed, link).into_iter();
        parsed.links = links
            .filter_map(|(place, link)| Some(Link { place, ..link? }))
            .collect();
    }
    Ok(parsed)
}

/// The last readable state of each id, in the order of their first lines. `None` is a deletion.
fn replay<T>(
    lines: impl Rows,
    file: &Path,
    parsed: &mut ParsedSource,
    read: fn(String, Row) -> Result<T>,
) -> Vec<(String, Option<T>)> {
    let name = file.file_name().unwrap_or_default().display();
    let mut states = Vec::new();
    let mut index_of = HashMap::new();
    for (line, row) in lines {
        let place = format!("{name}, {line}");
        if row.as_ref().is_ok_and(Row::is_marker) {
            continue;
        }
        let change = row.and_then(|mut row| {
            let id = row.required("id")?;
            let state = (!row.flag("_deleted")?).then(|| read(id.clone(), row));
            Ok((id, state.transpose()?))
        });
        if let Some((id, state)) = parsed.accept(&place, change) {
            let index = *index_of.entry(id).or_insert(states.len());
            match states.get_mut(index) {
                Some(earlier) => *earlier = (place, state),
                None => states.push((place, state)),
            }
        }
    }
    states
}

fn record(id: String, mut row: Row) -> Result<Record> {
    let mut meta = row.row("meta")?;
    let tags = meta.list("tags")?;
    let mut details = meta.rest();
    let entities = row.value("entities").filter(|entities| !is_empty(entities));
    details.extend(entities.map(|entities| ("entities".to_owned(), entities)));
    let mut details = serde_json::Value::from(details);
    details.sort_all_objects();
    let note = row.label("promoted_to")?;
    Ok(Record {
        id: Some(id),
        content: row.text("content")?.unwrap_or_default(),
        data: (!is_empty(&details)).then(|| details.to_string()),
        tags,
        importance: row.number("strength")?.map(importance),
        created_at: row.time("created_at")?,
        last_used_at: row.time("last_used")?,
        use_count: row.count("use_count")?.unwrap_or(0),
        promoted_to: note
            .map(|path| ("obsidian".into(), path))
            .into_iter()
            .collect(),
        ..Record::default()
    })
}

/// Its strength is 1 by default and 2 at most. Ours stops short of 1, which would pin the memory.
fn importance(strength: f64) -> f64 {
    let importance = DEFAULT_IMPORTANCE + (strength.clamp(0.0, 2.0) - 1.0) * 0.45;
    (importance * 100.0).round() / 100.0
}

fn link(_id: String, mut row: Row) -> Result<Link> {
    Ok(Link {
        place: String::new(),
        from: row.required("from_memory_id")?,
        to: row.required("to_memory_id")?,
        rel: row.label("relation_type")?.unwrap_or_default(),
        created_at: row.time("created_at")?,
    })
}
