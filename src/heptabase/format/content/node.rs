//! The ProseMirror tree.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::heptabase::format::json;

/// A node or a mark.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Node {
    #[serde(rename = "type")]
    pub kind: String,
    pub text: Option<String>,
    #[serde(default)]
    pub attrs: Value,
    #[serde(default, deserialize_with = "list")]
    pub marks: Vec<Node>,
    #[serde(default, deserialize_with = "list")]
    pub content: Vec<Node>,
}

fn list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Node>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

impl Node {
    pub fn parse(raw: &str) -> Option<Self> {
        if !raw.trim_start().starts_with('{') {
            return None;
        }
        json::parse(raw.as_bytes()).filter(|node: &Self| {
            // An old Markdown card may be nothing but a JSON snippet with a `type`.
            node.kind == "doc" || node.attrs.is_object() || !node.content.is_empty()
        })
    }

    /// Makes a paragraph of each text in a document that does not parse.
    pub fn salvage(raw: &str) -> Option<Self> {
        static DOCUMENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"^\s*\{\s*"(type|content)"\s*:\s*("doc"|\[)"#).unwrap());
        static TEXT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#""text"\s*:\s*"((?:[^"\\]|\\.)*)"#).unwrap());
        let paragraph = |text| Self {
            kind: "paragraph".to_owned(),
            text: Some(text),
            ..Self::default()
        };
        DOCUMENT.is_match(raw).then(|| Self {
            kind: "doc".to_owned(),
            content: TEXT
                .captures_iter(raw)
                .filter_map(|found| json::parse(format!("\"{}\"", &found[1]).as_bytes()))
                .map(paragraph)
                .collect(),
            ..Self::default()
        })
    }

    /// Returns an attribute if it is text and not blank.
    pub fn attr(&self, name: &str) -> Option<&str> {
        let value = self.attrs.get(name)?.as_str()?;
        (!value.trim().is_empty()).then_some(value)
    }

    pub fn first_attr(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.attr(name))
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        let value = self.attrs.get(name)?;
        let number = value.as_u64().or_else(|| value.as_str()?.parse().ok())?;
        usize::try_from(number).ok()
    }

    pub fn mark(&self, kinds: &[&str]) -> Option<&Self> {
        self.marks.iter().find(|mark| kinds.contains(&&*mark.kind))
    }

    /// Returns the text beneath this node as it was typed, for code and TeX.
    pub fn source(&self) -> String {
        let mut source = self.text.clone().unwrap_or_default();
        if self.kind == "hard_break" {
            source.push('\n');
        }
        source.extend(self.content.iter().map(Self::source));
        source
    }
}
