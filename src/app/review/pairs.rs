//! Finding near-duplicates among all memories without comparing each with each.
//!
//! Two sets of words have the same lowest hash as often as their words are shared (MinHash). So
//! when texts are sorted by a few such hashes, close ones tend to become neighbours, and after many
//! such orders almost surely were once. Only neighbours are compared, word for word.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

const ORDERS: usize = 32;
/// Each hash gives 16 bits, so four fill a sort key.
const HASHES_PER_ORDER: usize = 4;

/// The distinct words of a text, hashed and sorted.
pub struct WordSet(Box<[u32]>);

impl WordSet {
    pub fn new(words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let hash = |word: &str| FxBuildHasher.hash_one(word) as u32;
        let mut hashes: Vec<u32> = words.into_iter().map(|word| hash(word.as_ref())).collect();
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes.into())
    }

    /// Returns the share of their words that two sets have in common, if that is `min` or more.
    fn similarity(&self, other: &Self, min: f64) -> Option<f64> {
        let total = self.0.len() + other.0.len();
        // Most neighbours are strangers, and are given up on once too many words are unshared.
        let max_unshared = (total as f64 * (1.0 - min) + 1e-9) as usize;
        let (mut ours, mut theirs, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.0.get(ours), other.0.get(theirs)) {
            let order = a.cmp(b);
            ours += usize::from(order != Ordering::Greater);
            theirs += usize::from(order != Ordering::Less);
            shared += usize::from(order == Ordering::Equal);
            if ours + theirs - 2 * shared > max_unshared {
                return None;
            }
        }
        (shared > 0 && total - 2 * shared <= max_unshared)
            .then(|| 2.0 * shared as f64 / total as f64)
    }

    fn sort_key(&self, multipliers: &[u32; HASHES_PER_ORDER]) -> u64 {
        let mut lowest = [u32::MAX; HASHES_PER_ORDER];
        for word in &self.0 {
            for (lowest, multiplier) in lowest.iter_mut().zip(multipliers) {
                *lowest = word.wrapping_mul(*multiplier).min(*lowest);
            }
        }
        // The high bits of a lowest hash are mostly zero.
        lowest
            .iter()
            .fold(0, |key, hash| key << 16 | u64::from(hash & 0xFFFF))
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Pair {
    pub earlier: usize,
    pub later: usize,
    pub similarity: f64,
}

/// Pairs each set with the closest earlier one that is alike enough. The closest pairs come first.
pub fn close_pairs(sets: &[&WordSet], min_similarity: f64) -> Vec<Pair> {
    let mut closest: Vec<Option<Pair>> = vec![None; sets.len()];
    // Seeded, so that the same store always gives the same list.
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..ORDERS {
        let multipliers = [(); HASHES_PER_ORDER].map(|()| rng.u32(..) | 1);
        let mut order: Vec<(u64, usize)> = sets
            .iter()
            .map(|set| set.sort_key(&multipliers))
            .zip(0..)
            .collect();
        order.sort_unstable();
        for (&(a_key, a), &(b_key, b)) in order.iter().zip(order.iter().skip(1)) {
            let share_first_hash = (a_key ^ b_key).leading_zeros() >= 16;
            let similarity = share_first_hash.then(|| sets[a].similarity(sets[b], min_similarity));
            let Some(similarity) = similarity.flatten() else {
                continue;
            };
            let (earlier, later) = (a.min(b), a.max(b));
            if closest[later].is_none_or(|known| known.similarity < similarity) {
                closest[later] = Some(Pair {
                    earlier,
                    later,
                    similarity,
                });
            }
        }
    }
    let mut pairs: Vec<Pair> = closest.into_iter().flatten().collect();
    pairs.sort_by(|a, b| {
        b.similarity
            .total_cmp(&a.similarity)
            .then(b.later.cmp(&a.later))
    });
    pairs
}
