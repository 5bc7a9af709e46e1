//! What must hold for any input to each parser that we wrote. The targets in `tests/fuzz` call
//! these, and a unit test runs them on the seeds.

use std::path::PathBuf;

use tempfile::TempDir;

use crate::front_matter;
use crate::heptabase::format::Kind;
use crate::heptabase::format::content::{Content, Target, to_html};
use crate::install::document::{Document, Syntax};
use crate::model::Fields;
use crate::recall::block::{Entry, ranked};
use crate::recall::{Call, Hook};
use crate::sources::conversations::exchanges::{Bookmark, Detail, Turns};
use crate::sources::conversations::opencode;
use crate::sources::conversations::record::Client;
use crate::sources::conversations::transcript::{Form, Transcript, placed};
use crate::staleness::lines::{Fingerprint, Span};
use crate::staleness::source::Source;
use crate::store::image::Image;
use crate::store::{Options, Purpose, Salvage};
use crate::sync::file;
use crate::text::{self, IndexEntry, NearWords, Query};
use crate::triggers::{Act, CommandLine, Trigger};

/// Takes the first line for a query and the rest for a memory. No text breaks out of a block.
pub fn query(input: &str) {
    let (typed, content) = input.split_once('\n').unwrap_or((input, input));
    let fields = Fields {
        content: content.into(),
        ..Fields::default()
    };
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
        let matcher = text::Matcher::new(&query);
        assert!(text::excerpt(content, &matcher, max_chars).chars().count() <= max_chars);
        let densest = input.len() / 3..input.len() / 2;
        let near = text::excerpt_near(content, Some(&densest), &matcher, max_chars);
        assert!(near.chars().count() <= max_chars);
        let entry = Entry::of_text(typed, content);
        let block = ranked::render(&[entry], &query, max_chars).text;
        assert!(block.chars().count() <= max_chars);
        let frame_lines = block.to_ascii_lowercase().matches("recalled notes").count();
        assert!(matches!(frame_lines, 0 | 2), "{block}");
    }
}

/// What was read from a sync file is read again the same from the file that we would write.
pub fn shared_file(input: &str) {
    const ID: &str = "0b5e7c1e-53f6-4f0c-9d53-0c1f6f3f2a11";
    file::ids_named_in(input);
    if let Ok(matter) = front_matter::read(input) {
        assert!(input.ends_with(matter.body));
    }
    let read = |text| file::parse(text, &file::Entry::default()).map(|file| file.entry);
    let Ok(mut entry) = read(input) else { return };
    let Ok(fields) = entry.fields.clone().checked() else {
        return;
    };
    entry.fields = fields;
    let name = file::file_name(ID, &entry.fields);
    let leads_out = name.starts_with('/') || name.split('/').any(|part| part == "..");
    assert!(!leads_out, "{name}");
    entry.fields.title = Some("A new title".into());
    let written = [
        file::render(ID, &entry, &Vec::new()),
        file::rewrite(input, ID, &entry),
    ];
    for written in &written {
        let again = read(written).expect(written).fields;
        assert_eq!(again.title, entry.fields.title, "{written}");
        assert_eq!(again.content, entry.fields.content, "{written}");
        assert_eq!(again.data, entry.fields.data, "{written}");
    }
}

/// Any file is imported or refused.
pub fn import(input: &[u8]) {
    for name in ["memories.json", "note.md", "rule.mdc"] {
        let (_folder, path) = saved(name, input);
        drop(crate::import::formats::read(&path));
    }
}

/// A Heptabase card's text never becomes a script.
pub fn card(input: &str) {
    let find = |id: &str| match id.len() % 3 {
        0 => Target::Missing,
        1 => Target::Trashed,
        _ => Target::Live {
            kind: Kind::Note,
            title: id.into(),
        },
    };
    let html = to_html(&Content::parse(input).render(&find).markdown).to_lowercase();
    let is_script = html.contains("<script") || html.contains("<a href=\"javascript:");
    assert!(!is_script, "{html}");
}

