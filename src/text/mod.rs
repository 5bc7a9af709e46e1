//! Pure functions over text: folding, splitting into words, queries and excerpts.

mod common_words;
pub mod corrections;
mod english;
mod entry;
pub mod errors;
mod exact;
mod excerpt;
mod fold;
mod grammar;
pub mod html;
mod intent;
mod matching;
mod near;
mod query;
pub mod rules;
pub mod secrets;
mod shorten;
mod sieve;
mod stem;
mod stop_lists;
mod surrogates;
mod tokens;
mod word_list;
mod words;

pub use common_words::{MIN_RARITY, rarity_in_language};
pub use english::{counted, is_stop_stem};
pub use entry::{
    DATA_MARK, EMPHASIS_MARK, INDEX_VERSION, IndexEntry, distinct_stems, title_token, title_tokens,
};
pub use exact::Exact;
pub use excerpt::{excerpt, excerpt_near};
pub use fold::{fold, search_form};
pub use intent::Intent;
pub use matching::Matcher;
pub use near::{NearWords, differ_in_ending};
pub use query::{Query, Term};
pub use shorten::{escape_controls, escape_json_controls, one_line, shorten};
pub use stem::stem;
pub use surrogates::replace_lone_surrogates;
pub use tokens::{BLOCK_BYTES, StemKey, Tokens};
pub use words::is_unspaced;

/// Returns an optional argument, trimmed, unless it is blank. Agents send an empty string for what
/// they mean to leave out.
pub fn non_blank(text: &Option<String>) -> Option<&str> {
    text.as_deref()
        .map(str::trim)
        .filter(|text| !text.is_empty())
}
