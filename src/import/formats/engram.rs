//! engram's database, its export and the `.engram` folder that teams commit. All name their fields
//! alike. The folder holds gzipped chunks, each an export of what was new on one machine.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::database::Database;
use super::json::{Document, Text, parse_row};
use super::row::{Row, Rows};
use super::{Entry, Format, Issue, Link, ParsedSource};
use crate::error::{Error, Result};
use crate::files::folder_of;
use crate::model::{Record, Timestamp};

pub const DATABASE: &str = "engram.db";
const MANIFEST: &str = "manifest.json";
const CHUNKS: &str = "chunks";
const CHUNK_SUFFIX: &str = ".jsonl.gz";

pub fn read(database: &Database) -> Result<ParsedSource> {
    let mut log = Log::new(false);
    log.add_all("", database.rows("observations")?, Log::add_observation);
    log.add_all("", database.rows("memory_relations")?, Log::add_relation);
    log.sessions = database.rows("sessions")?.len();
    log.prompts = database.rows("user_prompts")?.len();
    Ok(log.finish())
}

pub fn read_export(document: &Document) -> Result<ParsedSource> {
    let mut log = Log::new(false);
    log.add_document("", document)?;
    Ok(log.finish())
}

/// Returns the folder of chunks, when `path` is an `.engram` folder, its manifest or that folder.
pub fn chunks_of(path: &Path) -> Option<PathBuf> {
    let is_part = path.ends_with(MANIFEST) || path.ends_with(CHUNKS);
    let chunks = if is_part { folder_of(path) } else { path }.join(CHUNKS);
    (!chunk_names(&chunks).ok()?.is_empty()).then_some(chunks)
}

/// Reads every chunk, also one that a merge has left out of the manifest.
pub fn read_chunks(chunks: &Path) -> Result<ParsedSource> {
    let mut log = Log::new(true);
    let mut names = chunk_names(chunks).map_err(Error::io("list", chunks))?;
    let listed = listed_chunks(&folder_of(chunks).join(MANIFEST)).unwrap_or_default();
    let mut missing = Vec::from_iter(
        listed
            .keys()
            .filter(|name| names.binary_search(name).is_err()),
    );
    missing.sort();
    for name in missing {
        let reason =
            "the manifest lists it, and it is missing. Pull, or ask for it to be committed";
        log.parsed
            .problems
            .push(Issue::new(format!("{CHUNKS}/{name}"), reason));
    }
    names.sort_by_key(|name| (!listed.contains_key(name), listed.get(name).copied()));
    for name in names {
        let place = format!("{CHUNKS}/{name}");
        let added = Text::read(&chunks.join(name))
            .and_then(|text| log.add_document(&format!("{place}, "), &text.document()?));
        log.parsed.accept(&place, added);
    }
    Ok(log.finish())
}

/// Returns the names of the chunks, sorted.
fn chunk_names(chunks: &Path) -> std::io::Result<Vec<String>> {
    let files = fs::read_dir(chunks)?.flatten();
    let names = files.filter_map(|file| file.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| name.ends_with(CHUNK_SUFFIX)).collect();
    names.sort();
    Ok(names)
}

/// Returns when each chunk in the manifest was made, and its place there.
fn listed_chunks(manifest: &Path) -> Result<HashMap<String, (Option<Timestamp>, usize)>> {
    let text = Text::read(manifest)?;
    let document = text.document()?;
    let chunk = |(index, (_, row)): (usize, (String, Result<Row>))| {
        let mut row = row?;
        Ok((
            row.required("id")? + CHUNK_SUFFIX,
            (row.time("created_at")?, index),
        ))
    };
    document.rows("chunks")?.enumerate().map(chunk).collect()
}

/// The newest state of each observation and relation.
struct Log {
    parsed: ParsedSource,
    /// It comes from several machines, so a row number does not identify an observation.
    is_shared: bool,
    /// Where each observation is among the entries.
    observations: HashMap<String, usize>,
    /// Where each relation is among the links.
    relations: HashMap<String, usize>,
    /// A relation that is not judged, or that was taken back, is `None`.
    links: Vec<Option<Link>>,
    sessions: usize,
    prompts: usize,
}

