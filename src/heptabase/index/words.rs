//! The words of cards and queries.
//!
//! `searchCards` promises what was typed, where the memory search promises what was meant: no
//! stems and no dropped words, and in scripts without spaces any run of characters is found.

use unicode_segmentation::UnicodeSegmentation;

use crate::text::{fold, is_unspaced, one_line, shorten};

/// Punctuation that comes with a word in a sentence and is no part of what is looked for.
const AROUND_WORDS: &[char] = &[
    '"', '\'', '(', ')', ',', '.', ':', ';', '!', '?', '*', '“', '”', '。', '、', '「', '」',
];

/// Prepares text for FTS5's `ascii` tokenizer: folded, with spaces around every term.
pub(super) fn index_text(text: &str) -> String {
    let folded = fold(text);
    if folded.is_ascii() {
        return folded;
    }
    let mut spaced = String::with_capacity(folded.len() * 2);
    for c in folded.chars() {
        match c {
            _ if !c.is_alphanumeric() => spaced.push(' '),
            _ if is_unspaced(c) => spaced.extend([' ', c, ' ']),
            _ => spaced.push(c),
        }
    }
    spaced
}

pub(super) fn fold_tag(tag: &str) -> String {
    fold(tag.trim().trim_start_matches('#'))
}

#[derive(Debug)]
pub(super) struct QueryWord {
    pub folded: String,
    /// What the index holds for it, in order. None for a word of symbols.
    pub terms: Vec<String>,
}

impl QueryWord {
    fn new(typed: &str) -> Self {
        let whole = fold(typed);
        let bare = whole.trim_matches(AROUND_WORDS);
        let folded = if bare.is_empty() { &whole } else { bare }.to_owned();
        let spaced = index_text(&folded);
        let terms = spaced
            .split(|c: char| !c.is_alphanumeric())
            .filter(|term| !term.is_empty());
        Self {
            terms: terms.map(str::to_owned).collect(),
            folded,
        }
    }

    /// Whether the word is also looked for in the text: the index cannot tell `c++` from `c`.
    pub fn needs_text(&self) -> bool {
        let is_symbol = |c: char| !c.is_alphanumeric();
        self.terms.is_empty() || self.folded.is_ascii() && self.folded.ends_with(is_symbol)
    }
}

/// Words that must all occur.
#[derive(Debug)]
pub struct CardQuery {
    pub(super) words: Vec<QueryWord>,
}

impl CardQuery {
    /// Parses a query. Returns `None` for a blank one.
    pub fn parse(typed: &str) -> Option<Self> {
        let mut words: Vec<_> = typed.split_whitespace().map(QueryWord::new).collect();
        // The dash in "plan – draft" is not worth a miss when it was typed as "-".
        if words.iter().any(|word| !word.terms.is_empty()) {
            words.retain(|word| !word.terms.is_empty());
        }
        (!words.is_empty()).then_some(Self { words })
    }

    /// Returns the sentence of `text` with the most of the words, cut around the first of them.
    /// `text::excerpt` matches stems, so it would miss a fragment that this search finds.
    pub fn excerpt(&self, text: &str, max_chars: usize) -> Option<String> {
        let hits = |piece: &str| {
            let folded = fold(piece);
            self.words
                .iter()
                .filter(|word| folded.contains(&word.folded))
                .count()
        };
        let scored = text
            .unicode_sentences()
            .map(|sentence| (hits(sentence), sentence));
        let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
        let sentence = one_line(best.filter(|(hits, _)| *hits > 0)?.1);
        let starts: Vec<_> = sentence
            .char_indices()
            .map(|(at, _)| at)
            .step_by(max_chars / 2)
            .collect();
        let window = |start: &usize| shorten(&sentence[*start..], max_chars);
        let start = starts
            .iter()
            .find(|start| hits(&window(start)) > 0)
            .unwrap_or(&0);
        Some(format!(
            "{}{}",
            if *start > 0 { "…" } else { "" },
            window(start)
        ))
    }
}
