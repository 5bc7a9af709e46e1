//! Pseudo-relevance feedback: what the best hits are about is probably what was meant.

use super::Reading;
use crate::text::Query;

const BEST: usize = 5;
/// The weight rises from the first to the second as a query grows from a question to the
/// description of a task, which has a subject more than it has an answer.
const WEIGHTS: [f64; 2] = [0.4, 0.7];
const TERMS: [f64; 2] = [10.0, 30.0];

/// Returns what to add to each text's score. Rarity is judged among these texts alone.
pub fn likeness_to_best(query: &Query, texts: &[Reading], scores: &[f64]) -> Vec<f64> {
    let all = texts.iter().flat_map(|text| &text.topical);
    let ids = all.max().map_or(0, |id| *id as usize + 1);
    let (mut holders, mut counts) = (vec![0_usize; ids], vec![0_u32; ids]);
    let mut vectors = Vec::<Vec<(usize, f64)>>::new();
    for text in texts {
        let start = &text.topical;
        start.iter().for_each(|id| counts[*id as usize] += 1);
        let mut vector = Vec::with_capacity(start.len());
        for id in start.iter().map(|id| *id as usize) {
            let count = std::mem::take(&mut counts[id]);
            if count > 0 {
                holders[id] += 1;
                vector.push((id, f64::from(count)));
            }
        }
        vectors.push(vector);
    }
    let rarity: Vec<f64> = (0..=texts.len())
        .map(|with| (1.0 + texts.len() as f64 / with as f64).ln())
        .collect();
    for vector in &mut vectors {
        for (id, value) in vector.iter_mut() {
            *value = value.sqrt() * rarity[holders[*id]];
        }
        let norm = vector
            .iter()
            .map(|(_, value)| value * value)
            .sum::<f64>()
            .sqrt();
        vector.iter_mut().for_each(|(_, value)| *value /= norm);
    }

    let mut order: Vec<usize> = (0..texts.len()).collect();
    order.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    let mut centre = vec![0.0; ids];
    for &best in order.iter().take(BEST) {
        vectors[best]
            .iter()
            .for_each(|(id, value)| centre[*id] += scores[best].powi(2) * value);
    }
    let likeness = vectors
        .iter()
        .map(|vector| vector.iter().map(|(id, value)| centre[*id] * value).sum());
    let likeness: Vec<f64> = likeness.collect();
    let most = likeness.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let growth = (query.terms.len() as f64 - TERMS[0]) / (TERMS[1] - TERMS[0]);
    let weight = WEIGHTS[0] + (WEIGHTS[1] - WEIGHTS[0]) * growth.clamp(0.0, 1.0);
    let best_score = order.first().map_or(0.0, |best| scores[*best]);
    likeness
        .iter()
        .map(|likeness| weight * best_score * likeness / most)
        .collect()
}