/// An edit that is accepted can be read back, and taking it out leaves the other entries.
pub fn client_config(input: &str) {
    for syntax in [Syntax::Json, Syntax::Toml] {
        let Ok(mut config) = Document::parse(syntax, Some(input)) else {
            continue;
        };
        let path = ["mcpServers", "larder"];
        let entry = serde_json::json!({"command": "/bin/larder"});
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

/// Any payload, and any text as a prompt or a command's error, is an event or none.
pub fn hook(input: &str) {
    let as_text = serde_json::json!({
        "hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": input,
    });
    for json in [serde_json::from_str(input).unwrap_or_default(), as_text] {
        for hook in [Hook::SessionStart, Hook::Prompt, Hook::Tool] {
            Call::read(hook, None, json.clone());
        }
    }
    let typed = crate::recall::typed::text(input);
    crate::recall::typed::queries(&typed);
}

/// Takes the first line for a trigger and the rest for what an agent does. An accepted trigger is
/// read back the same, and whenever it fires, its needle would have found it in a store.
pub fn trigger(input: &str) {
    let (written, done) = input.split_once('\n').unwrap_or((input, input));
    let Ok(trigger) = written.parse::<Trigger>() else {
        return;
    };
    assert_eq!(
        Trigger::split(&trigger.to_string()).as_ref(),
        Some(&trigger)
    );
    let (line, needle) = (CommandLine::parse(done), trigger.needle());
    if trigger.fires_on(Act::Run(&line)) {
        assert!(line.programs().any(|program| program == needle));
    }
    if trigger.fires_on(Act::Edit(done)) {
        assert!(done.contains(&needle));
    }
}

/// Any text is a command line, and none of it runs when it is quoted.
pub fn command_line(input: &str) {
    let line = CommandLine::parse(input);
    assert!(line.commands().all(|words| line.runs(words)));
    let quoted = CommandLine::parse(&format!("echo '{}'", input.replace('\'', r"'\''")));
    assert_eq!(Vec::from_iter(quoted.commands()), [["echo", input]]);
}

/// Any file gives exchanges in order, whichever client is taken to have written it, and in
/// whichever form. Each line is also taken for a row of OpenCode's.
pub fn transcript(input: &[u8]) {
    let check = |turns: Turns| {
        let mut last = 0;
        for turn in turns.flatten() {
            assert_eq!(turn.number(), last + 1);
            last = turn.number();
            assert!(turn.title().chars().count() <= 80);
            drop((turn.answer(), turn.edited()));
            text::corrections::dissent(&turn.prompt);
        }
    };
    let (_folder, path) = saved("transcript.jsonl", input);
    let (start, file) = (Bookmark::default(), || path.metadata().unwrap());
    let forms = [
        (Client::ClaudeCode, Form::Log(file())),
        (Client::Codex, Form::Log(file())),
        (Client::Codex, Form::Packed(file())),
        (Client::Copilot, Form::Log(file())),
        (Client::Gemini, Form::Log(file())),
        (Client::Gemini, Form::Document(file())),
    ];
    for (client, form) in forms {
        let transcript = Transcript {
            client,
            form,
            path: path.clone(),
            filed_under: None,
            is_named_by_file: false,
        };
        if transcript.header().is_ok() {
            check(Turns::new(&transcript, &start, Detail::Whole).unwrap());
        }
    }
    for kind in ["user", "assistant"] {
        let rows = input.split(|byte| *byte == b'\n');
        let rows = rows.filter_map(|row| serde_json::from_slice::<serde_json::Value>(row).ok());
        let records = rows.map(|data| opencode::record("m", kind, Default::default(), &data));
        let records = Box::new(placed(0, records.collect()));
        check(Turns::of(records, &start, Detail::Whole));
    }
}

/// Cited lines are found again in the file that they were taken from.
pub fn citation(input: &str) {
    Fingerprint::parse(input);
    for path in ["a", "a.py", "a.ts", "a.rs", "a.yml", "a.sh", "a.md"] {
        let source = Source::new(path, input.as_bytes());
        let start = 1 + input.len() as u32 % source.line_count().max(1);
        let end = source.line_count().min(start + 3);
        if let Some(print) = source.fingerprint(Span { start, end }) {
            assert!(source.code_for(&print).find(&print, start).is_some());
        }
    }
}

/// Takes the input for damage to a released store: each four bytes are a place and a new value.
/// Whatever is left can be salvaged.
pub fn damaged_store(input: &[u8]) {
    let mut bytes = include_bytes!("../tests/fixtures/0.1.0/memory.db").to_vec();
    for &[a, b, c, value] in input.as_chunks().0 {
        let at = u32::from_le_bytes([a, b, c, 0]) as usize % bytes.len();
        bytes[at] = value;
    }
    let (_folder, path) = saved("memory.db", &bytes);
    let options = Options {
        purpose: Purpose::Memories,
        fts: true,
    };
    let salvage = Salvage::read(&Image::read(&path).unwrap(), options).unwrap();
    salvage.losses().unwrap();
}

fn saved(name: &str, bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    (folder, path)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn every_seed_passes_its_target() {
        let seeds = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/seeds");
        let mut count = 0;
        for target in fs::read_dir(seeds).unwrap().flatten() {
            for seed in fs::read_dir(target.path()).unwrap().flatten() {
                let bytes = fs::read(seed.path()).unwrap();
                let text = String::from_utf8_lossy(&bytes);
                match target.file_name().to_str().unwrap() {
                    "query" => query(&text),
                    "shared_file" => shared_file(&text),
                    "import" => import(&bytes),
                    "card" => card(&text),
                    "client_config" => client_config(&text),
                    "hook" => hook(&text),
                    "trigger" => trigger(&text),
                    "command_line" => command_line(&text),
                    "transcript" => transcript(&bytes),
                    "citation" => citation(&text),
                    "damaged_store" => damaged_store(&bytes),
                    other => panic!("{other} is no target"),
                }
                count += 1;
            }
        }
        assert!(count >= 9, "only {count} seeds were found");
    }
}
