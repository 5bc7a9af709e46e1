//! The knowledge graph of @modelcontextprotocol/server-memory. An entity is one memory.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::json::Document;
use super::row::{Row, Rows};
use super::{Entry, Format, Link, ParsedSource};
use crate::error::{Error, Result};
use crate::model::Record;
use crate::text::{fold, one_line};

/// What its `read_graph` tool answers.
pub fn read_graph(document: &Document) -> Result<ParsedSource> {
    let rows = document
        .rows("entities")?
        .chain(document.rows("relations")?);
    Ok(read(rows))
}

pub fn read(rows: impl Rows) -> ParsedSource {
    let mut graph = Graph {
        parsed: ParsedSource::new(Format::ServerMemory),
        entities: HashMap::new(),
        observations: HashSet::new(),
    };
    for (place, row) in rows {
        let added = row.and_then(|row| graph.add(&place, row));
        graph.parsed.accept(&place, added);
    }
    for Entry { record, .. } in &mut graph.parsed.entries {
        if record.content.is_empty() {
            record.content = record.title.clone().unwrap_or_default();
        }
    }
    graph.correct_spellings();
    graph.parsed
}

struct Graph {
    parsed: ParsedSource,
    /// Name to index among the entries.
    entities: HashMap<String, usize>,
    /// What has been said of the entity at each index.
    observations: HashSet<(usize, String)>,
}

impl Graph {
    fn add(&mut self, place: &str, mut row: Row) -> Result<()> {
        let kind = row.label("type")?.map(|kind| kind.to_lowercase());
        match (kind.as_deref(), row.has("from")) {
            (Some("entity"), _) | (None, false) => self.add_entity(place, row),
            (Some("relation"), _) | (None, true) => self.add_relation(place, row),
            (Some(other), _) => Err(Error::Invalid(format!(
                "its type is {other:?}, where \"entity\" or \"relation\" was expected"
            ))),
        }
    }

    /// Writers that race leave an entity on two lines, whose observations both count.
    fn add_entity(&mut self, place: &str, mut row: Row) -> Result<()> {
        let name = row.required("name")?;
        let kind = row.label("entityType")?.map(|kind| one_line(&kind));
        let observations = observations(&mut row)?;
        let entries = &mut self.parsed.entries;
        let index = *self.entities.entry(name.clone()).or_insert(entries.len());
        let is_repeat = index < entries.len();
        if !is_repeat {
            entries.push(Entry {
                place: place.into(),
                origin: Some(name.clone()),
                record: Record {
                    id: Some(name.clone()),
                    title: Some(name),
                    kind,
                    ..Record::default()
                },
            });
        }
        let content = &mut entries[index].record.content;
        for observation in observations {
            let item = format!("- {observation}");
            if !self.observations.insert((index, observation)) && is_repeat {
                continue;
            }
            if !content.is_empty() {
                content.push('\n');
            }
            content.push_str(&item);
        }
        Ok(())
    }

    /// The server never checks a relation's ends, so `postgres` may stand for `Postgres`.
    fn correct_spellings(&mut self) {
        let mut names: HashMap<String, Vec<&String>> = HashMap::new();
        for name in self.entities.keys() {
            names.entry(fold(name)).or_default().push(name);
        }
        let links = self.parsed.links.iter_mut();
        for end in links.flat_map(|link| [&mut link.from, &mut link.to]) {
            if let Some([only]) = names.get(&fold(end)).map(Vec::as_slice) {
                end.clone_from(only);
            }
        }
    }

    fn add_relation(&mut self, place: &str, mut row: Row) -> Result<()> {
        self.parsed.links.push(Link {
            place: place.into(),
            from: row.required("from")?,
            to: row.required("to")?,
            rel: row.label("relationType")?.unwrap_or_default(),
            created_at: None,
        });
        Ok(())
    }
}

/// Unlike a list of tags, a lone observation is not split at its commas.
fn observations(row: &mut Row) -> Result<Vec<String>> {
    let items = match row.value("observations") {
        Some(Value::Array(items)) => items,
        other => Vec::from_iter(other),
    };
    let items = items.into_iter().filter(|item| !super::row::is_empty(item));
    items
        .map(|item| match item {
            Value::String(text) => Ok(text),
            Value::Number(number) => Ok(number.to_string()),
            _ => Err(Error::Invalid("an observation is not text".into())),
        })
        .collect()
}
