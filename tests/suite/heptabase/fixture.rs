//! Invented backups.

use std::io::{Cursor, Write};
use std::path::PathBuf;

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::harness::{Client, Sandbox};

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn marked(text: &str, marks: &[&str]) -> Value {
    let marks: Vec<_> = marks.iter().map(|mark| json!({"type": mark})).collect();
    json!({"type": "text", "text": text, "marks": marks})
}

pub fn node(kind: &str, attrs: Value, content: &[Value]) -> Value {
    json!({"type": kind, "attrs": attrs, "content": content})
}

pub fn wrap(kind: &str, content: &[Value]) -> Value {
    node(kind, json!({}), content)
}

pub fn paragraph(words: &str) -> Value {
    wrap("paragraph", &[text(words)])
}

pub fn mention(id: &str) -> Value {
    wrap("paragraph", &[node("card", json!({"cardId": id}), &[])])
}

pub fn doc(blocks: &[Value]) -> String {
    wrap("doc", blocks).to_string()
}

/// A card that opens with its title, as the app's do.
pub fn card(id: &str, title: &str, blocks: &[Value]) -> Value {
    let heading = node("heading", json!({"level": 1}), &[text(title)]);
    json!({
        "id": id, "title": title, "content": doc(&[&[heading], blocks].concat()), "spaceId": "space",
        "createdTime": "2024-03-01T12:00:00.000Z", "lastEditedTime": "2024-03-02T12:00:00.000Z",
    })
}

pub fn with(mut record: Value, fields: Value) -> Value {
    record
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    record
}

pub fn boxed(id: &str, whiteboard: &str, [x, y, width, height]: [i32; 4]) -> Value {
    json!({"id": id, "whiteboardId": whiteboard, "x": x, "y": y, "width": width, "height": height})
}

/// A placement, whose id is the card's after `at-`.
pub fn place(card: &str, whiteboard: &str, x: i32, y: i32) -> Value {
    with(
        boxed(&format!("at-{card}"), whiteboard, [x, y, 100, 100]),
        json!({"cardId": card}),
    )
}

pub fn connect(from: &str, to: &str) -> Value {
    json!({
        "id": format!("{from}>{to}"), "whiteboardId": "garden", "beginId": from, "endId": to,
        "beginStyle": "none", "endStyle": "default", "description": "",
    })
}