impl Log {
    fn new(is_shared: bool) -> Self {
        Self {
            parsed: ParsedSource::new(Format::Engram),
            is_shared,
            observations: HashMap::new(),
            relations: HashMap::new(),
            links: Vec::new(),
            sessions: 0,
            prompts: 0,
        }
    }

    fn add_document(&mut self, prefix: &str, document: &Document) -> Result<()> {
        self.add_all(
            prefix,
            document.rows("observations")?,
            Self::add_observation,
        );
        self.add_all(prefix, document.rows("relations")?, Self::add_relation);
        self.add_all(prefix, document.rows("mutations")?, Self::add_mutation);
        self.sessions += document.rows("sessions")?.count();
        self.prompts += document.rows("prompts")?.count();
        Ok(())
    }

    fn add_all(
        &mut self,
        prefix: &str,
        rows: impl Rows,
        add: fn(&mut Self, &str, Row) -> Result<()>,
    ) {
        for (place, row) in rows {
            let place = format!("{prefix}{place}");
            let added = row.and_then(|row| add(self, &place, row));
            self.parsed.accept(&place, added);
        }
    }

    fn add_observation(&mut self, place: &str, row: Row) -> Result<()> {
        if !row.has("content") && !row.has("title") {
            return Err(Error::Invalid("it has no content".into()));
        }
        let record = record(row)?;
        let (sync_id, row_name) = (
            record.aliases.first().cloned(),
            ParsedSource::row_origin(&record),
        );
        let name = sync_id.or(row_name.clone());
        let origin = if self.is_shared {
            name.clone()
        } else {
            row_name.or(name.clone())
        };
        let entries = &mut self.parsed.entries;
        let index = name.map(|name| *self.observations.entry(name).or_insert(entries.len()));
        let entry = Entry {
            place: place.into(),
            origin,
            record,
        };
        match index.and_then(|index| entries.get_mut(index)) {
            // A mutation repeats an observation without its row number and counts.
            Some(known)
                if entry.record.id.is_none()
                    && entry.record.updated_at <= known.record.updated_at => {}
            Some(known) if entry.record.updated_at < known.record.updated_at => {}
            Some(known) => *known = entry,
            None => entries.push(entry),
        }
        Ok(())
    }

    fn add_relation(&mut self, place: &str, mut row: Row) -> Result<()> {
        let name = row.label("sync_id")?;
        let link = link(place, row)?;
        if let Some(earlier) = name.and_then(|name| self.relations.insert(name, self.links.len())) {
            self.links[earlier] = None;
        }
        self.links.push(link);
        Ok(())
    }

    /// Applies a change to an observation or a relation, which is JSON inside a string.
    fn add_mutation(&mut self, place: &str, mut row: Row) -> Result<()> {
        let (entity, key) = (
            row.required("entity")?,
            row.label("entity_key")?.unwrap_or_default(),
        );
        let is_deletion = row.label("op")?.as_deref() == Some("delete");
        let mut payload = || parse_row(&row.text("payload")?.unwrap_or_else(|| "{}".into()));
        match (entity.as_str(), is_deletion) {
            ("observation", false) => self.add_observation(place, payload()?)?,
            ("relation", false) => self.add_relation(place, payload()?)?,
            ("observation", true) => {
                if let Some(index) = self.observations.get(&key) {
                    let record = &mut self.parsed.entries[*index].record;
                    (record.deleted, record.key) = (true, None);
                    record.deleted_at = payload()?.time("deleted_at")?;
                }
            }
            ("relation", true) => {
                if let Some(index) = self.relations.get(&key) {
                    self.links[*index] = None;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(self) -> ParsedSource {
        let Self {
            mut parsed,
            sessions,
            prompts,
            ..
        } = self;
        parsed.links = self.links.into_iter().flatten().collect();
        // engram itself saves observations that say nothing.
        let is_empty = |Entry { record, .. }: &mut Entry| {
            record.content.trim().is_empty() && (record.key.is_none() || record.title.is_none())
        };
        let empty = parsed.entries.extract_if(.., is_empty);
        parsed
            .left_out
            .extend(empty.map(|entry| Issue::new(entry.place, "it has no content")));
        if sessions + prompts > 0 {
            parsed.warnings.push(format!(
                "engram's log of sessions ({sessions}) and prompts ({prompts}) stays behind: \
                 only observations become memories"
            ));
        }
        parsed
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

/// Reads a relation. engram suggests many, which count only once they have been judged.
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
