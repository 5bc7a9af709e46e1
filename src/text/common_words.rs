//! How common a word is in the language, which a small store cannot tell.
//!
//! `build.rs` makes the list from OpenAI's tiktoken vocabularies (MIT licence).

use super::word_list::look_up;

/// Each word with its rarity in tenths.
const LIST: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/common_words.txt"));

/// The rarity of the commonest words.
pub const MIN_RARITY: f64 = 0.1;

/// Returns a folded word's rarity, which grows with the log of its rank: from [`MIN_RARITY`] for
/// the hundred commonest words to 1 from about the ten thousandth on.
pub fn rarity_in_language(word: &str) -> f64 {
    let is_short_number = word.len() < 3 && word.bytes().all(|byte| byte.is_ascii_digit());
    if word.len() < 2 || is_short_number {
        return MIN_RARITY;
    }
    look_up(LIST, word).map_or(1.0, |tenths| f64::from(tenths) / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_word_is_found_and_others_are_rare() {
        for line in str::from_utf8(LIST).unwrap().lines() {
            let (word, tenths) = line.split_once(' ').unwrap();
            let listed = tenths.parse::<f64>().unwrap() / 10.0;
            assert_eq!(rarity_in_language(word), listed, "{word}");
        }
        for word in ["aaaaa", "kubernetes", "\u{10ffff}"] {
            assert_eq!(rarity_in_language(word), 1.0);
        }
    }
}
