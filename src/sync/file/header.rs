//! Front matter as people type it: keys in any case, and lists in either spelling.
//!
//! Values are asked for as text, so that `title: 1.10` and `tags: [no]` stay what they say.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::OtherKeys;

const TEXT_KEYS: [&str; 12] = [
    "larder_format",
    "id",
    "scope",
    "key",
    "title",
    "kind",
    "created_at",
    "importance",
    "restored_at",
    "superseded_by",
    "data",
    "body",
];

#[derive(Default)]
pub struct Header {
    /// The values of those `TEXT_KEYS` that have one.
    pub texts: BTreeMap<String, String>,
    pub tags: Option<Items>,
    pub files: Option<Items>,
    /// Each is `rel: id`.
    pub relations: Option<Vec<BTreeMap<String, String>>>,
    pub other_keys: OtherKeys,
}

/// The names in `a, b`, `[a, b]` or `{a: x, b: y}`, each with its value if it has one.
#[derive(Default)]
pub struct Items(pub Vec<(String, String)>);

impl<'de> Deserialize<'de> for Header {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Header {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("lines of `name: value`")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(spelt) = map.next_key::<String>()? {
            let name = spelt.trim().to_lowercase().replace(['-', ' '], "_");
            match name.as_str() {
                "tags" => self.tags = map.next_value()?,
                "files" => self.files = map.next_value()?,
                "relations" => self.relations = map.next_value()?,
                known if TEXT_KEYS.contains(&known) => {
                    let text: Option<String> = map.next_value()?;
                    if text.is_some_and(|text| self.texts.insert(name, text).is_some()) {
                        return Err(A::Error::custom(format!("{spelt} is given twice")));
                    }
                }
                _ => self.other_keys.push((spelt, map.next_value()?)),
            }
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Items {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Items {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list such as [a, b]")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        let names = text
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty());
        Ok(Self(
            names.map(|name| (name.into(), String::new())).collect(),
        ))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Self, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(name) = list.next_element::<Option<String>>()? {
            self.0.extend(name.map(|name| (name, String::new())));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry::<String, Option<String>>()? {
            self.0.push((name, value.unwrap_or_default()));
        }
        Ok(self)
    }
}
