//! Which words of a query are only grammar, in whatever language it is.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::english::is_stop_word;
use super::fold::search_form;
use super::stop_lists::{LATIN_LANGUAGES, stop_list};
use super::word_list::look_up;

/// Each ASCII word of the lists of `LATIN_LANGUAGES`, with a bit for each list that has it.
const LATIN_LIST: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/latin_stop_words.txt"));

/// What the grammar words of a query say about its language.
#[derive(Default)]
pub struct Grammar {
    /// The language's code, unless it is English or has a script of its own.
    pub language: Option<&'static str>,
    /// Bit `i` is set when the list of `LATIN_LANGUAGES[i]` applies.
    lists: u32,
    may_be_foreign: bool,
    /// For each of the query's words, the bits of the lists that have it.
    listed: FxHashMap<String, u32>,
}

impl Grammar {
    /// Guesses the language from a query's folded words.
    pub fn of<'a>(words: impl Iterator<Item = &'a str>, has_accents: bool) -> Self {
        let words: FxHashSet<&str> = words.filter(|word| word.is_ascii()).collect();
        let english = words.iter().filter(|word| is_stop_word(word)).count();
        // A text with this much English grammar is English, whatever else its words may be.
        let is_telling = |word: &&&str| word.len() >= 3 && is_stop_word(word);
        let telling = words.iter().filter(is_telling).count();
        if words.len() < 2 || (telling >= 2 && telling * 10 >= words.len()) {
            return Self::default();
        }
        let with_lists = |word: &&str| Some((word.to_string(), look_up(LATIN_LIST, word)?));
        let listed: FxHashMap<String, u32> = words.iter().filter_map(with_lists).collect();
        let votes = |list: usize| {
            listed
                .values()
                .filter(|bits| *bits >> list & 1 == 1)
                .count()
        };
        let most = (0..LATIN_LANGUAGES.len()).map(votes).max().unwrap_or(0);
        let needed = if has_accents { 1 } else { 2 };
        if most < needed || most <= english || most * 8 < words.len() {
            return Self {
                may_be_foreign: english == 0,
                listed,
                ..Self::default()
            };
        }
        let winners = (0..LATIN_LANGUAGES.len()).filter(|list| votes(*list) == most);
        let lists = winners.fold(0, |bits: u32, list| bits | 1 << list);
        Self {
            language: Some(LATIN_LANGUAGES[lists.trailing_zeros() as usize]),
            lists,
            may_be_foreign: true,
            listed,
        }
    }

    /// Tells whether a folded word, or a pair of unspaced letters, is only grammar in this query.
    pub fn is_stop_word(&self, word: &str) -> bool {
        if !word.is_ascii() {
            return is_stop_word_by_script(word);
        }
        is_stop_word(word) || self.is_in(self.lists, word)
    }

    /// Tells whether a word is grammar in some main language that the query may be in.
    pub fn may_be_stop_word(&self, word: &str) -> bool {
        const MAIN_LANGUAGES: u32 = 0b11_1111;
        self.may_be_foreign && self.is_in(MAIN_LANGUAGES, word)
    }

    fn is_in(&self, lists: u32, word: &str) -> bool {
        self.listed.get(word).is_some_and(|bits| bits & lists != 0)
    }
}

fn is_stop_word_by_script(word: &str) -> bool {
    static LISTS: [OnceLock<FxHashSet<String>>; 9] = [const { OnceLock::new() }; 9];
    let is_hiragana = |c: char| matches!(c, '\u{3040}'..='\u{309F}');
    let is_kana = |c: char| matches!(c, '\u{3040}'..='\u{30FF}');
    // Japanese writes its particles and endings in hiragana, and its subjects in the other scripts.
    if word.contains(is_hiragana) {
        return word.chars().all(is_kana);
    }
    let (script, languages): (usize, &[&str]) = match word.chars().next() {
        Some('\u{0370}'..='\u{03FF}') => (0, &["el"]),
        Some('\u{0400}'..='\u{04FF}') => (1, &["ru", "uk"]),
        Some('\u{0590}'..='\u{05FF}') => (2, &["he"]),
        Some('\u{0600}'..='\u{06FF}') => (3, &["ar", "fa"]),
        Some('\u{0900}'..='\u{097F}') => (4, &["hi"]),
        Some('\u{0980}'..='\u{09FF}') => (5, &["bn"]),
        Some('\u{0E00}'..='\u{0E7F}') => (6, &["th"]),
        Some('\u{4E00}'..='\u{9FFF}') => (7, &["zh"]),
        Some('\u{AC00}'..='\u{D7FF}') => (8, &["ko"]),
        _ => return false,
    };
    let load = || {
        languages
            .iter()
            .flat_map(|code| stop_list(code))
            .map(search_form)
            .collect()
    };
    LISTS[script].get_or_init(load).contains(word)
}
