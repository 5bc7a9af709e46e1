//! Choosing the words that a word with no match may have been meant for.

use super::stem::stem;

const MAX_WORDS: usize = 12;

pub struct NearWords<'a> {
    typed: &'a str,
    length: usize,
    max_edits: usize,
    /// The near words, each with its distance.
    found: Vec<(usize, String)>,
}

impl<'a> NearWords<'a> {
    /// Starts a search for words near `typed`. Returns `None` for a word so short that anything is near it.
    pub fn to(typed: &'a str) -> Option<Self> {
        let length = typed.chars().count();
        let max_edits = match length {
            // `8080` and `8081`, or `E0502` and `E0503`, are different things.
            _ if typed.contains(char::is_numeric) => 0,
            ..=3 => 0,
            4..=8 => 1,
            _ => 2,
        };
        let is_number = typed.chars().all(char::is_numeric);
        (length >= 3 && !is_number).then_some(Self {
            typed,
            length,
            max_edits,
            found: Vec::new(),
        })
    }

    pub fn consider(&mut self, word: &str) {
        if let Some(distance) = self.distance(word) {
            self.found.push((distance, word.to_owned()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// Returns the stems of the closest words.
    pub fn into_tokens(mut self) -> Vec<String> {
        self.found
            .sort_by(|a, b| (a.0, a.1.len(), &a.1).cmp(&(b.0, b.1.len(), &b.1)));
        let closest = self.found.first().map_or(0, |(distance, _)| *distance);
        let close = self
            .found
            .iter()
            .take_while(|(distance, _)| *distance == closest);
        let mut tokens: Vec<String> = close.take(MAX_WORDS).map(|(_, word)| stem(word)).collect();
        tokens.sort();
        tokens.dedup();
        tokens
    }

    fn distance(&self, word: &str) -> Option<usize> {
        if let Some(rest) = word.strip_prefix(self.typed) {
            // `item1` is not the start of `item17`.
            let lengthens_a_number =
                self.typed.ends_with(char::is_numeric) && rest.chars().all(char::is_numeric);
            return (!lengthens_a_number).then_some(1);
        }
        let spellings = [Some(word), word.strip_suffix('s')].into_iter().flatten();
        if let Some(edits) = spellings
            .filter_map(|spelling| self.edits_to(spelling))
            .min()
        {
            return Some(edits);
        }
        let is_inside = self.length >= 4 && word.contains(self.typed);
        (is_inside || has_lost_its_ending(self.typed, word)).then_some(2)
    }

    fn edits_to(&self, word: &str) -> Option<usize> {
        let length = word.chars().count();
        if length.abs_diff(self.length) > self.max_edits || word.contains(char::is_numeric) {
            return None;
        }
        let edits = strsim::osa_distance(self.typed, word);
        // In a short word, any other letter most likely makes another word.
        let keeps_its_letters =
            || length >= self.length && self.typed.chars().all(|c| word.contains(c));
        (edits <= self.max_edits && (self.length > 4 || keeps_its_letters())).then_some(edits)
    }
}

/// Tells whether two words differ only in a short ending, as forms of one word do in most languages.
pub fn differ_in_ending(one: &str, other: &str) -> bool {
    const MIN_SHARED: usize = 4;
    const MAX_ENDING: usize = 3;
    let pairs = one.chars().zip(other.chars());
    let shared = pairs.take_while(|(one, other)| one == other).count();
    let longest = one.chars().count().max(other.chars().count());
    shared >= MIN_SHARED
        && longest - shared <= MAX_ENDING.min(shared - 2)
        && !one.contains(char::is_numeric)
        && !other.contains(char::is_numeric)
}

/// Turkish and Finnish put several endings on a word: `veritabanında` is "in the `veritabanı`".
fn has_lost_its_ending(typed: &str, word: &str) -> bool {
    let is_ending = |rest: &str| rest.len() <= 6 && rest.len() * 3 <= word.len() * 2;
    word.len() >= 5
        && !typed.contains(char::is_numeric)
        && typed.strip_prefix(word).is_some_and(is_ending)
}
