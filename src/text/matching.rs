//! Finding a query's terms in a text.

use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::english::base_form;
use super::stem::stem;
use super::words::each_word;
use super::{Query, Term};

/// A query's terms by their first byte, so that a word is compared with few of them.
pub struct TermsByInitial<'a> {
    terms: &'a [Term],
    by_initial: Vec<Vec<usize>>,
}

impl<'a> TermsByInitial<'a> {
    pub fn new(terms: &'a [Term]) -> Self {
        let mut by_initial = vec![Vec::new(); 256];
        for (index, term) in terms.iter().enumerate() {
            let forms = term.tokens.iter().chain([&term.word]);
            for initial in forms.filter_map(|form| form.bytes().next()) {
                let known = &mut by_initial[usize::from(initial)];
                if known.last() != Some(&index) {
                    known.push(index);
                }
            }
        }
        Self { terms, by_initial }
    }

    /// Returns the terms that have a form which starts as `token` does, each with its index.
    pub fn starting_like(&self, token: &str) -> impl Iterator<Item = (usize, &'a Term)> {
        let initial = token.bytes().next().unwrap_or(0);
        let indices = self.by_initial[usize::from(initial)].iter();
        indices.map(|index| (*index, &self.terms[*index]))
    }

    /// Rules out most words without stemming them.
    fn may_match(&self, word: &str) -> bool {
        if !word.is_ascii() {
            // Arabic stems lose prefixes too, so a stem's first letters may be anywhere.
            let may_stem_to =
                |token: &String| word.contains(&token[..token.floor_char_boundary(4)]);
            let mut terms = self.terms.iter();
            return terms.any(|term| term.is_prefix || term.tokens.iter().any(may_stem_to));
        }
        [word, base_form(word)].iter().any(|word| {
            let may_stem_to = |token: &String| word.as_bytes().starts_with(unchanged_start(token));
            self.starting_like(word)
                .any(|(_, term)| term.is_prefix || term.tokens.iter().any(may_stem_to))
        })
    }

    /// Returns the indices of the terms that a word counts as.
    fn matching(&self, word: &str) -> Vec<usize> {
        if !self.may_match(word) {
            return Vec::new();
        }
        let token = stem(word);
        let is_it = |term: &Term| term.matches(&token) || term.is_prefix_of(word);
        let found = self.starting_like(&token).filter(|(_, term)| is_it(term));
        found.map(|(index, _)| index).collect()
    }
}

/// Returns the part of an English stem that all its words start with. The stemmer may have written
/// the rest: `happi` for `happy`, `hope` for `hoping`, `die` for `dying`, `sensibl` for `sensibility`.
fn unchanged_start(token: &str) -> &[u8] {
    match token.as_bytes() {
        [start @ .., b'i' | b'l', b'e'] | [start @ .., b'i' | b'e' | b'y' | b'l'] | start => start,
    }
}

impl Query {
    /// Tells whether the text has every typed word, or every phrase of a query that is only phrases.
    pub fn is_wholly_in(&self, text: &str) -> bool {
        if self.needs_exact || self.terms.is_empty() {
            return self.exacts.iter().all(|exact| exact.is_in(text));
        }
        let matches = self.matches_in(text);
        let mut typed = self
            .terms
            .iter()
            .enumerate()
            .filter(|(_, term)| term.is_typed);
        typed.all(|(index, _)| matches.iter().any(|(_, matched)| *matched == index))
    }

    /// Returns the places that match, in order, each with the index of its term or, counted on from
    /// the terms, of its exact text.
    pub fn matches_in(&self, text: &str) -> Vec<(Range<usize>, usize)> {
        let mut matches = Vec::new();
        if self.is_empty() {
            return matches;
        }
        let terms = TermsByInitial::new(&self.terms);
        let mut by_word =
            FxHashMap::with_capacity_and_hasher(text.len().min(8000) / 12, FxBuildHasher);
        each_word(text, |word| {
            let found = by_word
                .entry(word.text)
                .or_insert_with_key(|word| terms.matching(word));
            matches.extend(found.iter().map(|index| (word.span.clone(), *index)));
        });
        if !self.exacts.is_empty() {
            let lower_case = text.to_ascii_lowercase();
            for (index, exact) in self.exacts.iter().enumerate() {
                let span = exact.span_in(text, &lower_case);
                matches.extend(span.map(|span| (span, self.terms.len() + index)));
            }
        }
        matches.sort_by_key(|(span, _)| span.start);
        matches
    }
}
