//! Makes the list of common words for `src/app/context/common_words.rs`.
//!
//! It comes from two of OpenAI's tiktoken vocabularies (MIT licence), which order their tokens by
//! how common they are in prose and code.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::error::Error;
use std::path::Path;
use std::{env, fs};

use tiktoken_rs::CoreBPE;
use unicode_script::{Script, UnicodeScript};

#[expect(dead_code, reason = "only the search form is needed here")]
#[path = "src/text/fold.rs"]
mod fold;

const COMMONEST: f64 = 100.0;
/// From this rank on, a word is as rare as any.
const RARE_FROM: f64 = 10_000.0;
/// Vocabularies hold few whole words of other languages, so their later tokens are mostly pieces.
const MAX_IN_OTHER_LANGUAGES: f64 = 2500.0;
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
    // The older vocabulary is nearly all English, which tells that from other Latin words.
    let english: HashSet<String> = words(&tiktoken_rs::r50k_base()?).collect();
    let (mut seen, mut ranks, mut lines) = (HashSet::new(), HashMap::new(), BTreeMap::new());
    for word in words(&tiktoken_rs::o200k_base()?).filter(|word| seen.insert(word.clone())) {
        let is_english = word.is_ascii() && english.contains(&word);
        let rank: &mut f64 = ranks.entry((is_english, script(&word))).or_default();
        *rank += 1.0;
        let rarity = (*rank / COMMONEST).log(RARE_FROM / COMMONEST);
        let tenths = (10.0 * rarity).round().max(1.0);
        if tenths < 10.0 && (is_english || *rank <= MAX_IN_OTHER_LANGUAGES) {
            let line = format!("{word} {tenths}\n");
            lines.insert(word, line);
        }
    }
    let list = Path::new(&env::var("OUT_DIR")?).join("common_words.txt");
    Ok(fs::write(list, String::from_iter(lines.into_values()))?)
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
