//! BM25 over counts that are pooled from every searched file, so that scores compare.

use super::Parts;
use super::reading::bits;
use crate::text::{Query, Tokens};

const K1: f64 = 1.2;
const B: f64 = 0.75;
/// A word in the title, key or tags counts as this many in a body of usual length.
const HEAD_WEIGHT: f64 = 3.0;
/// How often an emphasised word is taken to occur, before its text has been read.
const EMPHASISED_COUNT: f64 = 2.5;
/// Exact text within a longer query adds this much of a word as rare as it.
const EXACT_WEIGHT: f64 = 0.5;

/// How often each term of the query is in one text.
#[derive(Debug, Clone, Default)]
pub struct Matches {
    pub in_head: Vec<u32>,
    pub in_body: Vec<u32>,
    pub length: f64,
    /// Bit `i` says that it has the query's exact text `i`.
    pub exacts: u32,
}

pub struct Scorer<'a> {
    query: &'a Query,
    documents: f64,
    average_length: f64,
    /// The summed IDF of all the terms that any text has.
    whole: f64,
    /// What each term is worth, as a share of the whole query.
    term_worth: Vec<f64>,
    exact_worth: Vec<f64>,
}

impl Matches {
    /// Counts the terms in one text. A search has done that already for its best hits.
    pub fn count(query: &Query, tokens: &Tokens, exacts: u32) -> Self {
        let terms_of = |token| {
            let terms = 0..query.terms.len();
            terms
                .filter(|term| query.terms[*term].matches(token))
                .collect()
        };
        let by_place: Vec<Vec<usize>> = tokens.distinct.split(' ').map(terms_of).collect();
        let mut counts = [0, 1].map(|_| vec![0; query.terms.len()]);
        let head_length = tokens.head_length();
        for (index, place) in tokens.words().into_iter().enumerate() {
            let part = &mut counts[usize::from(index >= head_length)];
            by_place
                .get(place as usize)
                .into_iter()
                .flatten()
                .for_each(|term| part[*term] += 1);
        }
        let [in_head, in_body] = counts;
        Self {
            in_head,
            in_body,
            length: tokens.length() as f64,
            exacts,
        }
    }

    /// Tells whether the text has a term. One that was not read has none.
    pub fn has(&self, term: usize) -> bool {
        let has = |counts: &[u32]| counts.get(term).is_some_and(|count| *count > 0);
        has(&self.in_head) || has(&self.in_body)
    }
}

impl<'a> Scorer<'a> {
    /// Makes a scorer for one query. `frequencies` says how many of the `documents` have each term.
    pub fn new(query: &'a Query, documents: f64, average_length: f64, frequencies: &[f64]) -> Self {
        let terms = query.terms.iter().zip(frequencies);
        let worth: Vec<f64> = terms
            .map(|(term, frequency)| term.weight * idf(documents, *frequency))
            .collect();
        let present = worth
            .iter()
            .zip(frequencies)
            .filter(|(_, frequency)| **frequency > 0.0);
        let whole: f64 = present.map(|(worth, _)| worth).sum();
        let whole = if whole > 0.0 { whole } else { 1.0 };
        Self {
            query,
            documents,
            average_length: average_length.max(1.0),
            whole,
            term_worth: worth.iter().map(|worth| worth / whole).collect(),
            exact_worth: vec![0.0; query.exacts.len()],
        }
    }

    /// Sets the worth of one of the query's exact texts from the number of texts that have it.
    pub fn count_exact(&mut self, exact: usize, frequency: usize) {
        let idf = idf(self.documents, frequency as f64);
        self.exact_worth[exact] = EXACT_WEIGHT * self.share_of_query(idf);
    }

