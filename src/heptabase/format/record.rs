//! The many lists of `All-Data.json`, brought down to a few kinds of record.

use serde_json::{Value, json};

use super::board::{Area, Direction};
use super::content::{Content, Target};
use super::{Kind, json};
use crate::model::Timestamp;
use crate::scalar;

/// The length of a title that is made of an object's first line.
const FIRST_LINE_CHARS: usize = 80;

pub enum Record {
    Object(Object),
    /// One place of an object on a whiteboard. Connections and sections refer to these.
    Placement {
        id: String,
        whiteboard: String,
        object: String,
        area: Area,
    },
    Connection {
        id: String,
        whiteboard: Option<String>,
        from: String,
        to: String,
        label: String,
        direction: Direction,
    },
    /// The name of a tag, file, property or property option.
    Name {
        id: String,
        name: String,
    },
    Pair(Pairing, String, String),
    Property {
        object: String,
        property: String,
        value: String,
    },
}

#[derive(Clone, Copy)]
pub enum Pairing {
    PlacementInSection,
    ObjectWithTag,
    NodeInMindMap,
    NodeUnderNode,
    NodeForCard,
}

pub struct Object {
    pub id: String,
    pub kind: Kind,
    pub title: String,
    /// ProseMirror JSON or Markdown.
    pub content: String,
    pub created: Option<Timestamp>,
    pub edited: Option<Timestamp>,
    pub space: Option<String>,
    pub is_trashed: bool,
    /// The whiteboard outside of which it does not exist.
    pub owner: Option<String>,
}

type Interpreter = fn(ItemFields) -> Option<Vec<Record>>;

#[rustfmt::skip]
const LISTS: &[(&str, Interpreter)] = &[
    ("cardList", |f| f.single(Kind::Note, f.document("content"))),
    ("journalList", journal),
    ("pdfCards", |f| f.single(Kind::Pdf, String::new())),
    ("mediaCards", |f| f.single(Kind::Media, f.media())),
    ("webCards", |f| f.single(Kind::Web, f.media())),
    ("highlightElements", highlight),
    ("whiteBoardList", |f| f.single(Kind::Whiteboard, String::new())),
    ("sections", |f| f.element(Kind::Section, String::new())),
    ("textElements", |f| f.element(Kind::Text, f.document("content"))),
    ("mediaElements", |f| f.element(Kind::Element, f.media())),
    ("cardInstances", |f| f.instance(&["cardId"])),
    ("journalInstances", |f| f.instance(&["journalDate"])),
    ("pdfCardInstances", |f| f.instance(&["pdfCardId", "cardId"])),
    ("mediaCardInstances", |f| f.instance(&["cardId", "mediaCardId"])),
    ("webCardInstances", |f| f.instance(&["cardId", "webCardId"])),
    ("highlightElementInstances", |f| f.instance(&["highlightElementId"])),
    ("mindMapInstances", |f| f.instance(&["mindMapId"])),
    ("whiteboardInstances", nested_whiteboard),
    ("connections", connection),
    ("sectionObjectRelations", |f| f.pair(Pairing::PlacementInSection, &["objectId"], "sectionId")),
    ("mindMapNodes", mind_map_node),
    ("mindMapTextNodes", |f| f.single(Kind::MindMapNode, f.document("content"))),
    ("mindMapCardNodes", |f| f.pair(Pairing::NodeForCard, &["id"], "cardId")),
    ("tagList", |f| Some(vec![f.name()?])),
    ("cardTagList", |f| f.pair(Pairing::ObjectWithTag, &["cardId", "objectId"], "tagId")),
    ("files", |f| Some(f.name().into_iter().collect())),
    ("properties", property),
    ("objectPropertyRelations", property_values),
];

/// Returns the canonical name of a list, if it is one that is read.
pub(super) fn known_list(name: &str) -> Option<&'static str> {
    let mut names = LISTS.iter().map(|(known, _)| *known);
    names.find(|known| known.eq_ignore_ascii_case(name))
}

