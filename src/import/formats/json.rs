//! JSON and JSON Lines: cutting a file into rows, and telling whose they are.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;

use super::limits::{self, MAX_PROBLEMS, MAX_VALUES_IN_RECORD};
use super::row::{Row, Rows, is_same_name};
use super::{Issue, ParsedSource, cortexgraph, engram, export, server_memory, unknown_format};
use crate::error::{Error, Result};
use crate::files::decode_text;
use crate::text::replace_lone_surrogates;

pub struct Text {
    text: String,
    /// Lines that were not UTF-8, in order. They are blank in `text`.
    undecodable: Vec<usize>,
}

/// A file that is one JSON object, with its lists not yet parsed.
pub struct Document<'a> {
    text: &'a str,
    fields: BTreeMap<String, &'a RawValue>,
}

pub fn read(text: Text, path: &Path) -> Result<ParsedSource> {
    let whole = text.text.trim_end_matches(is_padding);
    let start = whole.trim_start();
    if start.is_empty() && text.undecodable.is_empty() {
        return Err(unknown_format(path, "it is empty"));
    }
    let damage = match Document::parse(whole) {
        Ok(document) if text.undecodable.is_empty() => match read_document(&document, path) {
            Some(parsed) => return parsed,
            None => None,
        },
        Ok(_) => None,
        Err(error) => Some(error),
    };
    if (damage.is_none() || !is_meant_as_document(start))
        && let Some(parsed) = read_lines(&text, path)
    {
        return parsed;
    }
    let damaged = |cause| Error::Invalid(format!("cannot import {}: {cause}", path.display()));
    Err(match (damage, text.undecodable.first()) {
        _ if !start.is_empty() && !start.starts_with(['{', '[']) => {
            unknown_format(path, "it is neither JSON nor a database")
        }
        (_, Some(line)) => damaged(format!("line {line}: {}", not_utf8())),
        (Some(error), _) if error.is_eof() => {
            damaged(format!("the JSON is cut short ({error}). Export it again"))
        }
        (Some(error), _) => damaged(format!("the JSON is damaged ({error}). Mend it there")),
        (None, None) => unknown_format(path, "its JSON has no list of \"memories\""),
    })
}

/// Reads JSON Lines, or returns `None` when no early line is a record of a known format.
fn read_lines(text: &Text, path: &Path) -> Option<Result<ParsedSource>> {
    let rows = || text.lines().take(MAX_PROBLEMS).map(|(_, row)| row.ok());
    let is_only_marked =
        || rows().all(|row| row.is_some_and(|row| row.is_marker() && row.has("type")));
    let format = rows().find_map(|row| RowFormat::of(&row?));
    let format = format.or_else(|| is_only_marked().then_some(RowFormat::ServerMemory))?;
    let mut markers = Vec::new();
    let records = text.lines().filter(|(place, row)| {
        let is_marker = row.as_ref().is_ok_and(Row::is_marker);
        if is_marker && markers.len() < MAX_PROBLEMS {
            markers.push(Issue::new(
                place,
                "it is another tool's marker, and no record",
            ));
        }
        !is_marker
    });
    Some(format.read(records, path).map(|mut parsed| {
        parsed.left_out.append(&mut markers);
        parsed
    }))
}

fn read_document(document: &Document, path: &Path) -> Option<Result<ParsedSource>> {
    let has = |name| document.field(name).is_some();
    if has("memories") {
        Some(read_memories(document, path))
    } else if (has("observations") && !has("name")) || (has("mutations") && has("sessions")) {
        Some(engram::read_export(document))
    } else if has("entities") && has("relations") && !has("content") {
        Some(server_memory::read_graph(document))
    } else {
        None
    }
}

/// An export, or another tool's lines that someone has joined into a list.
fn read_memories(document: &Document, path: &Path) -> Result<ParsedSource> {
    let mut rows = document.rows("memories")?.peekable();
    while rows
        .next_if(|(_, row)| {
            row.as_ref()
                .is_ok_and(|row| row.is_marker() && row.has("type"))
        })
        .is_some()
    {}
    let first = rows.peek().and_then(|(_, row)| row.as_ref().ok());
    match first.and_then(RowFormat::of) {
        None | Some(RowFormat::Records) => Ok(export::read_document(document, rows)),
        Some(format) => format.read(rows, path),
    }
}

/// A damaged export can have whole records on lines of their own, and is still no JSON Lines.
fn is_meant_as_document(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    let head = &text[..text.floor_char_boundary(200)];
    serde_json::from_str::<&RawValue>(first_line).is_err()
        && (first_line.trim() == "[" || text.starts_with("[{") || head.contains("\"memories\""))
}

enum RowFormat {
    ServerMemory,
    CortexGraph,
    Records,
}

impl RowFormat {
    fn of(row: &Row) -> Option<Self> {
        let has_any = |names: &[&str]| names.iter().any(|name| row.has(name));
        if has_any(&["entityType", "relationType", "observations"])
            && !has_any(&["from_memory_id", "content"])
        {
            Some(Self::ServerMemory)
        } else if row.has("id")
            && has_any(&["meta", "last_used"])
            && !has_any(&["scope", "title", "tags"])
        {
            Some(Self::CortexGraph)
        } else {
            row.has("content").then_some(Self::Records)
        }
    }

