//! One score from words and meaning. Each is scaled to the best of its kind and they are added.

use rustc_hash::FxHashMap;

use super::Hit;

/// What the closest meaning is worth beside the best words.
const MEANING_WEIGHT: f64 = 4.0;
/// A list of this many hits by words may have been cut short.
const LONG_LIST: usize = 50;
/// A text less similar than this is not found by its meaning alone. The similarity of unrelated
/// texts has a standard deviation of 0.06.
pub const MIN_SIMILARITY: f64 = 0.12;
/// Fewer than one unrelated text in a hundred reaches this.
const UNLIKELY_SIMILARITY: f64 = 0.16;
/// A text this similar is related, however many it was picked from.
const SURE_SIMILARITY: f64 = 0.42;
/// A block takes a text on its meaning alone only when it has this share of the best similarity.
const STRONG_SHARE: f64 = 0.75;

/// How like the query one memory or note is.
pub struct Similar {
    pub corpus: usize,
    pub number: i64,
    /// A cosine, about 0 for unrelated texts.
    pub similarity: f64,
    pub passage: usize,
}

#[derive(Default)]
pub struct Meanings {
    /// The nearest texts, and every hit by words that has vectors.
    pub similar: Vec<Similar>,
    /// How many texts the nearest were picked from.
    pub compared: usize,
}

/// Adds a part for meaning to each score, and a hit for each text that only its meaning found.
pub fn fuse(mut hits: Vec<Hit>, meanings: Meanings) -> Vec<Hit> {
    let by_words = |hit: &Hit| hit.score - hit.parts.exact;
    let best_words = hits.iter().map(by_words).fold(0.0, f64::max);
    let closest_worth = if hits.iter().any(|hit| hit.is_strong) && best_words > 0.0 {
        MEANING_WEIGHT * best_words
    } else {
        MEANING_WEIGHT * best_words.max(1.0) * 2.0
    };
    // A close text that missed a long list most likely shares words too, and only just missed it.
    let unlisted_words = if hits.len() >= LONG_LIST {
        hits.iter().map(by_words).fold(best_words / 2.0, f64::min)
    } else {
        0.0
    };
    let similarities = meanings.similar.iter().map(|similar| similar.similarity);
    // When nothing is close, the model has less of a say.
    let best_similarity = similarities.fold(UNLIKELY_SIMILARITY, f64::max);
    let strong_from = best_by_chance(meanings.compared).max(STRONG_SHARE * best_similarity);

    let places = hits
        .iter()
        .enumerate()
        .map(|(index, hit)| ((hit.corpus, hit.number), index));
    let places: FxHashMap<_, _> = places.collect();
    for Similar {
        corpus,
        number,
        similarity,
        passage,
    } in meanings.similar
    {
        let mut worth = closest_worth * similarity.max(0.0) / best_similarity;
        let index = places.get(&(corpus, number)).copied().unwrap_or_else(|| {
            worth += unlisted_words;
            hits.push(Hit {
                corpus,
                number,
                ..Hit::default()
            });
            hits.len() - 1
        });
        let hit = &mut hits[index];
        hit.parts.meaning = Some(worth);
        hit.is_strong |= similarity >= strong_from;
        hit.passage = Some(passage);
    }
    for hit in &mut hits {
        // Until a text has vectors, its words vouch for its meaning.
        let presumed = MEANING_WEIGHT * by_words(hit);
        hit.score += hit.parts.meaning.unwrap_or(presumed);
    }
    hits
}

/// The similarity that the closest of so many unrelated texts seldom reaches.
fn best_by_chance(texts: usize) -> f64 {
    let rise = 0.04 * (texts as f64 / 8.0).max(1.0).ln();
    (UNLIKELY_SIMILARITY + rise).min(SURE_SIMILARITY)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rank::by_rank;

    fn by_words(number: i64, score: f64) -> Hit {
        Hit {
            number,
            score,
            is_strong: true,
            ..Hit::default()
        }
    }

    fn fused(hits: Vec<Hit>, similarities: &[(i64, f64)], compared: usize) -> Vec<(i64, bool)> {
        let similar = |&(number, similarity)| Similar {
            corpus: 0,
            number,
            similarity,
            passage: 0,
        };
        let similar = similarities.iter().map(similar).collect();
        let mut hits = fuse(hits, Meanings { similar, compared });
        hits.sort_by(by_rank);
        hits.iter().map(|hit| (hit.number, hit.is_strong)).collect()
    }

    #[test]
    fn a_text_that_waits_for_its_vectors_is_not_buried() {
        let hits = vec![by_words(1, 1.0), by_words(2, 0.4)];
        assert_eq!(
            fused(hits, &[(2, 0.4), (3, 0.5)], 9),
            [(1, true), (3, true), (2, true)]
        );
    }

    #[test]
    fn a_stray_shared_word_does_not_outvote_the_meaning() {
        let stray = Hit {
            is_strong: false,
            ..by_words(1, 1.0)
        };
        assert_eq!(fused(vec![stray], &[(1, 0.15), (2, 0.2)], 5)[0], (2, true));
    }

    #[test]
    fn a_big_store_needs_a_closer_match_for_the_block() {
        assert_eq!(fused(Vec::new(), &[(1, 0.2)], 10), [(1, true)]);
        assert_eq!(fused(Vec::new(), &[(1, 0.2)], 10_000), [(1, false)]);
    }
}
