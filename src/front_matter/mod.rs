//! Reads the YAML at the top of a Markdown file as its writer meant it.
//!
//! People and models write YAML loosely, so values stay as typed: `1.10`, `007`, `no`,
//! `{{date}}`, `[[Note]]`, `Fix #12` and `Plan: step 1` are all text. Each property knows its place
//! in the file, so that one can be changed while the others keep their bytes.

mod loose;
#[cfg(test)]
mod tests;
mod yaml;

use std::ops::Range;

use serde_json::Value;

use crate::scalar;

/// The most lists and maps that may lie inside each other.
pub const MAX_DEPTH: usize = 64;

#[derive(Debug, thiserror::Error)]
#[error("the front matter is nested more than {MAX_DEPTH} deep. Flatten it")]
pub struct TooDeep;

/// A file, parted into its properties and its body.
#[derive(Debug)]
pub struct FrontMatter<'a> {
    /// The properties in the file's order. A name may be given twice.
    pub properties: Vec<Property<'a>>,
    /// The bytes between the two rules, or `None` when the file has no front matter.
    pub range: Option<Range<usize>>,
    pub body: &'a str,
}

/// One top-level `name: value`.
#[derive(Debug, Clone, PartialEq)]
pub struct Property<'a> {
    pub name: String,
    /// A scalar is a number or a boolean only where that prints exactly as it was typed.
    pub value: Value,
    /// The value as it stands in the file, without a comment after it.
    pub typed: &'a str,
    /// Where `typed` is in the file.
    pub value_range: Range<usize>,
    /// The property's whole lines in the file, with the last one's line end.
    pub range: Range<usize>,
}

impl FrontMatter<'_> {
    /// Returns the `title` property, or else the `name`.
    pub fn title(&self) -> Option<String> {
        ["title", "name"].into_iter().find_map(|name| {
            let mut properties = self.properties.iter();
            properties
                .find(|property| property.name.eq_ignore_ascii_case(name))?
                .text()
        })
    }
}

impl Property<'_> {
    /// Returns the value where text is wanted. There, `[draft]` is text and no list.
    pub fn text(&self) -> Option<String> {
        let is_bracketed = self.typed.starts_with(['[', '{']) && self.typed != "[]";
        scalar::text(&self.value).or_else(|| is_bracketed.then(|| self.typed.to_owned()))
    }

    /// Returns the tags in `[a, b]`, `a, b`, `a b` or `#a #b`, each without its `#`.
    /// A tag can hold a space only in a list, or among commas.
    pub fn tags(&self) -> Vec<String> {
        let is_spaced = |text: &&str| !text.contains(',') && !text.starts_with('[');
        let items: Vec<String> = match self.value.as_str().filter(is_spaced) {
            Some(text) if !(text.starts_with('#') && text.ends_with('#')) => {
                text.split_whitespace().map(str::to_owned).collect()
            }
            _ => scalar::list(self.value.clone())
                .iter()
                .filter_map(scalar::text)
                .collect(),
        };
        // Quotes in a list keep an item whole.
        let is_whole = self.value.is_array() && self.typed.contains(['"', '\'']);
        let parts = if is_whole { 1 } else { usize::MAX };
        let tags = items.iter().flat_map(|item| item.splitn(parts, " #"));
        // Bear closes a tag that holds a space with a second `#`.
        let is_enclosed = self.typed.starts_with('#') && self.typed.ends_with('#');
        let tags = tags
            .map(|tag| tag.trim().trim_start_matches('#'))
            .map(|tag| {
                if is_enclosed && tag.contains(' ') {
                    tag.trim_end_matches('#')
                } else {
                    tag
                }
            });
        tags.filter(|tag| !tag.is_empty())
            .map(str::to_owned)
            .collect()
    }
}

