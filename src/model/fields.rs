//! What a person or an agent writes into a memory, with its limits and normal forms.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::digest;
use crate::error::{Error, Result};
use crate::front_matter;

pub const MAX_CONTENT_BYTES: usize = 1 << 20;
pub const MAX_DATA_BYTES: usize = 4 << 20;
pub const MAX_TITLE_CHARS: usize = 500;
pub const MAX_TAGS: usize = 64;
const MAX_NAME_CHARS: usize = 500;
const MAX_WORD_CHARS: usize = 100;
const DERIVED_TITLE_CHARS: usize = 80;

pub const DEFAULT_SCOPE: &str = "general";
pub const DEFAULT_KIND: &str = "note";
pub const DEFAULT_IMPORTANCE: f64 = 0.5;
pub const PINNED_IMPORTANCE: f64 = 1.0;

/// The part of a memory that has revisions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    pub scope: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Without a title, the first line of the content serves as one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub content: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
    pub tags: Vec<String>,
    pub kind: String,
    pub importance: f64,
    /// Its triggers, each `KIND:TEXT`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<String>,
}

impl Default for Fields {
    fn default() -> Self {
        Self {
            scope: DEFAULT_SCOPE.into(),
            key: None,
            title: None,
            content: String::new(),
            data: None,
            tags: Vec::new(),
            kind: DEFAULT_KIND.into(),
            importance: DEFAULT_IMPORTANCE,
            when: Vec::new(),
        }
    }
}

impl Fields {
    /// Brings names to their normal form and refuses what is past a limit. Text is never changed.
    pub fn checked(self) -> Result<Self> {
        self.check(false)
    }

    /// Like `checked`, but allows an entry with only a title that has since given up its key.
    pub fn checked_as_stored(self) -> Result<Self> {
        self.check(true)
    }

    fn check(self, may_lack_key: bool) -> Result<Self> {
        check_size("content", self.content.len(), MAX_CONTENT_BYTES, "bytes")?;
        let data = self.data.filter(|data| !data.is_empty());
        check_size(
            "data",
            data.as_ref().map_or(0, String::len),
            MAX_DATA_BYTES,
            "bytes",
        )?;
        let title = non_blank(self.title);
        let title_length = title.as_ref().map_or(0, |title| title.chars().count());
        check_size("title", title_length, MAX_TITLE_CHARS, "characters")?;
        let key = non_blank(self.key).map(|key| name("key", &key, MAX_NAME_CHARS));
        let key = key.transpose()?;
        // An entry of the kb toolset needs only a key and a title.
        if self.content.trim().is_empty() && ((key.is_none() && !may_lack_key) || title.is_none()) {
            return Err(Error::Invalid(
                "content is empty. Give the text to remember".into(),
            ));
        }
        if !(0.0..=1.0).contains(&self.importance) {
            return Err(Error::Invalid(format!(
                "importance is {}. Give a number from 0 to 1",
                self.importance
            )));
        }
        Ok(Self {
            scope: scope(&self.scope)?,
            key,
            title,
            content: self.content,
            data,
            tags: tags(&self.tags)?,
            kind: kind(&self.kind)?,
            importance: self.importance,
            when: crate::triggers::checked(&self.when)?,
        })
    }

    /// Returns whether the title, the content and the payload are those of `other`.
    pub fn has_text_of(&self, other: &Self) -> bool {
        (&self.title, &self.content, &self.data) == (&other.title, &other.content, &other.data)
    }

    /// Returns every text in these fields with its field's name. This is the list that secrets are
    /// redacted from.
    pub fn texts_mut(&mut self) -> Vec<(&'static str, &mut String)> {
        let Self {
            scope,
            key,
            title,
            content,
            data,
            tags,
            kind,
            importance: _,
            when,
        } = self;
        let mut texts = vec![("content", content)];
        texts.extend(title.as_mut().map(|text| ("title", text)));
        texts.push(("scope", scope));
        texts.extend(key.as_mut().map(|text| ("key", text)));
        texts.push(("kind", kind));
        texts.extend(data.as_mut().map(|text| ("data", text)));
        texts.extend(tags.iter_mut().map(|text| ("tags", text)));
        texts.extend(when.iter_mut().map(|text| ("when", text)));
        texts
    }

