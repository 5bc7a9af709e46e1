//! Parts of a query that count for more when a memory has them just as they were typed.

use std::ops::Range;

use super::fold::search_form;
use super::stem::stem;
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
    /// Those tokens stand side by side in a text that has it.
    pub is_contiguous: bool,
    /// A memory that has it comes before every memory that does not.
    pub is_decisive: bool,
}

impl Exact {
    pub(super) fn code(text: &str, is_decisive: bool) -> Self {
        Self::new(text, search_form(text), MatchMode::Folded, is_decisive)
    }

    pub(super) fn cased(text: &str, is_decisive: bool) -> Self {
        Self::new(text, text.to_owned(), MatchMode::Cased, is_decisive)
    }

    pub(super) fn literal(text: &str) -> Self {
        Self::new(text, search_form(text), MatchMode::Literal, true)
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
            MatchMode::Folded if self.needle.contains(' ') => self
                .position(&super::one_line(&search_form(text)))
                .is_some(),
            MatchMode::Folded | MatchMode::Literal => self.position(&search_form(text)).is_some(),
            MatchMode::Cased => self.position(text).is_some(),
            MatchMode::Phrase => {
                let folded = search_form(text);
                let is_among = |words: String| self.position(&words).is_some();
                self.position(&folded).is_some()
                    || self.may_be_spread_in(&folded)
                        && (is_among(plain_words(text)) || is_among(split_words(text)))
            }
        }
    }

    /// Tells whether a text that has the tokens side by side may be taken to have this too.
    pub fn is_shown_by_tokens(&self) -> bool {
        self.is_contiguous
            && self.mode == MatchMode::Folded
            && (self.tokens.len() > 1 || self.needle.chars().all(char::is_alphanumeric))
    }

    /// Looks for a phrase's first words with only marks between them, which is quicker than
    /// splitting the text.
    fn may_be_spread_in(&self, folded: &str) -> bool {
        let words: Vec<&str> = self.needle.split(' ').take(4).collect();
        folded.match_indices(words[0]).any(|(start, _)| {
            let after = words.iter().try_fold(&folded[start..], |rest, word| {
                rest.trim_start_matches(|c: char| !c.is_alphanumeric())
                    .strip_prefix(word)
            });
            after.is_some()
        })
    }

    /// Returns where it stands in the text, when folding has not moved it.
    pub(super) fn span_in(&self, text: &str, lower_case: &str) -> Option<Range<usize>> {
        let start = match self.mode {
            MatchMode::Cased => self.position(text),
            _ => self.position(lower_case),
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
            joined: if joined == tokens { Vec::new() } else { joined },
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
        if !text.contains(&self.needle) {
            return None;
        }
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