    /// Estimates the score of a text from its length and the bits of its terms.
    pub fn estimate(&self, terms: u64, emphasised: u64, length: f64) -> f64 {
        let score = |terms: u64, count: f64| {
            let worth = bits(terms).fold(0.0, |sum, term| sum + self.term_worth[term]);
            worth * saturated(count / length_factor(length / self.average_length))
        };
        score(terms & !emphasised, 1.0) + score(emphasised, EMPHASISED_COUNT)
    }

    pub fn exact_score(&self, exacts: u32) -> f64 {
        let had = self
            .exact_worth
            .iter()
            .enumerate()
            .filter(|(index, _)| exacts & (1 << index) != 0);
        had.map(|(_, worth)| worth).sum::<f64>() + f64::from(u8::from(self.is_decisive(exacts)))
    }

    pub fn is_decisive(&self, exacts: u32) -> bool {
        let mut all = self.query.exacts.iter().enumerate();
        all.any(|(index, exact)| exact.is_decisive && exacts & (1 << index) != 0)
    }

    pub fn score(&self, matches: &Matches) -> Parts {
        let terms = (0..self.query.terms.len()).filter(|term| matches.has(*term));
        let words = terms.map(|term| {
            let (head, body) = (matches.in_head[term], matches.in_body[term]);
            self.term_worth[term] * self.weighted_count(head, body, matches.length)
        });
        Parts {
            words: words.fold(0.0, |sum, worth| sum + worth),
            exact: self.exact_score(matches.exacts),
            ..Parts::default()
        }
    }

    pub(super) fn weighted_count(&self, in_head: u32, in_body: u32, length: f64) -> f64 {
        term_frequency(in_head, in_body, length / self.average_length)
    }

    pub(super) fn worth_of(&self, term: usize) -> f64 {
        self.term_worth[term]
    }

    pub(super) fn share_of_query(&self, idf: f64) -> f64 {
        idf.min(self.whole) / self.whole
    }
}

/// Returns BM25's factor for a term's counts in a text that is `relative_length` times as long as
/// is usual. It is 1 for one occurrence in a body of usual length, and never more than `K1 + 1`.
pub fn term_frequency(in_head: u32, in_body: u32, relative_length: f64) -> f64 {
    let in_body = f64::from(in_body) / length_factor(relative_length);
    saturated(HEAD_WEIGHT * f64::from(in_head) + in_body)
}

/// Returns the inverse document frequency of a term.
pub(super) fn idf(documents: f64, frequency: f64) -> f64 {
    (1.0 + (documents - frequency.min(documents) + 0.5) / (frequency + 0.5)).ln()
}

fn length_factor(relative_length: f64) -> f64 {
    1.0 - B + B * relative_length
}

fn saturated(count: f64) -> f64 {
    count * (K1 + 1.0) / (count + K1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scores a text for "heron cache" among 1,000 of length 50: 2 have `heron` and 400 `cache`.
    fn score_with_head(in_head: [u32; 2], in_body: [u32; 2], length: f64) -> f64 {
        let query = Query::parse("heron cache");
        let scorer = Scorer::new(&query, 1000.0, 50.0, &[2.0, 400.0]);
        let parts = scorer.score(&Matches {
            in_head: in_head.into(),
            in_body: in_body.into(),
            length,
            exacts: 0,
        });
        parts.words
    }

    fn score(in_body: [u32; 2], length: f64) -> f64 {
        score_with_head([0, 0], in_body, length)
    }

    #[test]
    fn every_word_once_in_a_text_of_average_length_scores_one() {
        assert!((score([1, 1], 50.0) - 1.0).abs() < 1e-9);
    }

    #[test]
    fn a_rare_word_outweighs_any_number_of_a_common_one() {
        assert!(score([1, 0], 50.0) > score([0, 1000], 50.0));
    }

    #[test]
    fn a_mention_counts_for_less_in_a_long_text_and_for_more_in_a_title() {
        assert!(score([1, 0], 500.0) < score([1, 0], 50.0));
        assert!(score_with_head([1, 0], [0, 0], 500.0) > score([2, 0], 50.0));
    }
}
