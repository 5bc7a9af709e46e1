//! What every parser gives.

use std::fmt;

use serde::Serialize;

use crate::error::Result;
use crate::model::{Memory, Record, Timestamp, digest};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Larder,
    Kb,
    LinksEnos,
    Engram,
    ServerMemory,
    CortexGraph,
    Markdown,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Larder => "larder",
            Self::Kb => "mcp-kb-sqlite",
            Self::LinksEnos => "links-enos",
            Self::Engram => "engram",
            Self::ServerMemory => "server-memory",
            Self::CortexGraph => "cortexgraph",
            Self::Markdown => "markdown",
        }
    }

    /// Whether an id means the same memory in any file, unlike a row number or a file name.
    pub fn has_random_ids(self) -> bool {
        matches!(self, Self::LinksEnos | Self::CortexGraph)
    }
}

#[derive(Debug)]
pub struct ParsedSource {
    pub format: Format,
    pub entries: Vec<Entry>,
    /// Relations that the source keeps apart from its records, oldest first.
    pub links: Vec<Link>,
    /// The highest integer id that the source ever gave out.
    pub last_number: i64,
    /// What could not be read.
    pub problems: Vec<Issue>,
    /// What was read and is not meant to come in.
    pub left_out: Vec<Issue>,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct Entry {
    /// Where a person finds it in the source.
    pub place: String,
    /// Tells it from the source's other records, whatever is later edited.
    pub origin: Option<String>,
    pub record: Record,
}

/// A relation between two records, by their ids or aliases in the source.
#[derive(Debug)]
pub struct Link {
    pub place: String,
    pub from: String,
    pub to: String,
    pub rel: String,
    pub created_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Issue {
    pub place: String,
    pub reason: String,
}

impl Issue {
    pub fn new(place: impl Into<String>, reason: impl ToString) -> Self {
        Self {
            place: place.into(),
            reason: reason.to_string(),
        }
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.place, self.reason)
    }
}

/// Like `Record::to_memory`, for a state that a store may have been in. There, an entry of the
/// `kb` toolset with nothing but a title stays valid after it has given up its key.
pub fn stored_memory(record: &Record, scope: &str, now: Timestamp) -> Result<Memory> {
    if record.key.is_some() || !record.content.trim().is_empty() {
        return record.to_memory(scope, now);
    }
    let keyed = Record {
        key: Some("given up".into()),
        ..record.clone()
    };
    let mut memory = keyed.to_memory(scope, now)?;
    memory.fields.key = None;
    Ok(memory)
}

impl ParsedSource {
    pub(super) fn new(format: Format) -> Self {
        Self {
            format,
            entries: Vec::new(),
            links: Vec::new(),
            last_number: 0,
            problems: Vec::new(),
            left_out: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Adds a record that is known by its id, or the reason why it could not be read.
    pub(super) fn add(&mut self, place: String, record: Result<Record>) {
        self.add_with_origin(place, record, |record| record.id.clone());
    }

    pub(super) fn add_with_origin(
        &mut self,
        place: String,
        record: Result<Record>,
        origin: impl FnOnce(&Record) -> Option<String>,
    ) {
        if let Some(record) = self.accept(&place, record) {
            self.entries.push(Entry {
                place,
                origin: origin(&record),
                record,
            });
        }
    }

    /// Adds a row of a table. Its creation time tells it from the row of the same number in a
    /// database that later replaced this one.
    pub(super) fn add_row(&mut self, place: String, record: Result<Record>) {
        self.add_with_origin(place, record, |record| {
            let created = record.created_at.unwrap_or_default().millis();
            Some(format!("{}@{created}", record.id.as_ref()?))
        });
    }

    /// Gives what was read, or notes the problem.
    pub(super) fn accept<T>(&mut self, place: &str, read: Result<T>) -> Option<T> {
        read.map_err(|error| self.problems.push(Issue::new(place, error)))
            .ok()
    }

    /// Changes when a record or a relation does, and not when a database merely checkpoints.
    pub fn fingerprint(&self) -> String {
        let records = self
            .entries
            .iter()
            .map(|entry| digest(serde_json::to_vec(&entry.record).unwrap_or_default()));
        let links = self
            .links
            .iter()
            .map(|link| digest([&*link.from, &link.to, &link.rel].join("\0")));
        digest(records.chain(links).collect::<String>())
    }
}
