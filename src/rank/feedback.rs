//! Pseudo-relevance feedback: what the best hits are about is probably what was meant.

use rustc_hash::FxHashMap;

use crate::text::Tokens;

const BEST: usize = 5;
const WEIGHT: f64 = 0.4;
/// The start of a long text says enough about it.
const TOKENS_READ: usize = 400;

/// Returns what to add to each text's score. Rarity is judged among these texts alone.
pub fn likeness_to_best(texts: &[Tokens], scores: &[f64]) -> Vec<f64> {
    let mut ids = FxHashMap::<&str, usize>::default();
    let mut holders = Vec::<f64>::new();
    let mut vectors = Vec::<Vec<(usize, f64)>>::new();
    for text in texts {
        let mut own: Vec<usize> = Vec::new();
        for token in text.topical().take(TOKENS_READ) {
            let next = ids.len();
            own.push(*ids.entry(token).or_insert(next));
        }
        own.sort_unstable();
        holders.resize(ids.len(), 0.0);
        let counts = own
            .chunk_by(|a, b| a == b)
            .map(|same| (same[0], same.len() as f64));
        vectors.push(counts.inspect(|(id, _)| holders[*id] += 1.0).collect());
    }
    let rarity: Vec<f64> = holders
        .iter()
        .map(|with| (1.0 + texts.len() as f64 / with).ln())
        .collect();
    for vector in &mut vectors {
        for (id, value) in vector.iter_mut() {
            *value = value.sqrt() * rarity[*id];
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
    let mut centre = vec![0.0; ids.len()];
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
    let best_score = order.first().map_or(0.0, |best| scores[*best]);
    likeness
        .iter()
        .map(|likeness| WEIGHT * best_score * likeness / most)
        .collect()
}