/// Turns a list's item into records. Returns `None` when it lacks a field that it needs.
pub(super) fn interpret(list: &str, item: &Value) -> Option<Vec<Record>> {
    let fields = ItemFields(item);
    match LISTS.iter().find(|(known, _)| *known == list) {
        _ if item.is_null() => Some(Vec::new()),
        Some((_, interpreter)) => interpreter(fields),
        // Newer apps put new things on whiteboards, and connections lead to them.
        None if item["x"].is_number() => {
            let content = wrap(vec![fields.node("content"), fields.attachment()]);
            Some(fields.element(Kind::Element, content).unwrap_or_default())
        }
        None => Some(Vec::new()),
    }
}

#[derive(Clone, Copy)]
struct ItemFields<'a>(&'a Value);

impl ItemFields<'_> {
    fn text(self, name: &str) -> Option<String> {
        match self.0.get(name)? {
            Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    fn first(self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| self.text(name))
    }

    fn time(self, name: &str) -> Option<Timestamp> {
        Timestamp::parse_imported(&self.text(name)?).ok()
    }

    fn is_trashed(self) -> bool {
        scalar::boolean(&self.0["isTrashed"]) == Some(true)
    }

    /// Rich text, which is usually JSON inside a string and sometimes JSON itself.
    fn document(self, name: &str) -> String {
        match &self.0[name] {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            tree => tree.to_string(),
        }
    }

    /// Rich text as a node of a larger document.
    fn node(self, name: &str) -> Value {
        let document = self.document(name);
        let tree = json::parse(document.as_bytes()).filter(|tree: &Value| tree["type"].is_string());
        tree.unwrap_or_else(|| json!({"type": "paragraph", "text": document}))
    }

    fn attachment(self) -> Value {
        let (url, file) = (self.first(&["url", "link"]), self.text("fileId"));
        let kind = match self.0["type"].as_str() {
            _ if url.is_none() && file.is_none() => "paragraph",
            Some(kind @ ("image" | "video" | "audio")) => kind,
            _ => "file",
        };
        json!({"type": kind, "attrs": {"url": url, "fileId": file}})
    }

    fn media(self) -> String {
        let transcript = leaves(&self.0["transcript"], &["text", "content"]).join("\n");
        wrap(vec![
            self.attachment(),
            json!({"type": "paragraph", "text": transcript}),
        ])
    }

    fn object(self, id: String, kind: Kind, content: String) -> Object {
        let first_line = || {
            let text = plain_text(&content);
            let line = text.lines().map(str::trim).find(|line| !line.is_empty());
            line.unwrap_or("").chars().take(FIRST_LINE_CHARS).collect()
        };
        Object {
            id,
            kind,
            title: self.first(&["title", "name"]).unwrap_or_else(first_line),
            created: self.time("createdTime"),
            edited: self.time("lastEditedTime"),
            space: self.text("spaceId"),
            is_trashed: self.is_trashed(),
            owner: None,
            content,
        }
    }

    fn single(self, kind: Kind, content: String) -> Option<Vec<Record>> {
        Some(vec![Record::Object(self.object(
            self.text("id")?,
            kind,
            content,
        ))])
    }

    /// An object that is its own placement.
    fn element(self, kind: Kind, content: String) -> Option<Vec<Record>> {
        let mut records = self.instance(&["id"])?;
        records.push(Record::Object(Object {
            owner: self.text("whiteboardId"),
            ..self.object(self.text("id")?, kind, content)
        }));
        Some(records)
    }

    fn instance(self, object_fields: &[&str]) -> Option<Vec<Record>> {
        self.placement(self.text("whiteboardId")?, self.first(object_fields)?)
    }

    fn placement(self, whiteboard: String, object: String) -> Option<Vec<Record>> {
        let number = |name: &str| scalar::number(&self.0[name]).unwrap_or(0.0);
        let placement = Record::Placement {
            id: self
                .text("id")
                .unwrap_or_else(|| format!("{whiteboard}/{object}")),
            whiteboard,
            object,
            area: Area {
                x: number("x"),
                y: number("y"),
                width: number("width"),
                height: number("height"),
            },
        };
        Some(self.unless_trashed(placement))
    }

    fn pair(self, pairing: Pairing, first: &[&str], second: &str) -> Option<Vec<Record>> {
        Some(self.unless_trashed(Record::Pair(
            pairing,
            self.first(first)?,
            self.text(second)?,
        )))
    }

    fn name(self) -> Option<Record> {
        Some(Record::Name {
            id: self.text("id")?,
            name: self.text("name")?,
        })
    }

    fn unless_trashed(self, record: Record) -> Vec<Record> {
        if self.is_trashed() {
            Vec::new()
        } else {
            vec![record]
        }
    }
}

