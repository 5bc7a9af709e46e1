//! Makes the word lists of `src/text/`, so that no process has to build a table of them.
//!
//! The common words come from two of OpenAI's tiktoken vocabularies (MIT licence), which order their
//! tokens by how common they are in prose and code.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::error::Error;
use std::path::Path;
use std::{env, fs};

use tiktoken_rs::CoreBPE;
use unicode_script::{Script, UnicodeScript};

#[expect(dead_code, reason = "only the search form is needed here")]
#[path = "src/text/fold.rs"]
mod fold;
#[path = "src/text/stop_lists.rs"]
mod stop_lists;

const COMMONEST: f64 = 100.0;
/// From this rank on, a word is as rare as any.
const RARE_FROM: f64 = 10_000.0;
/// Vocabularies hold few whole words of other languages, so their later tokens are mostly pieces.
const MAX_IN_OTHER_LANGUAGES: f64 = 2500.0;
/// Programmers of every language write these, whatever the lists say.
const TECHNICAL_WORDS: &str = "ai ci io os ui vi ip id ide min var dom doc mod pod net null meta";
const UNSPACED: [Script; 5] = [
    Script::Han,
    Script::Hangul,
    Script::Hiragana,
    Script::Katakana,
    Script::Thai,
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/text/fold.rs");
    println!("cargo::rerun-if-changed=src/text/stop_lists.rs");
    write_list("common_words.txt", common_words()?)?;
    write_list("latin_stop_words.txt", latin_stop_words())
}

fn write_list(name: &str, words: BTreeMap<String, u32>) -> Result<(), Box<dyn Error>> {
    let lines = words
        .iter()
        .map(|(word, number)| format!("{word} {number}\n"));
    let list = Path::new(&env::var("OUT_DIR")?).join(name);
    Ok(fs::write(list, String::from_iter(lines))?)
}

/// Returns each stop word with a bit for each language that has it.
fn latin_stop_words() -> BTreeMap<String, u32> {
    let mut words = BTreeMap::new();
    for (index, language) in stop_lists::LATIN_LANGUAGES.iter().enumerate() {
        for word in stop_lists::stop_list(language).map(fold::search_form) {
            let is_technical = TECHNICAL_WORDS.split(' ').any(|own| own == word);
            if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_graphic()) && !is_technical
            {
                *words.entry(word).or_default() |= 1 << index;
            }
        }
    }
    words
}

/// Returns each common word with its rarity in tenths.
fn common_words() -> Result<BTreeMap<String, u32>, Box<dyn Error>> {
    // The older vocabulary is nearly all English, which tells that from other Latin words.
    let english: HashSet<String> = words(&tiktoken_rs::r50k_base()?).collect();
    let (mut seen, mut ranks, mut rarities) = (HashSet::new(), HashMap::new(), BTreeMap::new());
    for word in words(&tiktoken_rs::o200k_base()?).filter(|word| seen.insert(word.clone())) {
        let is_english = word.is_ascii() && english.contains(&word);
        let rank: &mut f64 = ranks.entry((is_english, script(&word))).or_default();
        *rank += 1.0;
        let rarity = (*rank / COMMONEST).log(RARE_FROM / COMMONEST);
        let tenths = (10.0 * rarity).round().max(1.0);
        if tenths < 10.0 && (is_english || *rank <= MAX_IN_OTHER_LANGUAGES) {
            rarities.insert(word, tenths as u32);
        }
    }
    Ok(rarities)
}

/// Returns the whole lower-case words, and the pairs of letters in unspaced scripts, commonest first.
fn words(vocabulary: &CoreBPE) -> impl Iterator<Item = String> {
    let tokens = (0..).map_while(|rank| vocabulary.decode_bytes(&[rank]).ok());
    tokens.filter_map(|token| {
        let token = String::from_utf8(token).ok()?;
        let word = token.strip_prefix(' ').unwrap_or(&token);
        let letters = word.chars().count();
        let is_whole = if UNSPACED.contains(&script(word)) {
            letters == 2
        } else {
            letters > 1 && word != token
        };
        let is_word = is_whole && word.chars().all(|c| c.is_alphabetic() && !c.is_uppercase());
        let word = is_word.then(|| fold::search_form(word))?;
        Some(word).filter(|word| !word.is_empty() && !word.contains(' '))
    })
}

fn script(word: &str) -> Script {
    word.chars().next().map_or(Script::Unknown, |c| c.script())
}
