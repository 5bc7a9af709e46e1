//! Parses a file of a sync folder.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;
use uuid::Uuid;

use super::header::{Header, unreadable};
use super::{Entry, FORMAT_VERSION, Link, SharedFile, is_conflict_marker, trimmed_body};
use crate::error::{Error, Result};
use crate::model::{Fields, Timestamp, fields};
use crate::text::front_matter;

/// Reads a shared file. One with no id takes what it leaves out from `known`.
pub fn parse(text: &str, known: &Entry) -> Result<SharedFile> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if let Some(line) = text.lines().position(is_conflict_marker) {
        return Err(Error::Invalid(format!(
            "line {} is a git conflict marker. Resolve the conflict, then sync again",
            line + 1
        )));
    }
    let (mut header, body) = parse_header(&text)?;
    let id = header.word("id")?.as_deref().map(as_id);
    let other_keys = std::mem::take(&mut header.other_keys);
    let mut defaults = Entry::default();
    match id {
        Some(_) => defaults.fields.scope.clone_from(&known.fields.scope),
        None => defaults.clone_from(known),
    }
    Ok(SharedFile {
        id,
        entry: entry(&header, body, defaults)?,
        other_keys,
    })
}

/// Returns the ids of the memories that a file may be about, without parsing it.
pub fn ids_named_in(text: &str) -> Vec<String> {
    let pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs
        .filter(|(name, _)| name.trim().eq_ignore_ascii_case("id"))
        .map(|(_, id)| as_id(id.trim().trim_matches(['"', '\''])))
        .collect()
}

fn parse_header(text: &str) -> Result<(Header<'_>, &str)> {
    let file = front_matter::read(text).map_err(|error| Error::Invalid(error.to_string()))?;
    // Damaged front matter must not become the text of a new memory.
    let opens_block = text.trim_start().lines().next().map(str::trim_end) == Some("---");
    if file.range.is_none() && opens_block {
        let (block, _) = front_matter::split(text);
        if block.is_empty() {
            return Err(Error::Invalid(
                "the front matter never ends. Close it with a line of ---".into(),
            ));
        }
        if !ids_named_in(block).is_empty() {
            return Err(unreadable("a line", "is not `name: value`"));
        }
    }
    let header = Header::of(file.properties)?;
    match header.word("larder_format")? {
        Some(version) if version.parse() != Ok(f64::from(FORMAT_VERSION)) => {
            Err(Error::Invalid(format!(
                "it is in format {version}, and this Larder reads format {FORMAT_VERSION}. \
                 Update Larder"
            )))
        }
        _ => Ok((header, file.body)),
    }
}

fn entry(header: &Header, body: &str, defaults: Entry) -> Result<Entry> {
    let names = |pairs: Vec<(String, String)>| pairs.into_iter().map(|(name, _)| name).collect();
    let weight = header
        .word("importance")?
        .as_deref()
        .map(importance)
        .transpose()?;
    let fields = Fields {
        scope: header.text("scope")?.unwrap_or(defaults.fields.scope),
        key: header.text("key")?.or(defaults.fields.key),
        title: header.text("title")?.or(defaults.fields.title),
        content: content(trimmed_body(body), header.word("body")?.as_deref())?,
        data: header.text("data")?.or(defaults.fields.data),
        tags: header.pairs("tags")?.map_or(defaults.fields.tags, names),
        kind: header.text("kind")?.unwrap_or(defaults.fields.kind),
        importance: weight.unwrap_or(defaults.fields.importance),
    };
    let time = |key| {
        header
            .word(key)?
            .as_deref()
            .map(Timestamp::parse_imported)
            .transpose()
    };
    let successor = header.word("superseded_by")?.as_deref().map(as_id);
    Ok(Entry {
        fields: fields.checked()?,
        created_at: time("created_at")?.or(defaults.created_at),
        restored_at: time("restored_at")?.or(defaults.restored_at),
        superseded_by: successor.or(defaults.superseded_by),
        files: header
            .pairs("files")?
            .map_or(Ok(defaults.files), project_files)?,
        links: header
            .pairs("relations")?
            .map_or(Ok(defaults.links), links)?,
    })
}

fn content(body: &str, form: Option<&str>) -> Result<String> {
    match form.map(str::to_ascii_lowercase).as_deref() {
        None => Ok(body.to_owned()),
        Some("final-newline") => Ok(format!("{body}\n")),
        Some("percent-encoded") => percent_decode_str(body)
            .decode_utf8()
            .map(String::from)
            .map_err(|_| Error::Invalid("the body is percent-encoded. Write a % as %25".into())),
        Some(_) => Err(Error::Invalid(
            "body must be final-newline or percent-encoded. Put the text below the front matter"
                .into(),
        )),
    }
}

fn importance(text: &str) -> Result<f64> {
    text.trim()
        .replace(',', ".")
        .parse()
        .map_err(|_| Error::Invalid(format!("importance is {text:?}. Give a number from 0 to 1")))
}

/// These files are read to tell whether the memory is stale, so none may lead out of the project.
fn project_files(items: Vec<(String, String)>) -> Result<BTreeMap<String, String>> {
    let leads_out = |path: &str| {
        path.starts_with(['/', '\\'])
            || path.get(1..2) == Some(":")
            || path.split(['/', '\\']).any(|part| part == "..")
    };
    match items.iter().find(|(path, _)| leads_out(path)) {
        Some((path, _)) => Err(Error::Invalid(format!(
            "files names {path:?}, which is outside the project. Give paths from its root"
        ))),
        None => Ok(items.into_iter().collect()),
    }
}

fn links(relations: Vec<(String, String)>) -> Result<BTreeSet<Link>> {
    let link = |(rel, to): (String, String)| {
        if to.is_empty() {
            return Err(unreadable("relations", "must be lines of `- related: ID`"));
        }
        let rel = fields::relation_name(&rel)?;
        Ok(Link {
            rel,
            to: as_id(&to),
        })
    };
    relations.into_iter().map(link).collect()
}

/// A name that someone made up, such as `id: deploys`, stands for the same UUID everywhere.
fn as_id(text: &str) -> String {
    let text = text.trim();
    Uuid::try_parse(text)
        .unwrap_or_else(|_| Uuid::new_v5(&Uuid::NAMESPACE_URL, text.as_bytes()))
        .to_string()
}