/// Reads a file's front matter, in time linear in its length. Any line ends will do.
///
/// A block that names no properties, such as a letterhead between two rules, is part of the body.
pub fn read(text: &str) -> Result<FrontMatter<'_>, TooDeep> {
    if let Some((range, end)) = find_block(text) {
        let properties = match yaml::read(text, range.clone())? {
            Some(properties) => Some(properties),
            None => loose::read(text, range.clone())?,
        };
        let is_blank = text[range.clone()].trim().is_empty();
        if let Some(properties) = properties.filter(|found| is_blank || !found.is_empty()) {
            return Ok(FrontMatter {
                properties,
                range: Some(range),
                body: &text[end..],
            });
        }
    }
    Ok(FrontMatter {
        properties: Vec::new(),
        range: None,
        body: text,
    })
}

/// Returns the title that a file's front matter declares. Every hit needs one, so only the lines
/// that may hold it are parsed.
pub fn title(text: &str) -> Option<String> {
    let (block, _) = find_block(text)?;
    if !text[block.clone()].starts_with(char::is_alphabetic) {
        return read(text).ok()?.title();
    }
    let mut is_wanted = false;
    let wanted = lines(text, block).map(|line| &text[line]).filter(|line| {
        if !line.starts_with(char::is_whitespace) {
            let name = line
                .split(':')
                .next()
                .unwrap_or_default()
                .trim_matches([' ', '"', '\'']);
            is_wanted = ["title", "name"]
                .iter()
                .any(|own| own.eq_ignore_ascii_case(name));
        }
        is_wanted
    });
    read(&format!("---\n{}---", wanted.collect::<String>()))
        .ok()?
        .title()
}

/// Splits a file into the block with its two rules, which may be absent, and the rest.
/// The block is not parsed.
pub fn split(text: &str) -> (&str, &str) {
    text.split_at(find_block(text).map_or(0, |(_, end)| end))
}

/// Finds the bytes between the rules, and where the body starts.
fn find_block(text: &str) -> Option<(Range<usize>, usize)> {
    let start = text.len() - text.trim_start().len();
    let mut lines = lines(text, start..text.len());
    let is = |line: &Range<usize>, rule| text[line.clone()].trim_end() == rule;
    let opening = lines.next().filter(|line| is(line, "---"))?;
    let closing = lines.find(|line| is(line, "---") || is(line, "..."))?;
    let rule_after_dots = lines
        .next()
        .filter(|line| is(&closing, "...") && is(line, "---"));
    let end = rule_after_dots.map_or(closing.end, |rule| rule.end);
    Some((opening.end..closing.start, end))
}

/// Returns the lines of a part of `text`, each with its LF, CRLF or CR.
fn lines(text: &str, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = within.start;
    std::iter::from_fn(move || {
        let rest = &text[start..within.end];
        let length = match rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r')) {
            Some(at) if rest[at..].starts_with("\r\n") => at + 2,
            Some(at) => at + 1,
            None => rest.len(),
        };
        start += length;
        (length > 0).then(|| start - length..start)
    })
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind(['\n', '\r']).map_or(0, |end| end + 1)
}

/// Returns the comment that ends a line of YAML, if it has one.
pub fn comment_in(line: &str) -> Option<&str> {
    let comment = line[without_comment(line).len()..].trim();
    (!comment.is_empty()).then_some(comment)
}

/// Cuts a comment off a line. Unlike in YAML, `#12` and `#tag` do not start one.
fn without_comment(line: &str) -> &str {
    let starts_comment = |(at, _): &(usize, &str)| {
        let is_gap = |c: Option<char>| c.is_none_or(char::is_whitespace);
        is_gap(line[..*at].chars().next_back()) && is_gap(line[at + 1..].chars().next())
    };
    let comment = line.match_indices('#').find(starts_comment);
    line[..comment.map_or(line.len(), |(at, _)| at)].trim_end()
}

/// Gives an unquoted scalar its type.
fn plain_value(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" => true.into(),
        "false" => false.into(),
        _ => {
            let number = text.parse::<serde_json::Number>().ok();
            let exact = number.filter(|number| number.to_string() == text);
            exact.map_or_else(|| text.into(), Value::Number)
        }
    }
}