/// A little of everything.
pub fn garden() -> Value {
    let picture = node(
        "image",
        json!({"src": "https://example.com/worm.png", "alt": "worm"}),
        &[],
    );
    let split = wrap(
        "paragraph",
        &[
            text("Turn the com"),
            marked("post heap", &["strong"]),
            text(" weekly."),
        ],
    );
    json!({
        "VERSION": "1.0",
        "cardInstances": [
            place("soil", "garden", 1020, 40), place("seeds", "garden", 1300, 20),
            place("water", "garden", 0, 0), place("pests", "garden", 0, 2000),
            with(place("water", "garden", 0, 3000), json!({"id": "water-again"})),
            place("binned", "garden", 5, 5), place("absent", "garden", 6, 6),
            place("spade", "shed", 0, 0), place("soil", "old", 0, 0),
        ],
        "cardList": [
            card("soil", "Soil", &[split, picture]),
            card("seeds", "Seeds", &[paragraph("Sow in March. 春天播种很好。"), mention("spade")]),
            with(card("water", "Water", &[paragraph("Café owners use C++ timers.")]), json!({"createdTime": "2023-01-31T23:00:00.000Z"})),
            card("pests", "Pests", &[paragraph("Slugs eat the heap of compost."), mention("binned")]),
            card("spade", "Spade", &[paragraph("Oil the handle."), mention("seeds")]),
            with(card("binned", "Binned secret", &[paragraph("compost")]), json!({"isTrashed": true})),
        ],
        "whiteBoardList": [
            {"id": "garden", "name": "Garden", "spaceId": "space", "createdTime": "2024-01-01T00:00:00.000Z"},
            {"id": "shed", "name": "Shed", "spaceId": "other", "createdTime": "2022-01-01T00:00:00.000Z"},
            {"id": "shelf", "name": "Shelf"},
            {"id": "old", "name": "Old plot", "isTrashed": true},
        ],
        "whiteboardInstances": [
            with(boxed("in-garden", "shed", [0, 4000, 10, 10]), json!({"containerId": "garden", "containerType": "whiteboard"})),
            with(boxed("in-shed", "shelf", [0, 500, 10, 10]), json!({"containerId": "shed", "containerType": "whiteboard"})),
            with(boxed("in-shelf", "garden", [0, 0, 10, 10]), json!({"containerId": "shelf", "containerType": "whiteboard"})),
        ],
        "sections": [with(boxed("beds", "garden", [1000, 0, 600, 600]), json!({"title": "Raised beds"}))],
        "sectionObjectRelations": [{"sectionId": "beds", "objectId": "at-soil"}, {"sectionId": "beds", "objectId": "at-seeds"}],
        "textElements": [
            with(boxed("sign", "garden", [0, 1000, 50, 50]), json!({"content": doc(&[paragraph("Mind the gnome")])})),
            with(boxed("old-sign", "old", [0, 0, 50, 50]), json!({"content": doc(&[paragraph("Gone gnome")])})),
        ],
        "connections": [
            with(connect("at-water", "at-soil"), json!({"description": doc(&[paragraph("soaks")])})),
            with(connect("at-seeds", "at-soil"), json!({"beginStyle": "lineArrow", "endStyle": "none"})),
            with(connect("at-pests", "at-soil"), json!({"endStyle": "none"})),
            connect("at-water", "at-binned"), connect("water", "nowhere"),
        ],
        "journalList": [{"date": "2024-05-01", "content": doc(&[paragraph("Planted rhubarb.")])}],
        "tagList": [{"id": "t1", "name": "Outdoor"}, {"id": "t2", "name": "spring"}],
        "cardTagList": [{"cardId": "soil", "tagId": "t1"}, {"cardId": "seeds", "tagId": "t1"}, {"cardId": "seeds", "tagId": "t2"}],
        "properties": [{"id": "p1", "name": "Status", "settings": {"options": [{"id": "o1", "name": "Dormant"}]}}],
        "objectPropertyRelations": [{"objectId": "spade", "propertyId": "p1", "value": {"value": "o1"}}],
    })
}

pub fn one_card(title: &str) -> Value {
    json!({"cardList": [card("only", title, &[])]})
}

pub fn zip_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn zipped(data: &Value) -> Vec<u8> {
    zip_of(&[("All-Data.json", data.to_string().as_bytes())])
}

/// The id of the backup of a day in January 2025.
pub fn day(day: u8) -> String {
    format!("Heptabase-Data-Backup-2025-01-{day:02}T10-00-00-000Z")
}

pub fn save(sandbox: &Sandbox, on: u8, bytes: impl AsRef<[u8]>) -> PathBuf {
    sandbox.file(format!("backups/{}.zip", day(on)), bytes)
}

/// A sandbox whose backup folder holds `data` as the backup of the first day.
pub fn library(data: &Value) -> Sandbox {
    let mut sandbox = Sandbox::new();
    save(&sandbox, 1, zipped(data));
    let folder = sandbox.root.join("backups");
    sandbox.set("LARDER_HEPTABASE_PATH", folder);
    sandbox
}

pub fn serving(data: &Value) -> (Sandbox, Client) {
    let sandbox = library(data);
    let client = sandbox.serve(&[]);
    (sandbox, client)
}

/// Every page of a list.
pub fn pages(client: &mut Client, tool: &str, mut arguments: Value) -> Vec<Value> {
    let mut pages = vec![client.call(tool, arguments.clone())];
    while let Some(last) = pages.last().filter(|page| page["hasMore"] == true) {
        arguments["offset"] = last["nextOffset"].clone();
        pages.push(client.call(tool, arguments.clone()));
    }
    pages
}

pub fn joined(pages: &[Value], list: &str) -> Value {
    pages
        .iter()
        .flat_map(|page| page[list].as_array().unwrap().clone())
        .collect()
}
