//! A memory as the search index holds it.

use std::collections::{BTreeMap, BTreeSet};

use super::english::{is_stop_stem, is_stop_word, stem};
use super::words::{Role, each_word};
use crate::model::{Fields, fields};

/// Raise this when text would be split or stemmed otherwise: stores then index themselves again.
pub const INDEX_VERSION: u32 = 1;

/// Starts a token of the payload, which keeps those out of the text's own lists.
pub const DATA_MARK: &str = "~";
/// Starts the copy of a token that is in the head or is repeated.
pub const EMPHASIS_MARK: &str = "^";

/// Stems, separated by spaces.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Of the title, key and tags.
    pub head: String,
    pub body: String,
}

pub struct IndexEntry {
    pub tokens: Tokens,
    pub data: String,
    pub marks: String,
    /// The words as they were spelt, for matching typos and parts of words.
    pub words: BTreeSet<String>,
}

impl Tokens {
    /// The length that scores are corrected for.
    pub fn length(&self) -> usize {
        self.body.split_ascii_whitespace().count()
    }

    /// Those that say what the text is about.
    pub fn topical(&self) -> impl Iterator<Item = &str> {
        let all = self
            .head
            .split_ascii_whitespace()
            .chain(self.body.split_ascii_whitespace());
        all.filter(|token| !is_stop_stem(token))
    }
}

impl IndexEntry {
    pub fn of(fields: &Fields) -> Self {
        // A first line is a title only when more follows.
        let has_more_lines = fields.content.trim().contains('\n');
        let first_line = || has_more_lines.then(|| fields::derived_title(&fields.content));
        let title = fields.title.clone().or_else(first_line);
        let labels = title.iter().chain(&fields.key).chain(&fields.tags);
        let head = labels.map(String::as_str).collect::<Vec<_>>().join("\n");

        let mut words = BTreeSet::new();
        let tokens = Tokens {
            head: tokenise(&head, "", &mut words),
            body: tokenise(&fields.content, "", &mut words),
        };
        let data = tokenise(
            fields.data.as_deref().unwrap_or_default(),
            DATA_MARK,
            &mut words,
        );
        Self {
            marks: emphasised(&tokens),
            tokens,
            data,
            words,
        }
    }
}

/// The stems of a text's words, stop words aside.
pub fn distinct_stems(text: &str) -> BTreeSet<String> {
    let mut stems = BTreeSet::new();
    each_word(text, |word| {
        if matches!(word.role, Role::Plain | Role::Pair) && !is_stop_word(&word.text) {
            stems.insert(stem(&word.text));
        }
    });
    stems
}

/// Second forms of a word go last, so that the rest stand side by side as in the text.
fn tokenise(text: &str, mark: &str, spellings: &mut BTreeSet<String>) -> String {
    let (mut in_order, mut second_forms) = (String::new(), String::new());
    each_word(text, |word| {
        let tokens = match word.role {
            Role::Whole | Role::Piece => &mut second_forms,
            _ => &mut in_order,
        };
        tokens.extend([mark, &stem(&word.text), " "]);
        if word.text.len() >= 3 && !matches!(word.role, Role::Pair | Role::RunEnd) {
            spellings.insert(word.text);
        }
    });
    in_order += &second_forms;
    in_order.pop();
    in_order
}

fn emphasised(tokens: &Tokens) -> String {
    let mut counts = BTreeMap::<&str, u32>::new();
    for (text, weight) in [(&tokens.head, 2), (&tokens.body, 1)] {
        for token in text.split_ascii_whitespace() {
            *counts.entry(token).or_default() += weight;
        }
    }
    let marked = counts
        .into_iter()
        .filter(|(token, count)| *count > 1 && !is_stop_stem(token));
    marked
        .map(|(token, _)| format!("{EMPHASIS_MARK}{token}"))
        .collect::<Vec<_>>()
        .join(" ")
}
