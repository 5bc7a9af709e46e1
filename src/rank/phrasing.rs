//! Small signs that order texts which already share words with the query: other forms of its
//! words, its stop words, and its words standing close together.

use super::bm25::{Scorer, idf};
use super::reading::{Reading, bits};

const RELATED_FORM_WEIGHT: f64 = 0.5;
const STOP_WORD_WEIGHT: f64 = 0.3;
const CLOSENESS_WEIGHT: f64 = 0.25;

/// Returns what to add to each text's score. Rarity is judged among these texts alone.
pub fn phrasing(scorer: &Scorer, readings: &[Reading]) -> Vec<f64> {
    let Some(first) = readings.first() else {
        return Vec::new();
    };
    let terms = first.matches.in_body.len();
    let mut scores = vec![0.0; readings.len()];
    for (score, reading) in scores.iter_mut().zip(readings) {
        for term in bits(reading.close_pairs) {
            *score += CLOSENESS_WEIGHT * scorer.worth_of(term).min(scorer.worth_of(term + 1));
        }
    }
    for index in 0..first.lesser_counts.len() {
        let has_it = |reading: &&Reading| reading.lesser_counts[index] != [0, 0];
        let frequency = readings.iter().filter(has_it).count();
        let worth = scorer.share_of_query(idf(readings.len() as f64, frequency as f64));
        let worth = if index < terms {
            RELATED_FORM_WEIGHT * scorer.worth_of(index).min(2.0 * worth)
        } else {
            STOP_WORD_WEIGHT * worth
        };
        for (score, reading) in scores.iter_mut().zip(readings) {
            if has_it(&reading) && !reading.matches.has(index) {
                let [head, body] = reading.lesser_counts[index];
                *score += worth * scorer.weighted_count(head, body, reading.matches.length);
            }
        }
    }
    scores
}
