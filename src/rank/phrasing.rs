//! Small signs that order texts which already share words with the query: other forms of its
//! words, its stop words, and its words standing close together.

use super::relevance::{Matches, Scorer, rarity};
use crate::text::{Query, Tokens, is_stop_stem};

const RELATED_FORM_WEIGHT: f64 = 0.5;
const STOP_WORD_WEIGHT: f64 = 0.3;
const CLOSENESS_WEIGHT: f64 = 0.25;
/// How many words of substance apart two terms may stand.
const CLOSE: usize = 3;

/// Returns what to add to each text's score. Rarity is judged among these texts alone.
pub fn phrasing(query: &Query, scorer: &Scorer, texts: &[Tokens], matches: &[Matches]) -> Vec<f64> {
    let (terms, stop_words) = (query.terms.len(), query.stop_words.len());
    let mut scores = Vec::new();
    // For each text: its count of each term's related forms, and then of each stop word.
    let mut counts = Vec::new();
    for (text, matches) in texts.iter().zip(matches) {
        let (mut head, mut body) = (vec![0; terms + stop_words], vec![0; terms + stop_words]);
        read(query, &text.head, &mut head);
        scores.push(closeness(
            query,
            scorer,
            &read(query, &text.body, &mut body),
        ));
        let weigh = |(head, body)| scorer.weighted_count(head, body, matches.length);
        counts.push(head.into_iter().zip(body).map(weigh).collect::<Vec<_>>());
    }
    for index in 0..terms + stop_words {
        let holders = counts.iter().filter(|counts| counts[index] > 0.0).count();
        let worth = scorer.share_of_query(rarity(texts.len() as f64, holders as f64));
        let worth = if index < terms {
            RELATED_FORM_WEIGHT * scorer.worth_of(index).min(2.0 * worth)
        } else {
            STOP_WORD_WEIGHT * worth
        };
        for ((score, counts), matches) in scores.iter_mut().zip(&counts).zip(matches) {
            if index >= terms || !matches.has(index) {
                *score += worth * counts[index];
            }
        }
    }
    scores
}

/// Fills `counts`, and gives the place of each term among the words of substance.
fn read(query: &Query, tokens: &str, counts: &mut [u32]) -> Vec<(usize, usize)> {
    let (mut places, mut place) = (Vec::new(), 0);
    for token in tokens.split_ascii_whitespace() {
        if is_stop_stem(token) {
            if let Some(index) = query.stop_words.iter().position(|word| word == token) {
                counts[query.terms.len() + index] += 1;
            }
            continue;
        }
        place += 1;
        for (index, term) in query.terms.iter().enumerate() {
            if term.matches(token) {
                places.push((place, index));
            } else if term.is_related_to(token) {
                counts[index] += 1;
            }
        }
    }
    places
}

/// Rewards each pair of neighbours in the query that stands close together in the text.
fn closeness(query: &Query, scorer: &Scorer, places: &[(usize, usize)]) -> f64 {
    let mut is_close = vec![false; query.terms.len()];
    for (index, &(place, term)) in places.iter().enumerate() {
        for &(_, other) in places[index + 1..]
            .iter()
            .take_while(|(later, _)| later - place <= CLOSE)
        {
            is_close[term.min(other)] |= term.abs_diff(other) == 1;
        }
    }
    let pairs = (0..is_close.len()).filter(|first| is_close[*first]);
    pairs
        .map(|first| CLOSENESS_WEIGHT * scorer.worth_of(first).min(scorer.worth_of(first + 1)))
        .sum()
}
