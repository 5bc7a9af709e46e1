//! Sorts a file's properties into ours, in any letter case, and those of other tools.

use std::collections::BTreeMap;

use serde_json::Value;

use super::OtherKeys;
use crate::error::{Error, Result};
use crate::text::front_matter::Property;
use crate::text::scalar;

const KEYS: [&str; 15] = [
    "larder_format",
    "id",
    "scope",
    "key",
    "title",
    "kind",
    "tags",
    "created_at",
    "importance",
    "restored_at",
    "superseded_by",
    "files",
    "relations",
    "data",
    "body",
];

#[derive(Default)]
pub struct Header<'a> {
    /// Those of `KEYS` that have a value.
    ours: BTreeMap<&'static str, Property<'a>>,
    pub other_keys: OtherKeys,
}

impl<'a> Header<'a> {
    pub fn of(properties: Vec<Property<'a>>) -> Result<Self> {
        let mut header = Self::default();
        for property in properties {
            let name = property.name.trim().to_lowercase().replace(['-', ' '], "_");
            let Some(key) = KEYS.into_iter().find(|key| *key == name) else {
                header.other_keys.push((property.name, property.value));
                continue;
            };
            if !property.value.is_null() && header.ours.insert(key, property).is_some() {
                return Err(unreadable(key, "is given twice"));
            }
        }
        Ok(header)
    }

    /// Returns a property's text.
    pub fn text(&self, key: &str) -> Result<Option<String>> {
        let text = |found: &Property| found.text().ok_or_else(|| unreadable(key, "must be text"));
        self.ours.get(key).map(text).transpose()
    }

    /// Returns an id, a date or a number. After one of these, any ` #` starts a comment.
    pub fn word(&self, key: &str) -> Result<Option<String>> {
        let word = |text: String| text.split(" #").next().unwrap_or_default().trim().into();
        Ok(self.text(key)?.map(word))
    }

    /// Returns the names in `a, b`, `[a, b]` or `{a: x, b: y}`, each with its value if it has one.
    pub fn pairs(&self, key: &str) -> Result<Option<Vec<(String, String)>>> {
        let Some(property) = self.ours.get(key) else {
            return Ok(None);
        };
        let text = |value: &Value| match value {
            Value::Null => Ok(String::new()),
            _ => {
                scalar::text(value).ok_or_else(|| unreadable(key, "must be a list such as [a, b]"))
            }
        };
        let mut pairs = Vec::new();
        for item in scalar::list(property.value.clone()) {
            match item {
                Value::Object(map) => {
                    for (name, value) in map {
                        pairs.push((name, text(&value)?));
                    }
                }
                name => pairs.push((text(&name)?, String::new())),
            }
        }
        Ok(Some(pairs))
    }
}

pub fn unreadable(key: &str, cause: &str) -> Error {
    Error::Invalid(format!("in the front matter, {key} {cause}. Correct it"))
}