    fn read(self, rows: impl Rows, path: &Path) -> Result<ParsedSource> {
        match self {
            Self::ServerMemory => Ok(server_memory::read(rows)),
            Self::CortexGraph => cortexgraph::read(rows, path),
            Self::Records => Ok(export::read(rows)),
        }
    }
}

impl Text {
    pub fn read(path: &Path) -> Result<Self> {
        Self::decode(limits::read_file(path)?, path)
    }

    /// One line that a crash cut within a character must not cost all the others.
    pub fn decode(bytes: Vec<u8>, path: &Path) -> Result<Self> {
        let mut undecodable = Vec::new();
        let mut text = match decode_text(&bytes) {
            Ok(text) => text,
            Err(error) if bytes.iter().take(4).any(|byte| *byte == 0) => {
                return Err(unknown_format(path, &error.to_string()));
            }
            Err(_) => {
                let lines = bytes.split(|byte| *byte == b'\n').zip(1..);
                let lines = lines.map(|(line, number)| {
                    str::from_utf8(line).unwrap_or_else(|_| {
                        undecodable.push(number);
                        ""
                    })
                });
                let text = lines.collect::<Vec<_>>().join("\n");
                text.trim_start_matches('\u{feff}').to_owned()
            }
        };
        if !text.contains('\n') && text.contains('\r') {
            text = text.replace('\r', "\n");
        }
        if let Cow::Owned(mended) = replace_lone_surrogates(&text) {
            text = mended;
        }
        Ok(Self { text, undecodable })
    }

    /// Parses the file as one JSON object.
    pub fn document(&self) -> Result<Document<'_>> {
        Document::parse(self.text.trim_matches(is_padding))
            .map_err(|error| Error::Invalid(format!("the JSON is damaged ({error})")))
    }

    /// Parses each line that is not blank, as it is asked for.
    pub fn lines(&self) -> impl Iterator<Item = (String, Result<Row>)> {
        let lines = self.text.split('\n').zip(1..);
        lines.filter_map(|(line, number)| {
            let row = match line.trim_matches(is_padding) {
                "" if self.undecodable.binary_search(&number).is_ok() => Err(not_utf8()),
                "" => return None,
                line => parse_row(line),
            };
            Some((format!("line {number}"), row))
        })
    }
}

impl<'a> Document<'a> {
    /// A bare list is taken for a list of memories.
    fn parse(text: &'a str) -> serde_json::Result<Self> {
        let fields = if text.trim_start().starts_with('[') {
            BTreeMap::from([("memories".into(), serde_json::from_str(text)?)])
        } else {
            serde_json::from_str(text)?
        };
        Ok(Self { text, fields })
    }

    pub fn value(&self, name: &str) -> Value {
        let parse = |raw: &RawValue| parse_value(raw.get()).ok();
        self.field(name).and_then(parse).unwrap_or_default()
    }

    /// Parses the objects of a list, one at a time.
    pub fn rows(&self, name: &str) -> Result<impl Iterator<Item = (String, Result<Row>)>> {
        let items: Option<Vec<&RawValue>> =
            serde_json::from_str(self.field(name).map_or("null", RawValue::get))
                .map_err(|_| Error::Invalid(format!("{name:?} must be a list of records")))?;
        let (mut line, mut counted) = (1, 0);
        let items = items.into_iter().flatten().enumerate();
        Ok(items.map(move |(index, item)| {
            let offset = item.get().as_ptr().addr() - self.text.as_ptr().addr();
            line += self.text[counted..offset].matches('\n').count();
            counted = offset;
            let place = format!("record {} ({name}[{index}], line {line})", index + 1);
            (place, parse_row(item.get()))
        }))
    }

    fn field(&self, name: &str) -> Option<&'a RawValue> {
        let mut fields = self.fields.iter();
        fields.find_map(|(other, raw)| is_same_name(other, name).then_some(*raw))
    }
}

pub fn parse_row(json: &str) -> Result<Row> {
    parse_value(json)?.try_into()
}

fn parse_value(json: &str) -> Result<Value> {
    if json.len() > MAX_VALUES_IN_RECORD && count_values(json) > MAX_VALUES_IN_RECORD {
        return Err(Error::Invalid(format!(
            "it holds more than {MAX_VALUES_IN_RECORD} values, which is too many for one record"
        )));
    }
    serde_json::from_str(json).map_err(|error| {
        // serde counts lines from the start of this record, which would mislead.
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        if cause == "recursion limit exceeded" {
            return Error::Invalid("it is nested 128 deep or more. Flatten it".into());
        }
        let column = error.column();
        Error::Invalid(format!(
            "it is not one whole JSON record ({cause} at column {column}). Mend it and import again"
        ))
    })
}

/// Counts about how many values JSON text holds, without parsing it.
fn count_values(json: &str) -> usize {
    let (mut count, mut in_string, mut bytes) = (0, false, json.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}

/// Besides white space, the marks that Windows leaves where files were joined.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}' || c == '\u{1a}'
}

fn not_utf8() -> Error {
    Error::Invalid("it is not UTF-8 or UTF-16 text. Save the file in the UTF-8 encoding".into())
}
