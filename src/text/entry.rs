//! A memory as the search index holds it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::english::{is_stop_stem, is_stop_word};
use super::fold::search_form;
use super::stem::stem;
use super::tokens::{BLOCK_BYTES, Tokens};
use super::words::{Role, each_word};
use crate::front_matter;
use crate::model::{Fields, digest};

/// Raise this when text would be split, stemmed or stored otherwise: stores then index themselves
/// again.
pub const INDEX_VERSION: u32 = 5;

/// Starts a token of the payload, which keeps those out of the text's own lists.
pub const DATA_MARK: &str = "~";
/// Starts the copy of a token that is in the head or is repeated.
pub const EMPHASIS_MARK: &str = "^";
/// Starts the one token that stands for a whole title.
const TITLE_MARK: &str = "=";
/// A content of fewer blocks is read whole for its excerpt.
const MIN_BLOCKS: usize = 16;

pub struct IndexEntry {
    pub tokens: Tokens,
    /// The marked tokens: those of the payload, the emphasised ones and the title's.
    pub marked: String,
    /// The words as they were spelt, for matching typos and parts of words.
    pub words: BTreeSet<String>,
}

impl IndexEntry {
    pub fn of(fields: &Fields) -> Self {
        // A first line is a title only when more follows.
        let has_more_lines = fields.content.trim().contains('\n');
        let title = (fields.title.is_some() || has_more_lines).then(|| {
            fields
                .stated_title()
                .unwrap_or_else(|| fields.shown_title())
        });
        let declared = declared_labels(fields);
        let labels = title
            .iter()
            .chain(&declared)
            .chain(&fields.key)
            .chain(&fields.tags);
        let head = labels.map(String::as_str).collect::<Vec<_>>().join("\n");

        let (mut text, mut data) = (Vocabulary::default(), Vocabulary::default());
        let (head, mut blocks) = (
            text.read(&head),
            vec![0_u8; fields.content.len().div_ceil(BLOCK_BYTES)],
        );
        let mut body = text.read_noting(&fields.content, |start| {
            blocks[start / BLOCK_BYTES] = blocks[start / BLOCK_BYTES].saturating_add(1);
        });
        if blocks.len() < MIN_BLOCKS {
            blocks.clear();
        }
        // Weighed as a title, cues would bring a memory at prompts about something else.
        fields.cues().for_each(|cue| body.extend(text.read(cue)));
        data.read(fields.data.as_deref().unwrap_or_default());

        let mut counts = vec![0_u32; text.stems.len()];
        head.iter().for_each(|place| counts[*place] += 2);
        body.iter().for_each(|place| counts[*place] += 1);
        let mut marked = title_tokens(fields).join(" ");
        for (stem, count) in text.stems.iter().zip(counts) {
            if count > 1 && !is_stop_stem(stem) {
                marked.extend([" ", EMPHASIS_MARK, stem]);
            }
        }
        for stem in &data.stems {
            marked.extend([" ", DATA_MARK, stem]);
        }

        let spellings = text.by_word.into_keys().chain(data.by_word.into_keys());
        Self {
            tokens: Tokens::new(&text.stems, &head, &body, &blocks),
            marked,
            words: spellings
                .filter(|word| word.len() >= 3 && !word.starts_with(super::is_unspaced))
                .collect(),
        }
    }
}

/// Returns the description and the tags in the front matter of a text that was saved with no title.
fn declared_labels(fields: &Fields) -> Vec<String> {
    let read = (fields.title.is_none()).then(|| front_matter::read(&fields.content).ok());
    let properties = read
        .flatten()
        .into_iter()
        .flat_map(|front| front.properties);
    let labels = properties.flat_map(|property| match &*property.name.to_ascii_lowercase() {
        "description" => Vec::from_iter(property.text()),
        "tags" => property.tags(),
        _ => Vec::new(),
    });
    labels.collect()
}

/// Returns the tokens of a memory's title. A long one is shown cut, and may be typed whole.
pub fn title_tokens(fields: &Fields) -> Vec<String> {
    let titles = [fields.shown_title(), fields.whole_title()];
    let mut tokens: Vec<_> = titles
        .iter()
        .filter_map(|title| title_token(title))
        .collect();
    tokens.dedup();
    tokens
}

/// Returns the token that a title shares with a query that is that title, in any letter case.
pub fn title_token(title: &str) -> Option<String> {
    let title = super::one_line(&search_form(title));
    let bare = title
        .trim_matches(['"', '“', '”'])
        .trim_end_matches(['.', '?', '!', ':', '。', '？']);
    (!bare.is_empty()).then(|| format!("{TITLE_MARK}{}", &digest(bare)[..12]))
}

/// Returns the stems of a text's words, stop words aside.
pub fn distinct_stems(text: &str) -> BTreeSet<String> {
    let mut stems = BTreeSet::new();
    each_word(text, |word| {
        if matches!(word.role, Role::Plain | Role::Pair) && !is_stop_word(&word.text) {
            stems.insert(stem(&word.text));
        }
    });
    stems
}

/// Numbers the stems of a text in the order that they first appear, and stems each word once.
#[derive(Default)]
struct Vocabulary {
    stems: Vec<String>,
    by_stem: FxHashMap<String, usize>,
    by_word: FxHashMap<String, usize>,
}

impl Vocabulary {
    fn read(&mut self, text: &str) -> Vec<usize> {
        self.read_noting(text, |_| ())
    }

    /// Second forms of a word go last, so that the rest stand side by side as in the text.
    /// `note_start` is told where each of the rest starts.
    fn read_noting(&mut self, text: &str, mut note_start: impl FnMut(usize)) -> Vec<usize> {
        let (mut in_order, mut second_forms) = (Vec::new(), Vec::new());
        each_word(text, |word| match word.role {
            Role::Whole | Role::Piece => second_forms.push(self.place_of(&word.text)),
            _ => {
                note_start(word.span.start);
                in_order.push(self.place_of(&word.text));
            }
        });
        in_order.append(&mut second_forms);
        in_order
    }

    fn place_of(&mut self, word: &str) -> usize {
        if let Some(place) = self.by_word.get(word) {
            return *place;
        }
        let place = *self.by_stem.entry(stem(word)).or_insert_with_key(|stem| {
            self.stems.push(stem.clone());
            self.stems.len() - 1
        });
        self.by_word.insert(word.to_owned(), place);
        place
    }
}
