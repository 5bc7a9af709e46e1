//! What must hold for any input to each parser that we wrote. `docs/architecture.md` says how to run it.
#![allow(dead_code, unused_imports)]

#[path = "../../../src/install/document/mod.rs"]
mod document;
#[path = "../../../src/error.rs"]
mod error;
#[path = "../../../src/files.rs"]
mod files;
#[path = "../../../src/heptabase/mod.rs"]
mod heptabase;
#[path = "../../../src/import/mod.rs"]
mod import;
#[path = "../../../src/markdown/mod.rs"]
mod markdown;
#[path = "../../../src/model/mod.rs"]
mod model;
#[path = "../../../src/platform/mod.rs"]
mod platform;
#[path = "../../../src/progress.rs"]
mod progress;
#[path = "../../../src/text/mod.rs"]
mod text;

use document::{Document, Syntax};
use heptabase::content::{Content, Target, to_html};
use markdown::{block, shared};
use model::Fields;
use text::{IndexEntry, NearWords, Query};

/// The first line is a query, and the rest is a memory.
pub fn query(input: &str) {
    let (typed, content) = input.split_once('\n').unwrap_or((input, input));
    let fields = Fields { content: content.into(), ..Fields::default() };
    for word in IndexEntry::of(&fields).words {
        if let Some(mut near) = NearWords::to(typed) {
            near.consider(&word);
        }
    }
    text::secrets::redact(content);
    for query in [Query::parse(typed), Query::literal(typed)] {
        query.is_wholly_in(content);
        for (span, _) in query.matches_in(content) {
            assert!(content.get(span).is_some());
        }
        let max_chars = input.len() % 400;
        assert!(text::excerpt(content, &query, max_chars).chars().count() <= max_chars);
        let entry = block::Entry { id: "0b5e7c1e".into(), labels: vec![typed.into()], text: content.into() };
        let block = block::render(&[entry], &query, &[typed.into()], max_chars).text;
        assert!(block.chars().count() <= max_chars);
        assert!(matches!(block.to_ascii_lowercase().matches("recalled notes").count(), 0 | 2), "{block}");
    }
}

/// What was read from a file is read again the same from the file that we would write.
pub fn shared_file(input: &str) {
    shared::ids_named_in(input);
    let Ok(mut file) = shared::parse(input, &shared::Entry::default()) else { return };
    let Ok(fields) = file.entry.fields.clone().checked() else { return };
    file.entry.fields = fields;
    let id = "0b5e7c1e-53f6-4f0c-9d53-0c1f6f3f2a11";
    let name = shared::file_name(id, &file.entry.fields);
    assert!(!name.starts_with('/') && !name.split('/').any(|part| part == ".."), "{name}");
    let written = shared::render(id, &file.entry, &file.other_keys);
    let again = shared::parse(&written, &shared::Entry::default()).expect(&written);
    assert_eq!(again.entry.fields.content, file.entry.fields.content, "{written}");
    assert_eq!(again.entry.fields.data, file.entry.fields.data, "{written}");
}

pub fn import(input: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    for name in ["memories.json", "note.md"] {
        let path = folder.path().join(name);
        std::fs::write(&path, input).unwrap();
        drop(import::read(&path));
    }
}

/// A card's text never becomes a script.
pub fn card(input: &str) {
    let find = |id: &str| match id.len() % 3 {
        0 => Target::Missing,
        1 => Target::Trashed,
        _ => Target::Live { kind: heptabase::Kind::Note, title: id.into() },
    };
    let html = to_html(&Content::parse(input).render(&find).markdown).to_lowercase();
    assert!(!html.contains("<script") && !html.contains("<a href=\"javascript:"), "{html}");
}

/// An edit that is accepted can be read back, and taking it out leaves the other entries.
pub fn client_config(input: &str) {
    for syntax in [Syntax::Json, Syntax::Toml] {
        let Ok(mut config) = Document::parse(syntax, Some(input)) else { continue };
        let (path, entry) = (["mcpServers", "larder"], serde_json::json!({"command": "/bin/larder"}));
        let other = config.get(&["mcpServers", "other"]).clone();
        if config.set(&path, entry.clone()).is_err() {
            continue;
        }
        let saved = Document::parse(syntax, config.contents().as_deref()).unwrap();
        assert_eq!(*saved.get(&path), entry);
        if config.remove(&path).is_ok() {
            assert_eq!(*config.get(&["mcpServers", "other"]), other);
        }
    }
}
