//! Finds our keys, in any letter case, among a file's properties.

use std::collections::BTreeMap;

use serde_json::Value;
use uuid::Uuid;

use crate::error::{Error, Result};
use crate::front_matter::Property;
use crate::scalar;

const KEYS: [&str; 16] = [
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
    "larder_cites",
    "relations",
    "data",
    "body",
];

pub struct Header<'a> {
    /// Those of `KEYS` that have a value.
    ours: BTreeMap<&'static str, &'a Property<'a>>,
    others: Vec<&'a Property<'a>>,
}

/// Returns which of our keys a property is.
pub fn key_of(property: &Property) -> Option<&'static str> {
    let name = property.name.trim().to_lowercase().replace(['-', ' '], "_");
    KEYS.into_iter().find(|key| *key == name)
}

impl<'a> Header<'a> {
    pub fn of(properties: &'a [Property<'a>]) -> Result<Self> {
        let (mut ours, mut others) = (BTreeMap::new(), Vec::new());
        for property in properties {
            let Some(key) = key_of(property) else {
                others.push(property);
                continue;
            };
            if !property.value.is_null() && ours.insert(key, property).is_some() {
                return Err(unreadable(key, "is given twice"));
            }
        }
        Ok(Self { ours, others })
    }

    pub fn get(&self, key: &str) -> Option<&'a Property<'a>> {
        self.ours.get(key).copied()
    }

    /// Returns a property that is not one of ours.
    pub fn other(&self, name: &str) -> Option<&'a Property<'a>> {
        let mut others = self.others.iter().copied();
        others.find(|property| property.name.eq_ignore_ascii_case(name))
    }

    pub fn has_others(&self) -> bool {
        !self.others.is_empty()
    }

    pub fn id(&self) -> Result<Option<String>> {
        Ok(self.word("id")?.as_deref().map(as_id))
    }

    /// Returns a property's text.
    pub fn text(&self, key: &str) -> Result<Option<String>> {
        let text = |found: &Property| found.text().ok_or_else(|| unreadable(key, "must be text"));
        self.get(key).map(text).transpose()
    }

    /// Returns an id, a date or a number. After one of these, any ` #` starts a comment.
    pub fn word(&self, key: &str) -> Result<Option<String>> {
        let word = |text: String| text.split(" #").next().unwrap_or_default().trim().into();
        Ok(self.text(key)?.map(word))
    }

    /// Returns the names in `a, b`, `[a, b]` or `{a: x, b: y}`, each with its value if it has one.
    pub fn pairs(&self, key: &str) -> Result<Option<Vec<(String, String)>>> {
        let Some(property) = self.get(key) else {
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

/// Reads an id. A name that someone made up, such as `deploys`, is the same UUID everywhere.
pub fn as_id(text: &str) -> String {
    let text = text.trim();
    Uuid::try_parse(text)
        .unwrap_or_else(|_| Uuid::new_v5(&Uuid::NAMESPACE_URL, text.as_bytes()))
        .to_string()
}

pub fn unreadable(key: &str, cause: &str) -> Error {
    Error::Invalid(format!("in the front matter, {key} {cause}. Correct it"))
}
