//! Reads a block that YAML refuses, such as one with `title: Plan: step 1`, a property at a time.

use std::ops::Range;

use serde_json::{Map, Value};

use super::{Property, TooDeep, lines, plain_value, without_comment, yaml};

/// Reads `text[block]`. Returns `None` when a line belongs to no property.
pub fn read(text: &str, block: Range<usize>) -> Result<Option<Vec<Property<'_>>>, TooDeep> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for range in lines(text, block) {
        let line = &text[range.clone()];
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        let continues = line.starts_with([' ', '\t', ']', '}']) || list_item(line).is_some();
        match ranges.last_mut() {
            Some(last) if continues => last.end = range.end,
            None if continues => return Ok(None),
            _ => ranges.push(range),
        }
    }
    let mut properties = Vec::new();
    for range in ranges {
        match yaml::read(text, range.clone())?.or_else(|| Some(vec![property(text, range)?])) {
            Some(found) => properties.extend(found),
            None => return Ok(None),
        }
    }
    Ok(Some(properties))
}

fn property(text: &str, range: Range<usize>) -> Option<Property<'_>> {
    let (name, _) = name_and_value(&text[range.clone()])?;
    let start = range.start + text[range.clone()].find(':')? + 1;
    let mut end = start;
    let mut parts = Vec::new();
    for line in lines(text, start..range.end) {
        let whole = text[line.clone()].trim_end();
        let is_quoted = unquoted(whole.trim_start()).is_some();
        let written = if is_quoted {
            whole
        } else {
            without_comment(whole)
        };
        if line.start == start || !(written.is_empty() || written.starts_with('#')) {
            end = line.start + written.len();
            parts.push(written.trim_start());
        }
    }
    let typed = text[start..end].trim_start();
    Some(Property {
        name: name.to_owned(),
        value: value(&parts),
        typed,
        value_range: end - typed.len()..end,
        range,
    })
}

/// Reads what follows the colon and the lines below it: text, a list or a map, one level deep.
fn value(parts: &[&str]) -> Value {
    match parts {
        ["", below @ ..] if below.first().is_some_and(|line| list_item(line).is_some()) => {
            let items = below.chunk_by(|_, next| list_item(next).is_none());
            let item = |lines: &[&str]| one_line(list_item(&lines.join(" ")).unwrap_or_default());
            items.map(item).collect()
        }
        ["", below @ ..]
            if below
                .first()
                .is_some_and(|line| name_and_value(line).is_some()) =>
        {
            let pairs = below.chunk_by(|_, next| name_and_value(next).is_none());
            let pair = |lines: &[&str]| {
                let line = lines.join(" ");
                name_and_value(&line).map(|(name, value)| (name.to_owned(), one_line(value)))
            };
            pairs.filter_map(pair).collect::<Map<_, _>>().into()
        }
        _ => one_line(parts.join(" ").trim()),
    }
}

fn one_line(text: &str) -> Value {
    let scalar = |text: &str| unquoted(text).map_or_else(|| plain_value(text), Value::from);
    let inside = text
        .strip_prefix('[')
        .and_then(|text| text.strip_suffix(']'));
    // In `[[A]], [[B]]` and `[draft] Plan [old]`, the outer brackets are no pair.
    let is_list = |items: &&str| {
        !items
            .replace("[[", "")
            .replace("]]", "")
            .contains(['[', ']'])
    };
    match inside.filter(is_list) {
        Some(items) => items.split(',').map(|item| scalar(item.trim())).collect(),
        None => scalar(text),
    }
}

/// Returns what is inside one pair of quotes. `"Yes" or "No"` is two.
fn unquoted(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| {
        let inside = text.strip_prefix(quote)?.strip_suffix(quote)?;
        let after_first = inside.split_once(quote).map(|(_, rest)| rest);
        let is_two =
            after_first.is_some_and(|rest| rest.starts_with([' ', ',']) && rest.contains(quote));
        (!is_two).then_some(inside)
    })
}

fn list_item(line: &str) -> Option<&str> {
    let rest = line.strip_prefix('-')?;
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim())
}

fn name_and_value(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(':')?;
    let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_-. ".contains(c));
    is_name.then_some((name.trim_end(), value.trim()))
}
