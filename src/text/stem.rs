//! Stems, for the languages that a word's script gives away. Latin letters are taken for English.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};

use super::english::base_form;

/// Hindi endings of number, case and tense, longest first.
const HINDI_ENDINGS: &str = "ियों ियां ाओं ाएं ों ें ां ता ते ती ना ने नी ा ि ी ु ू े ो";
/// Hebrew writes "and", "the", "in", "as", "to", "from" and "that" as a word's first letter.
const HEBREW_PREFIXES: [char; 7] = ['ו', 'ה', 'ב', 'כ', 'ל', 'מ', 'ש'];
const MIN_STEM_LETTERS: usize = 3;

/// Returns the token under which a folded word is indexed and looked up.
pub fn stem(word: &str) -> String {
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return snowball(Algorithm::English, base_form(word)).into_owned();
    }
    let stem = match word.chars().next() {
        Some('\u{0370}'..='\u{03FF}') => snowball(Algorithm::Greek, word),
        Some('\u{0400}'..='\u{04FF}') => russian(word).into(),
        Some('\u{0600}'..='\u{06FF}') => snowball(Algorithm::Arabic, word),
        Some('\u{0900}'..='\u{097F}') => hindi(word).into(),
        Some('\u{0B80}'..='\u{0BFF}') => snowball(Algorithm::Tamil, word),
        _ => word.into(),
    };
    if stem.is_empty() {
        word.to_owned()
    } else {
        stem.into_owned()
    }
}

/// Returns what a Hebrew word may be without one or two prefixes. Nothing tells whether its first
/// letter is one, so the word itself counts too.
pub fn without_prefixes(word: &str) -> impl Iterator<Item = &str> {
    let once = word.strip_prefix(HEBREW_PREFIXES);
    let twice = once.and_then(|rest| rest.strip_prefix(HEBREW_PREFIXES));
    let forms = once.into_iter().chain(twice);
    forms.filter(|rest| rest.chars().count() >= MIN_STEM_LETTERS)
}

fn snowball(language: Algorithm, word: &str) -> Cow<'_, str> {
    Stemmer::create(language).stem(word)
}

fn russian(word: &str) -> String {
    // Folding turned `й` into `и`. After a vowel it was nearly always `й`, which endings need.
    let mut spelt = String::with_capacity(word.len());
    for letter in word.chars() {
        let is_short = letter == 'и' && spelt.ends_with(['а', 'е', 'и', 'о', 'у', 'ы', 'ю', 'я']);
        spelt.push(if is_short { 'й' } else { letter });
    }
    let stem = snowball(Algorithm::Russian, &spelt).replace('й', "и");
    // A vowel before the last letter comes and goes: `ошибок`, `ошибки`.
    for (ending, bare) in [("ок", 'к'), ("ек", 'к'), ("ец", 'ц')] {
        if let Some(root) = stem.strip_suffix(ending)
            && root.chars().count() >= MIN_STEM_LETTERS
        {
            return format!("{root}{bare}");
        }
    }
    stem
}

fn hindi(word: &str) -> &str {
    let mut roots = HINDI_ENDINGS
        .split(' ')
        .filter_map(|ending| word.strip_suffix(ending));
    roots
        .find(|root| root.chars().count() >= MIN_STEM_LETTERS)
        .unwrap_or(word)
}
