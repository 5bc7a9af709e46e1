//! The stop words of languages other than English, from the `stop-words` crate.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::english::is_stop_word;
use super::fold::search_form;

/// These share their letters with English, where `die`, `war` and `con` are words of substance. So
/// a list counts only for a query that is in its language.
const LATIN_LANGUAGES: [&str; 16] = [
    "de", "es", "fr", "pt", "it", "nl", "sv", "da", "no", "fi", "pl", "cs", "tr", "id", "ro", "hu",
];
/// Programmers of every language write these, whatever the lists say.
const TECHNICAL_WORDS: &str = "ai ci io os ui vi ip id ide min var dom doc mod pod net null meta";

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
        // Plain English is the usual case, and need not wait for the other lists to be read.
        let is_telling = |word: &&&str| word.len() >= 3 && is_stop_word(word);
        let telling = words.iter().filter(is_telling).count();
        if words.len() < 2 || (telling >= 2 && telling * 10 >= words.len()) {
            return Self::default();
        }
        let listed = latin_lists(&words);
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

/// Returns those of `words` that are in some list, each with a bit for each of `LATIN_LANGUAGES`.
/// A hook runs one query, so going through the lists is quicker than making a table of them.
fn latin_lists(words: &FxHashSet<&str>) -> FxHashMap<String, u32> {
    // Folding is slow, so a listed word must first start like one of `words`, as far as it is ASCII.
    let mut starts = [[false; 128]; 128];
    for word in words {
        if let [first, second, ..] = word.as_bytes() {
            starts[usize::from(*first)][usize::from(*second)] = true;
        }
    }
    let may_be_typed = |word: &&str| match *word.as_bytes() {
        [first @ ..128, second @ ..128, ..] => starts[usize::from(first)][usize::from(second)],
        [first @ ..128, _, ..] => starts[usize::from(first)].contains(&true),
        _ => true,
    };
    let mut listed = FxHashMap::<String, u32>::default();
    for (list, language) in LATIN_LANGUAGES.iter().enumerate() {
        for word in stop_list(language).filter(may_be_typed).map(search_form) {
            if words.contains(&*word) && !TECHNICAL_WORDS.split(' ').any(|own| own == word) {
                *listed.entry(word).or_default() |= 1 << list;
            }
        }
    }
    listed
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

fn stop_list(language: &str) -> impl Iterator<Item = &'static str> + use<> {
    // The lists were made for prose, and lack some words of questions and requests.
    let missing = match language {
        "de" => "bitte warum wann wer wem wen wieso wurde wurden worden kannst gibt",
        "es" => "cuál cuáles cuánto cuánta cuántos cuántas quién puedes puede ser favor",
        "fr" => "cet cette comment pourquoi quand quel quelle quels quelles quoi plaît",
        "ru" => "это этим этих какие каким каких какое каком какую сколько почему пожалуйста",
        _ => "",
    };
    let words = stop_words::get(language).iter().copied();
    words.chain(missing.split_whitespace())
}