fn wrap(nodes: Vec<Value>) -> String {
    json!({"type": "doc", "content": nodes}).to_string()
}

fn plain_text(content: &str) -> String {
    Content::parse(content).render(&|_| Target::Missing).text
}

/// The texts and numbers in a value of unknown shape. Of an object's own, only those in `fields`.
fn leaves(value: &Value, fields: &[&str]) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) if text.starts_with(['{', '[']) => match json::parse(text.as_bytes()) {
            Some(inner @ (Value::Object(_) | Value::Array(_))) => leaves(&inner, fields),
            _ => vec![text.clone()],
        },
        Value::String(text) if text.is_empty() || text.starts_with("data:image/") => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(|item| leaves(item, fields)).collect(),
        Value::Object(_) if value["type"] == "doc" => vec![plain_text(&value.to_string())],
        Value::Object(object) => (object.iter())
            .filter(|(name, inner)| {
                inner.is_array() || inner.is_object() || fields.contains(&name.as_str())
            })
            .flat_map(|(_, inner)| leaves(inner, fields))
            .collect(),
        scalar => vec![scalar.to_string()],
    }
}

fn journal(fields: ItemFields) -> Option<Vec<Record>> {
    let date = fields.text("date")?;
    let mut journal = fields.object(date.clone(), Kind::Journal, String::new());
    journal.content = fields.document("content");
    journal.created = date.parse().ok().or(journal.created);
    journal.title = date;
    Some(vec![Record::Object(journal)])
}

fn highlight(fields: ItemFields) -> Option<Vec<Record>> {
    let quote = json!({"type": "blockquote", "content": [fields.node("highlight")]});
    fields.single(Kind::Highlight, wrap(vec![quote, fields.node("note")]))
}

fn nested_whiteboard(fields: ItemFields) -> Option<Vec<Record>> {
    match fields.text("containerId") {
        Some(parent) if fields.0["containerType"] != "map" => {
            fields.placement(parent, fields.text("whiteboardId")?)
        }
        _ => Some(Vec::new()),
    }
}

fn connection(fields: ItemFields) -> Option<Vec<Record>> {
    let has_arrow = |end| fields.text(end).map(|style| style != "none");
    let (begin, end) = (fields.text("beginId")?, fields.text("endId")?);
    let arrows = (
        has_arrow("beginStyle").unwrap_or(false),
        has_arrow("endStyle").unwrap_or(true),
    );
    let (from, to, direction) = match arrows {
        (false, true) => (begin, end, Direction::Forward),
        (true, false) => (end, begin, Direction::Forward),
        (true, true) => (begin, end, Direction::Both),
        (false, false) => (begin, end, Direction::None),
    };
    Some(fields.unless_trashed(Record::Connection {
        id: fields.text("id").unwrap_or_else(|| format!("{from}/{to}")),
        whiteboard: fields.text("whiteboardId"),
        label: plain_text(&fields.document("description")),
        from,
        to,
        direction,
    }))
}

fn mind_map_node(fields: ItemFields) -> Option<Vec<Record>> {
    let mut records = fields.pair(Pairing::NodeInMindMap, &["id"], "mindMapId")?;
    records.extend(
        fields
            .pair(Pairing::NodeUnderNode, &["id"], "parentId")
            .unwrap_or_default(),
    );
    Some(records)
}

/// A select property's values are the ids of options that its settings name.
fn property(fields: ItemFields) -> Option<Vec<Record>> {
    let lists = [&fields.0["options"], &fields.0["settings"]["options"]];
    let options = lists.into_iter().filter_map(Value::as_array).flatten();
    let names = options.filter_map(|option| ItemFields(option).name());
    Some(fields.name().into_iter().chain(names).collect())
}

fn property_values(fields: ItemFields) -> Option<Vec<Record>> {
    let (object, property) = (fields.text("objectId")?, fields.text("propertyId")?);
    let values = leaves(
        &fields.0["value"],
        &["value", "text", "name", "url", "start", "end"],
    );
    let record = |value| Record::Property {
        object: object.clone(),
        property: property.clone(),
        value,
    };
    Some(values.into_iter().map(record).collect())
}
