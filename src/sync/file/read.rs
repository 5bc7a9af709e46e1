use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::percent_decode_str;
use uuid::Uuid;

use super::header::{Header, Items};
use super::{Entry, FORMAT_VERSION, Link, SharedFile, is_conflict_marker, trimmed_body};
use crate::error::{Error, Result};
use crate::model::{Fields, fields};

/// Reads a shared file. One with no id takes what it leaves out from `known`.
pub fn parse(text: &str, known: &Entry) -> Result<SharedFile> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if let Some(line) = text.lines().position(is_conflict_marker) {
        return Err(Error::Invalid(format!(
            "line {} is a git conflict marker. Resolve the conflict, then sync again",
            line + 1
        )));
    }
    let (yaml, body) = split(&text)?;
    let mut header = parse_header(yaml)?;
    let id = header.texts.remove("id").as_deref().map(as_id);
    let other_keys = std::mem::take(&mut header.other_keys);
    let mut defaults = Entry::default();
    match id {
        Some(_) => defaults.fields.scope.clone_from(&known.fields.scope),
        None => defaults.clone_from(known),
    }
    Ok(SharedFile {
        id,
        entry: entry(header, body, defaults)?,
        other_keys,
    })
}

/// The memories that a file may be about, when it cannot be parsed.
pub fn ids_named_in(text: &str) -> Vec<String> {
    let pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs
        .filter(|(name, _)| name.trim().eq_ignore_ascii_case("id"))
        .map(|(_, id)| as_id(id.trim().trim_matches(['"', '\''])))
        .collect()
}

/// The front matter, with the lines before it so that errors count right, and the body.
fn split(text: &str) -> Result<(&str, &str)> {
    let start = text.len() - text.trim_start().len();
    let mut lines = text[start..].split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim_end() == "---") else {
        return Ok(("", text));
    };
    let mut end = start + opening.len();
    for line in lines {
        if line.trim_end() == "---" {
            return Ok((&text[..end], &text[end + line.len()..]));
        }
        end += line.len();
    }
    Err(Error::Invalid(
        "the front matter never ends. Close it with a line of ---".into(),
    ))
}

fn parse_header(yaml: &str) -> Result<Header> {
    if yaml.is_empty() {
        return Ok(Header::default());
    }
    // A snippet would quote the file, which has not been redacted for secrets yet.
    let options = serde_saphyr::options! { with_snippet: false };
    let header: Option<Header> =
        serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
            Error::Invalid(format!(
                "the front matter cannot be read: {error}. \
                 Correct it; a value that holds a colon needs quotes"
            ))
        })?;
    let header = header.unwrap_or_default();
    match header.texts.get("larder_format") {
        Some(version) if version.parse() != Ok(f64::from(FORMAT_VERSION)) => {
            Err(Error::Invalid(format!(
                "it is in format {version}, and this Larder reads format {FORMAT_VERSION}. \
                 Update Larder"
            )))
        }
        _ => Ok(header),
    }
}

fn entry(header: Header, body: &str, defaults: Entry) -> Result<Entry> {
    let mut texts = header.texts;
    let mut take = |name: &str| texts.remove(name);
    let names = |items: Items| items.0.into_iter().map(|(name, _)| name).collect();
    let weight = take("importance").as_deref().map(importance).transpose()?;
    let fields = Fields {
        scope: take("scope").unwrap_or(defaults.fields.scope),
        key: take("key").or(defaults.fields.key),
        title: take("title").or(defaults.fields.title),
        content: content(trimmed_body(body), take("body").as_deref())?,
        data: take("data").or(defaults.fields.data),
        tags: header.tags.map_or(defaults.fields.tags, names),
        kind: take("kind").unwrap_or(defaults.fields.kind),
        importance: weight.unwrap_or(defaults.fields.importance),
    };
    let mut time = |name| take(name).map(|text| text.parse()).transpose();
    Ok(Entry {
        fields: fields.checked()?,
        created_at: time("created_at")?.or(defaults.created_at),
        restored_at: time("restored_at")?.or(defaults.restored_at),
        superseded_by: take("superseded_by")
            .as_deref()
            .map(as_id)
            .or(defaults.superseded_by),
        files: header.files.map_or(Ok(defaults.files), project_files)?,
        links: header.relations.map_or(Ok(defaults.links), links)?,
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
fn project_files(items: Items) -> Result<BTreeMap<String, String>> {
    let leads_out = |path: &str| {
        path.starts_with(['/', '\\'])
            || path.get(1..2) == Some(":")
            || path.split(['/', '\\']).any(|part| part == "..")
    };
    match items.0.iter().find(|(path, _)| leads_out(path)) {
        Some((path, _)) => Err(Error::Invalid(format!(
            "files names {path:?}, which is outside the project. Give paths from its root"
        ))),
        None => Ok(items.0.into_iter().collect()),
    }
}

fn links(relations: Vec<BTreeMap<String, String>>) -> Result<BTreeSet<Link>> {
    let link = |(rel, to): (String, String)| {
        let rel = fields::relation_name(&rel)?;
        Ok(Link {
            rel,
            to: as_id(&to),
        })
    };
    relations.into_iter().flatten().map(link).collect()
}

/// A name that someone made up, such as `id: deploys`, stands for the same UUID everywhere.
fn as_id(text: &str) -> String {
    let text = text.trim();
    Uuid::try_parse(text)
        .unwrap_or_else(|_| Uuid::new_v5(&Uuid::NAMESPACE_URL, text.as_bytes()))
        .to_string()
}
