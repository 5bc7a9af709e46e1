//! BM25 over counts that are pooled from every searched file, so that scores compare.

use super::Parts;
use super::reading::each_bit;
use crate::text::{Query, Tokens};

const K1: f64 = 1.2;
const B: f64 = 0.75;
/// A word in the title, key or tags counts as this many in a body of usual length.
const HEAD_WEIGHT: f64 = 3.0;
/// How often an emphasised word is taken to occur, before its text has been read.
const EMPHASISED_COUNT: f64 = 2.5;
/// Exact text within a longer query adds this much of a word as rare as it.
const EXACT_WEIGHT: f64 = 0.5;
const LIGHT_WORD_COVERAGE: f64 = 0.25;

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
    /// The rarity of all the terms that any text has.
    whole: f64,
    /// What each term is worth, as a share of the whole query.
    term_worth: Vec<f64>,
    exact_worth: Vec<f64>,
    /// Each term's share of what the query is about.
    term_coverage: Vec<f64>,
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
        let (head_length, places) = tokens.places();
        for (index, place) in places.enumerate() {
            let part = &mut counts[usize::from(index >= head_length)];
            by_place
                .get(place)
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
    /// Makes a scorer for one query. `with_term` says how many of the `documents` have each term.
    pub fn new(query: &'a Query, documents: f64, average_length: f64, with_term: &[f64]) -> Self {
        let rarity = |with: &f64| rarity(documents, *with);
        let terms = query.terms.iter().zip(with_term);
        let worth: Vec<f64> = terms
            .clone()
            .map(|(term, with)| term.weight * rarity(with))
            .collect();
        let present = worth.iter().zip(with_term).filter(|(_, with)| **with > 0.0);
        let whole: f64 = present.map(|(worth, _)| worth).sum();
        let whole = if whole > 0.0 { whole } else { 1.0 };
        // In a small store every word looks common or unknown, so rarity counts only in part.
        let topicality: Vec<f64> = terms
            .map(|(term, with)| match term.is_typed {
                false => 0.0,
                true if term.is_light() => LIGHT_WORD_COVERAGE * (2.0 + rarity(&with.max(1.0))),
                true => 2.0 + rarity(&with.max(1.0)),
            })
            .collect();
        let topic: f64 = topicality.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Self {
            query,
            documents,
            average_length: average_length.max(1.0),
            whole,
            term_worth: worth.iter().map(|worth| worth / whole).collect(),
            exact_worth: vec![0.0; query.exacts.len()],
            term_coverage: topicality.iter().map(|share| share / topic).collect(),
        }
    }

    /// Sets the worth of one of the query's exact texts from the number of texts that have it.
    pub fn count_exact(&mut self, exact: usize, holders: usize) {
        let rarity = rarity(self.documents, holders as f64);
        self.exact_worth[exact] = EXACT_WEIGHT * self.share_of_query(rarity);
    }

    /// Estimates the score of a text from its length and the bits of its terms.
    pub fn estimate(&self, terms: u64, emphasised: u64, length: f64) -> f64 {
        let score = |terms: u64, count: f64| {
            let mut worth = 0.0;
            each_bit(terms, |term| worth += self.term_worth[term]);
            worth * saturated(count / self.length_factor(length))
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

    /// Returns the parts of the score, and whether the match is strong.
    pub fn judge(&self, matches: &Matches) -> (Parts, bool) {
        let mut parts = Parts {
            exact: self.exact_score(matches.exacts),
            ..Parts::default()
        };
        let (mut topical, mut is_in_head) = (0, false);
        for (index, term) in self.query.terms.iter().enumerate() {
            let (head, body) = (matches.in_head[index], matches.in_body[index]);
            if !matches.has(index) {
                continue;
            }
            parts.words += self.term_worth[index] * self.weighted_count(head, body, matches.length);
            parts.coverage += self.term_coverage[index] * term.weight.min(1.0);
            if !term.is_light() && !term.is_near {
                topical += 1;
                is_in_head |= head > 0;
            }
        }
        // The more words of substance are shared, the less of the query they need to be.
        let needed_coverage =
            match topical + usize::from(is_in_head) + usize::from(matches.exacts != 0) {
                0 => 0.45,
                1 => 0.36,
                2 => 0.2,
                3 => 0.1,
                _ => 0.05,
            };
        let is_strong = self.is_decisive(matches.exacts) || parts.coverage >= needed_coverage;
        (parts, is_strong)
    }

    /// Returns 1 for one occurrence in a body of usual length, and never more than `K1 + 1`.
    pub(super) fn weighted_count(&self, in_head: u32, in_body: u32, length: f64) -> f64 {
        saturated(
            HEAD_WEIGHT * f64::from(in_head) + f64::from(in_body) / self.length_factor(length),
        )
    }

    pub(super) fn worth_of(&self, term: usize) -> f64 {
        self.term_worth[term]
    }

    pub(super) fn share_of_query(&self, rarity: f64) -> f64 {
        rarity.min(self.whole) / self.whole
    }

    fn length_factor(&self, length: f64) -> f64 {
        1.0 - B + B * length / self.average_length
    }
}

pub(super) fn rarity(documents: f64, holders: f64) -> f64 {
    (1.0 + (documents - holders.min(documents) + 0.5) / (holders + 0.5)).ln()
}

fn saturated(count: f64) -> f64 {
    count * (K1 + 1.0) / (count + K1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scores a text for "heron cache" among 1,000 of length 50: 2 have `heron` and 400 `cache`.
    fn judge(in_head: [u32; 2], in_body: [u32; 2], length: f64) -> (f64, bool) {
        let query = Query::parse("heron cache");
        let scorer = Scorer::new(&query, 1000.0, 50.0, &[2.0, 400.0]);
        let (parts, is_strong) = scorer.judge(&Matches {
            in_head: in_head.into(),
            in_body: in_body.into(),
            length,
            exacts: 0,
        });
        (parts.words, is_strong)
    }

    fn score(in_body: [u32; 2], length: f64) -> f64 {
        judge([0, 0], in_body, length).0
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
        assert!(judge([1, 0], [0, 0], 500.0).0 > score([2, 0], 50.0));
    }

    #[test]
    fn only_the_rare_word_makes_a_strong_match() {
        assert!(judge([0, 0], [1, 0], 50.0).1);
        assert!(!judge([0, 0], [0, 1], 50.0).1);
    }
}
