//! Parts of a query that count for more when a memory has them just as they were typed.

use std::ops::Range;

use super::english::stem;
use super::fold;
use super::words::{Role, is_unspaced, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum MatchMode {
    /// The same characters, folded, and not inside a longer word: `src/main.rs`, `C++`.
    Folded,
    /// The same capitals too: `NOT`.
    Cased,
    /// The same words in the same order, whatever stands between them.
    Phrase,
    /// The same characters, folded, anywhere.
    Literal,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exact {
    needle: String,
    mode: MatchMode,
    /// Tokens that any text with it has. Empty for `::`.
    pub tokens: Vec<String>,
    /// Its words not split at capitals, which a text may have in place of `tokens`.
    pub joined: Vec<String>,
    /// Those tokens stand side by side in the index.
    pub is_contiguous: bool,
    /// A memory that has it comes before every memory that does not.
    pub is_decisive: bool,
}

impl Exact {
    pub(super) fn code(text: &str, is_decisive: bool) -> Self {
        Self::new(text, fold(text), MatchMode::Folded, is_decisive)
    }

    pub(super) fn cased(text: &str, is_decisive: bool) -> Self {
        Self::new(text, text.to_owned(), MatchMode::Cased, is_decisive)
    }

    pub(super) fn literal(text: &str) -> Self {
        Self::new(text, fold(text), MatchMode::Literal, true)
    }

    pub fn is_literal(&self) -> bool {
        self.mode == MatchMode::Literal
    }

    pub(super) fn phrase(text: &str) -> Self {
        let is_words = |c: char| c.is_whitespace() || (c.is_alphanumeric() && !is_unspaced(c));
        if text.chars().all(is_words) {
            Self::new(text, plain_words(text), MatchMode::Phrase, true)
        } else {
            Self::code(text, true)
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        match self.mode {
            MatchMode::Folded if self.needle.contains(' ') => {
                self.position(&super::one_line(&fold(text))).is_some()
            }
            MatchMode::Folded | MatchMode::Literal => self.position(&fold(text)).is_some(),
            MatchMode::Cased => self.position(text).is_some(),
            MatchMode::Phrase => [plain_words, split_words]
                .iter()
                .any(|words| self.position(&words(text)).is_some()),
        }
    }

    /// Returns where it stands in the text, when folding has not moved it.
    pub(super) fn span_in(&self, text: &str) -> Option<Range<usize>> {
        let start = match self.mode {
            MatchMode::Cased => self.position(text),
            _ => self.position(&text.to_ascii_lowercase()),
        }?;
        Some(start..start + self.needle.len())
    }

    fn new(text: &str, needle: String, mode: MatchMode, is_decisive: bool) -> Self {
        let words = words(text);
        let in_order = words
            .iter()
            .filter(|word| matches!(word.role, Role::Plain | Role::Pair));
        let tokens: Vec<String> = in_order.map(|word| stem(&word.text)).collect();
        let joined: Vec<String> = plain_words(text).split_whitespace().map(stem).collect();
        Self {
            joined: if joined == tokens && mode != MatchMode::Phrase {
                Vec::new()
            } else {
                joined
            },
            tokens,
            is_contiguous: !text.contains(is_unspaced),
            needle,
            mode,
            is_decisive,
        }
    }

    fn position(&self, text: &str) -> Option<usize> {
        let is_letter = |c: char| c.is_alphanumeric() && !is_unspaced(c);
        let (first, last) = (
            self.needle.chars().next()?,
            self.needle.chars().next_back()?,
        );
        let starts = text.match_indices(&self.needle).map(|(start, _)| start);
        starts.into_iter().find(|&start| {
            let (before, after) = (&text[..start], &text[start + self.needle.len()..]);
            let continues_before = is_letter(first) && before.ends_with(is_letter);
            // `v1.2.3` is not in `v1.2.3.4`.
            let continues_a_number = last.is_ascii_digit()
                && after
                    .strip_prefix('.')
                    .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
            let continues_after = is_letter(last) && after.starts_with(is_letter);
            self.is_literal() || !(continues_before || continues_after || continues_a_number)
        })
    }
}

/// Splits after lowering the case, so that `GitHub` and `github` are the same one word.
fn plain_words(text: &str) -> String {
    split_words(&text.to_lowercase())
}

fn split_words(text: &str) -> String {
    let words = words(text)
        .into_iter()
        .filter(|word| !matches!(word.role, Role::Whole | Role::Piece));
    words.map(|word| word.text).collect::<Vec<_>>().join(" ")
}