    /// Returns the title that was given, or that the content's front matter declares.
    pub fn stated_title(&self) -> Option<String> {
        self.title.clone().or_else(|| declared_title(&self.content))
    }

    /// Returns the stated title, or else the first line of the text, however long.
    pub fn whole_title(&self) -> String {
        self.title
            .clone()
            .unwrap_or_else(|| title_in(&self.content))
    }

    /// Returns the title that was given, or else the content's own, cut to a title's length.
    pub fn shown_title(&self) -> String {
        self.title
            .clone()
            .unwrap_or_else(|| derived_title(&self.content))
    }

    /// Returns the texts of the `ask:` triggers, which are searched with the content.
    pub fn cues(&self) -> impl Iterator<Item = &str> {
        self.when
            .iter()
            .filter_map(|text| text.strip_prefix("ask:"))
    }

    /// Tells whether the memory opens every conversation, and never fades.
    pub fn is_pinned(&self) -> bool {
        self.importance >= PINNED_IMPORTANCE
    }

    /// Tells whether this is a task that its tags say is finished.
    pub fn is_closed_task(&self) -> bool {
        let is_closing = |tag: &String| matches!(tag.as_str(), "done" | "closed" | "completed");
        self.kind == "task" && self.tags.iter().any(is_closing)
    }

    /// Hashes the content, ignoring outer white space, the kind of line end and the Unicode form.
    pub fn content_hash(&self) -> String {
        let text = self
            .content
            .trim()
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        digest(composed(&text))
    }
}

/// Returns the title of a memory that has this content and was given none.
pub fn derived_title(content: &str) -> String {
    cut_title(&title_in(content))
}

fn title_in(content: &str) -> String {
    declared_title(content).unwrap_or_else(|| {
        let body = front_matter::read(content).map_or(content, |front| front.body);
        let is_fence =
            |line: &str| line.starts_with("```") && !line.trim_matches('`').contains(' ');
        let line = text_lines(body).find(|line| !is_fence(line));
        line.unwrap_or_else(|| first_line(content)).to_owned()
    })
}

fn declared_title(content: &str) -> Option<String> {
    let title = front_matter::title(content)?;
    text_lines(&title).next().map(str::to_owned)
}

/// Returns the first line that has text, even if that opens front matter or code.
pub fn first_line(content: &str) -> &str {
    text_lines(content).next().unwrap_or_default()
}

/// Returns the lines that have text, without a heading's marks.
fn text_lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split(['\n', '\r']).map(str::trim);
    lines.filter(|line| !line.is_empty()).map(|line| {
        let heading = line.trim_start_matches('#').strip_prefix(' ');
        heading.map_or(line, str::trim_start)
    })
}

/// Cuts a line to the length of a derived title, between words if it can.
pub fn cut_title(line: &str) -> String {
    let Some((end, _)) = line.char_indices().nth(DERIVED_TITLE_CHARS) else {
        return line.to_owned();
    };
    let last_space = line[..end].rfind(' ').filter(|space| *space > end / 2);
    format!("{}…", &line[..last_space.unwrap_or(end)])
}

/// Normalises a scope, which is a path such as `billing/db`, by dropping its empty parts.
pub fn scope(text: &str) -> Result<String> {
    let parts: Vec<_> = text
        .split('/')
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .collect();
    if parts.is_empty() {
        return Ok(DEFAULT_SCOPE.into());
    }
    name("scope", &parts.join("/"), MAX_NAME_CHARS)
}

