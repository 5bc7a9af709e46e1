//! The YAML at the top of a note, which people and models often write loosely.

use serde_json::{Map, Value};

use super::row::Row;

/// The front matter and the text after it. `text` has Unix line ends.
/// A block that names no fields, such as one between two rules, is part of the text.
pub fn split(text: &str) -> (Row, &str) {
    let parts = block(text).and_then(|(yaml, body)| Some((fields(yaml)?.into(), body)));
    parts.unwrap_or((Row::default(), text))
}

fn block(text: &str) -> Option<(&str, &str)> {
    let (fence, rest) = text.trim_start().split_once('\n')?;
    if fence.trim_end() != "---" {
        return None;
    }
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        if matches!(line.trim_end(), "---" | "...") {
            return Some((&rest[..length], &rest[length + line.len()..]));
        }
        length += line.len();
    }
    None
}

fn fields(yaml: &str) -> Option<Map<String, Value>> {
    let options = serde_saphyr::options! { strict_booleans: true };
    let Ok(Value::Object(mut fields)) = serde_saphyr::from_str_with_options(yaml, options) else {
        return loose_fields(yaml);
    };
    // YAML reads the title `1.10` as a number, and `#tag` or ` #12` as a comment.
    for (name, spelling) in yaml.lines().filter_map(name_and_value) {
        let is_misread = |value: &&mut Value| match value {
            Value::Number(_) => spelling.parse::<f64>().is_ok(),
            Value::Null => spelling.starts_with('#') && !spelling.starts_with("# "),
            Value::String(text) => spelling
                .strip_prefix(text.as_str())
                .is_some_and(|rest| rest.starts_with(" #") && !rest.starts_with(" # ")),
            _ => false,
        };
        if let Some(value) = fields.get_mut(name).filter(is_misread) {
            *value = spelling.into();
        }
    }
    Some(fields)
}

/// Reads what YAML refuses, such as `title: Plan: step 1`, a line at a time.
fn loose_fields(yaml: &str) -> Option<Map<String, Value>> {
    let mut fields = Map::new();
    for line in yaml.lines().filter(|line| !line.trim().is_empty()) {
        if let Some((name, value)) = name_and_value(line) {
            fields.insert(name.into(), loose_value(value));
            continue;
        }
        let item = line.trim_start().strip_prefix("- ");
        if item.is_none() && !line.starts_with([' ', '\t']) {
            return None;
        }
        let last = fields.values_mut().next_back()?;
        let inner = name_and_value(line.trim_start());
        if last.is_null() {
            *last = match (item, inner) {
                (Some(_), _) => Value::Array(Vec::new()),
                (None, Some(_)) => Value::Object(Map::new()),
                (None, None) => "".into(),
            };
        }
        match last {
            Value::Array(items) => items.push(loose_value(item?)),
            Value::Object(object) => drop(object.insert(inner?.0.into(), loose_value(inner?.1))),
            Value::String(text) => *text = format!("{text} {}", line.trim()),
            _ => return None,
        }
    }
    Some(fields)
}

fn name_and_value(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(':')?;
    let is_name = name.starts_with(char::is_alphabetic)
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_- ".contains(c));
    is_name.then_some((name.trim_end(), value.trim()))
}

fn loose_value(text: &str) -> Value {
    fn unquoted(text: &str) -> &str {
        let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
        inside('"').or(inside('\'')).unwrap_or(text)
    }
    match text
        .strip_prefix('[')
        .and_then(|text| text.strip_suffix(']'))
    {
        Some(items) => items.split(',').map(|item| unquoted(item.trim())).collect(),
        None if text.is_empty() => Value::Null,
        None => unquoted(text.trim()).into(),
    }
}
