//! Finding a query's terms in a text.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::english::irregular_forms;
use super::sieve::Sieve;
use super::stem::stem;
use super::words::each_word;
use super::{Query, Term};

/// A place in a text, with the index of its term or, counted on from the terms, of its exact text.
type Match = (Range<usize>, usize);

/// Finds one query in any number of texts. The hits of a search repeat their words, so it reads
/// each spelling once.
pub struct Matcher<'a> {
    pub query: &'a Query,
    starts: OnceCell<Starts<'a>>,
    known: RefCell<FxHashMap<Box<str>, Vec<Match>>>,
}

/// What the words that count as a term may start with.
struct Starts<'a> {
    all: Vec<&'a [u8]>,
    sieve: Sieve,
}

impl<'a> Starts<'a> {
    fn of(terms: &'a [Term]) -> Self {
        let mut all = Vec::new();
        for term in terms {
            let irregular = irregular_forms(|token| term.matches(token));
            all.extend(term.tokens.iter().map(|token| unchanged_start(token)));
            all.extend(irregular.map(|form| form.as_bytes()));
            all.extend(term.is_prefix.then(|| unchanged_start(&term.word)));
        }
        Self {
            sieve: Sieve::new(all.iter().copied()),
            all,
        }
    }

    /// Tells whether a folded word is worth stemming.
    fn may_match(&self, word: &str, terms: &[Term]) -> bool {
        if word.is_ascii() {
            let mut starts = self.all.iter();
            return starts.any(|start| word.as_bytes().starts_with(start));
        }
        // Arabic stems lose prefixes too, so a stem's first letters may be anywhere.
        let may_stem_to = |token: &String| word.contains(&token[..token.floor_char_boundary(4)]);
        let may_be = |term: &Term| {
            term.is_prefix || word == term.word || term.tokens.iter().any(may_stem_to)
        };
        terms.iter().any(may_be)
    }
}

impl<'a> Matcher<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self {
            query,
            starts: OnceCell::new(),
            known: RefCell::default(),
        }
    }

    /// Returns the places that match, in order.
    pub fn matches_in(&self, text: &str) -> Vec<Match> {
        let (query, mut matches) = (self.query, Vec::new());
        if query.is_empty() {
            return matches;
        }
        let starts = self.starts.get_or_init(|| Starts::of(&query.terms));
        let (mut known, mut from) = (self.known.borrow_mut(), 0);
        while let Some(Range { start, end }) = starts.sieve.next(text.as_bytes(), from) {
            let stretch = &text[start..end];
            let in_text = |(span, term): &Match| (start + span.start..start + span.end, *term);
            if let Some(found) = known.get(stretch) {
                matches.extend(found.iter().map(in_text));
            } else {
                let found = self.read(starts, stretch);
                matches.extend(found.iter().map(in_text));
                known.insert(stretch.into(), found);
            }
            from = end;
        }
        if !query.exacts.is_empty() {
            let lower_case = text.to_ascii_lowercase();
            for (index, exact) in query.exacts.iter().enumerate() {
                let span = exact.span_in(text, &lower_case);
                matches.extend(span.map(|span| (span, query.terms.len() + index)));
            }
        }
        matches.sort_by_key(|(span, _)| span.start);
        matches
    }

    fn read(&self, starts: &Starts, stretch: &str) -> Vec<Match> {
        let (terms, mut found) = (&self.query.terms, Vec::new());
        each_word(stretch, |word| {
            if !starts.may_match(&word.text, terms) {
                return;
            }
            let token = stem(&word.text);
            for (index, term) in terms.iter().enumerate() {
                if word.text == term.word || term.is_prefix_of(&word.text) || term.matches(&token) {
                    found.push((word.span.clone(), index));
                }
            }
        });
        found
    }
}

/// Returns the part of an English stem that all its words start with. The stemmer may have written
/// the rest: `happi` for `happy`, `hope` for `hoping`, `die` for `dying`, `sensibl` for `sensibility`.
fn unchanged_start(token: &str) -> &[u8] {
    let written = match token.as_bytes() {
        [_, .., b'i' | b'l', b'e'] => 2,
        [_, .., b'i' | b'e' | b'y' | b'l'] => 1,
        _ => 0,
    };
    &token.as_bytes()[..token.len() - written]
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

    /// Returns the places that match in one text. A [`Matcher`] is quicker for several.
    pub fn matches_in(&self, text: &str) -> Vec<Match> {
        Matcher::new(self).matches_in(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    #[case("build", "It was BUILT, rebuilt and is building", "BUILT building")]
    #[case("tostring user", "to_string getUser", "to_string User")]
    #[case("mote", "ett möte — idag", "möte")]
    #[case("ci", "run it in CI", "CI")]
    #[case("index* happi*", "two happy indices", "happy indices")]
    #[case("mi*", "a migration", "migration")]
    fn no_form_of_a_word_is_passed_over(
        #[case] query: &str,
        #[case] text: &str,
        #[case] expected: &str,
    ) {
        let matches = Query::parse(query).matches_in(text).into_iter();
        let found: Vec<&str> = matches.map(|(span, _)| &text[span]).collect();
        assert_eq!(found.join(" "), expected);
    }

    #[test]
    fn the_sieve_passes_over_nothing_that_reading_every_word_finds() {
        let words = "a I e ie die dying lying happy happiness hoping sensibility built went mice \
                     to_string getUserById __init__ HTTPServer sha256 500ms möte Straße кэши 连接池 \
                     control contract index indices use used user users testing tests ci CI 8080 \
                     pool queue retries cache deploy worker schema migration timeout lock branch";
        let words: Vec<&str> = words.split_whitespace().collect();
        let mut random = fastrand::Rng::with_seed(31);
        let mut mixture = |most: usize, gaps: &[&str]| -> String {
            let count = random.usize(1..most);
            let pair = |_| {
                [
                    words[random.usize(..words.len())],
                    gaps[random.usize(..gaps.len())],
                ]
            };
            (0..count).flat_map(pair).collect()
        };
        for _ in 0..300 {
            let query = Query {
                exacts: Vec::new(),
                ..Query::parse(&mixture(50, &[" ", " ", "* "]))
            };
            let matcher = Matcher::new(&query);
            for _ in 0..3 {
                let (text, mut expected) = (mixture(30, &[" ", "\n", "_", "—", ".", ""]), vec![]);
                each_word(&text, |word| {
                    for (index, term) in query.terms.iter().enumerate() {
                        if term.is_prefix_of(&word.text) || term.matches(&stem(&word.text)) {
                            expected.push((word.span.clone(), index));
                        }
                    }
                });
                expected.sort_by_key(|(span, _)| span.start);
                assert_eq!(
                    matcher.matches_in(&text),
                    expected,
                    "{} in {text}",
                    query.text
                );
            }
        }
    }
}
