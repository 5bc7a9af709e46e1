//! A note's front matter.

use serde_json::{Map, Value};

#[derive(Debug, Default)]
pub struct Properties {
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub aliases: Vec<String>,
}

impl Properties {
    /// Takes the block with its two rules. `None` when it is not a YAML mapping.
    pub fn parse(front_matter: &str) -> Option<Self> {
        let yaml = front_matter.trim().trim_matches('-');
        if yaml.trim().is_empty() {
            return Some(Self::default());
        }
        let entries: Map<String, Value> = serde_saphyr::from_str(yaml).ok()?;
        let mut properties = Self::default();
        for (key, value) in &entries {
            match key.trim().to_lowercase().as_str() {
                "title" => properties.title = texts(value).into_iter().next(),
                "aliases" | "alias" => properties.aliases.extend(texts(value)),
                "tags" | "tag" => {
                    let lists = texts(value);
                    let tags = lists.iter().flat_map(|list| list.split([',', ' ']));
                    let tags = tags.map(|tag| tag.trim_start_matches('#'));
                    let tags = tags.filter(|tag| !tag.is_empty()).map(str::to_owned);
                    properties.tags.extend(tags);
                }
                _ => {}
            }
        }
        Some(properties)
    }
}

/// A property may hold one value or a list of them.
fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::String(text) if text.trim().is_empty() => Vec::new(),
        Value::String(text) => vec![text.trim().to_owned()],
        Value::Null | Value::Object(_) => Vec::new(),
        other => vec![other.to_string()],
    }
}
