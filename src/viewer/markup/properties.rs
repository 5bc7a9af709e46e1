//! Front matter, as names and values that a page can show.

use serde_json::Value;

use super::{Dialect, Resolve, to_html};
use crate::{front_matter, scalar};

/// Returns the properties that have a value, each as text, and the body after them.
pub fn split(text: &str) -> (Vec<(String, String)>, &str) {
    let Ok(read) = front_matter::read(text) else {
        return (Vec::new(), text);
    };
    let shown = read.properties.into_iter().map(|property| {
        let text = shown_value(&property.value).unwrap_or_else(|| property.typed.to_owned());
        (property.name, text)
    });
    (
        shown.filter(|(_, text)| !text.trim().is_empty()).collect(),
        read.body,
    )
}

/// Renders the values, except one that repeats the title. A value can link to a note. Any other is
/// read as a memory is, so that a path or a pattern stays as it was typed.
pub fn as_html(
    properties: Vec<(String, String)>,
    title: &str,
    dialect: Dialect,
    resolve: Resolve,
) -> Vec<(String, String)> {
    let render = |(name, text): (String, String)| {
        let dialect = if text.contains("[[") {
            dialect
        } else {
            Dialect::Memory
        };
        (name, to_html(&text, "", dialect, resolve))
    };
    properties
        .into_iter()
        .filter(|(_, text)| text != title)
        .map(render)
        .collect()
}

fn shown_value(value: &Value) -> Option<String> {
    let Value::Array(items) = value else {
        return scalar::text(value);
    };
    let items: Vec<String> = items.iter().map(scalar::text).collect::<Option<_>>()?;
    // Sentences read better with a line each.
    let has_sentences = items.iter().any(|item| item.split(' ').count() > 4);
    Some(items.join(if has_sentences { "\n" } else { ", " }))
}