/// Normalises a scope to filter by. A blank one gives `None`, which covers everything.
pub fn scope_filter(text: Option<&str>) -> Result<Option<String>> {
    text.filter(|text| text.chars().any(|c| c != '/' && !c.is_whitespace()))
        .map(scope)
        .transpose()
}

/// Returns whether `scope` is `filter` or lies under it: `billing` covers `billing/db`, and not
/// `billing2`.
pub fn scope_covers(filter: &str, scope: &str) -> bool {
    scope
        .strip_prefix(filter)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Puts a tag in lower case and strips Bear's `#` around it. The result may be empty.
pub fn tag(text: &str) -> String {
    let text = text.trim();
    let bare = text.trim_start_matches('#');
    // `#my tag#` is closed by a hash, while `#c#` ends in one.
    let is_enclosed = text.starts_with('#') && bare.contains(' ');
    let bare = if is_enclosed {
        bare.trim_end_matches('#')
    } else {
        bare
    };
    composed(&bare.trim().to_lowercase())
}

/// Normalises tags and drops repeated ones, keeping their order.
pub fn tags(given: &[String]) -> Result<Vec<String>> {
    let mut seen = std::collections::HashSet::new();
    let tags: Vec<String> = given
        .iter()
        .map(|text| tag(text))
        .filter(|tag| !tag.is_empty() && seen.insert(tag.clone()))
        .collect();
    if tags.len() > MAX_TAGS {
        return Err(Error::Invalid(format!(
            "there are {} tags, and the limit is {MAX_TAGS}. Keep the most useful",
            tags.len()
        )));
    }
    tags.iter()
        .map(|tag| name("tag", tag, MAX_NAME_CHARS))
        .collect()
}

/// Normalises a kind. A blank one gives the default.
pub fn kind(text: &str) -> Result<String> {
    match text.trim() {
        "" => Ok(DEFAULT_KIND.into()),
        text => name("kind", &text.to_lowercase(), MAX_WORD_CHARS),
    }
}

/// Makes a new key for the memory `id`, which has to give up `key`.
pub fn spare_key(key: &str, id: &str) -> String {
    let stem: String = key.chars().take(MAX_NAME_CHARS - 100).collect();
    format!("{stem}-conflict-{}", super::short_id(id))
}

/// Checks a relation's name. A blank one gives `related`.
pub fn relation_name(text: &str) -> Result<String> {
    match text.trim() {
        "" => Ok("related".into()),
        text => name("rel", text, MAX_WORD_CHARS),
    }
}

/// Returns the text in Unicode's composed form (NFC).
pub fn composed(text: &str) -> String {
    if text.is_ascii() {
        text.to_owned()
    } else {
        text.nfc().collect()
    }
}

fn name(what: &str, text: &str, limit: usize) -> Result<String> {
    check_size(what, text.chars().count(), limit, "characters")?;
    if text.chars().any(char::is_control) {
        return Err(Error::Invalid(format!(
            "{what} {text:?} holds a line break or control character. Keep it to one plain line"
        )));
    }
    Ok(composed(text))
}

fn check_size(what: &str, size: usize, limit: usize, unit: &str) -> Result<()> {
    if size > limit {
        return Err(Error::over_limit(what, size, limit, unit));
    }
    Ok(())
}

fn non_blank(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned())
        .filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::heading("\n# Retries\nThree times", "Retries")]
    #[case::declared("---\nname: a\nTitle: Retry rule\n---\n# Retries", "Retry rule")]
    #[case::named("---\r\nname: Retry rule\r\n---\r\nThree times", "Retry rule")]
    #[case::after_properties("---\ntags: [a]\ntitle:\n---\n\n# Retries", "Retries")]
    #[case::code("```rust\nlet pool = 3;\n```", "let pool = 3;")]
    #[case::only_properties("---\ntags: [a]\n---\n", "---")]
    fn a_title_is_derived(#[case] content: &str, #[case] title: &str) {
        assert_eq!(derived_title(content), title);
    }
}
