//! The rule of silence: whether a hit is enough about a query to be shown without being asked for.
//!
//! A search always has a best hit, so its order cannot say this. docs/hooks.md has the rule.

use std::borrow::Cow;

use super::common_words::{MIN_RARITY, rarity_in_language};
use crate::app::search::{Found, SearchPage};
use crate::rank::Matches;
use crate::text::{IndexEntry, Query, Term, excerpt, is_unspaced, stem};

/// What the aboutness of a hit must reach for a query of one rare word. The bar rises with the
/// cube root of the query's weight, because a longer query shares more words by chance.
const BAR: f64 = 0.51;
/// The bar is lower in a store with less text than so many short memories, where little can match
/// by chance.
const FULL_BAR_FROM: f64 = 100.0;
/// An agent that asked also gets a hit whose aboutness is this share of the query's weight.
const SHARE_WHEN_ASKED: f64 = 0.2;
/// A store is taken to have this many more memories, so that in a new one no word looks common.
const UNSEEN_MEMORIES: f64 = 30.0;
/// The length in words at which a mention counts once. It is not the store's average, so that a
/// passing mention in a long memory counts for little, even among long memories.
const REFERENCE_LENGTH: f64 = 60.0;
/// A word in the title, key or tags counts as this many mentions.
const HEAD_MENTIONS: f64 = 3.0;
/// A passage of this length counts as a memory of its own, if it has this share of the query.
const PASSAGE_CHARS: usize = 320;
const MIN_SHARE_IN_PASSAGE: f64 = 0.6;
/// A word that fits any subject, such as `change`, weighs no more than this.
const MAX_LIGHT_WEIGHT: f64 = 0.3;

/// What each term of a query says about its subject, from 0 to 1.
pub struct Weights {
    terms: Vec<f64>,
    /// The bar for a query that weighs 1, in this store.
    bar: f64,
}

impl Weights {
    /// Weighs each term by its rarity in the store and in the language.
    pub fn of(page: &SearchPage) -> Self {
        let documents = page.documents + UNSEEN_MEMORIES;
        let weigh = |(term, holders): (&Term, &f64)| {
            let in_store = (1.0 + (documents / holders.max(1.0)).ln()) / (1.0 + documents.ln());
            if page.query.is_only_grammar {
                0.0
            } else {
                in_store * weight_in_language(term) * term.weight.min(1.0)
            }
        };
        let terms = page.query.terms.iter().zip(&page.with_term);
        let lengths = page.found.iter().map(|found| found.hit.matches.length);
        let usual_length = lengths.sum::<f64>() / page.found.len().max(1) as f64;
        let size = page.documents * (usual_length / REFERENCE_LENGTH).max(1.0) + UNSEEN_MEMORIES;
        Self {
            terms: terms.map(weigh).collect(),
            // "Thanks, looks good" has no subject, however many of its words a memory has.
            bar: if page.query.terms.iter().all(Term::is_light) {
                f64::INFINITY
            } else {
                BAR * size.log(FULL_BAR_FROM).min(1.0)
            },
        }
    }

    /// Returns the weights for a part of the query: terms that `part` lacks weigh nothing.
    pub fn within(&self, query: &Query, part: &str) -> Self {
        let mut weights = vec![0.0; self.terms.len()];
        for (_, term) in query.matches_in(part) {
            if let Some(weight) = self.terms.get(term) {
                weights[term] = *weight;
            }
        }
        Self {
            terms: weights,
            bar: self.bar,
        }
    }

    /// Returns the weight of the whole query.
    pub fn total(&self) -> f64 {
        self.terms.iter().sum()
    }

    /// Returns the weight of the terms that a hit has at all.
    pub fn covered(&self, found: &Found, query: &Query) -> f64 {
        self.sum(&matches(found, query), |_| 1.0)
    }

    /// Returns the weight of the terms that a hit has, each by how much the hit dwells on it.
    pub fn aboutness(&self, found: &Found, query: &Query) -> f64 {
        let matches = matches(found, query);
        let mut in_text = self.sum(&matches, worth_of);
        // One sentence of a long memory may hold the whole answer.
        let is_better = |weight: f64| {
            weight >= MIN_SHARE_IN_PASSAGE * self.total() && weight * worth_of(1.0) > in_text
        };
        if is_better(self.sum(&matches, |_| 1.0)) {
            let passage = excerpt(&found.memory.fields.content, query, PASSAGE_CHARS);
            let weight = self.within(query, &passage).total();
            if is_better(weight) {
                in_text = weight * worth_of(1.0);
            }
        }
        // The index does not count words in a payload, so only the whole query is looked for there.
        let data = found.memory.fields.data.as_deref();
        let in_data = self.total() / 2.0;
        if in_text < in_data && data.is_some_and(|data| query.is_wholly_in(data)) {
            in_data
        } else {
            in_text
        }
    }

    /// Returns whether a hit with this aboutness may be shown unasked.
    pub fn is_enough(&self, aboutness: f64) -> bool {
        aboutness > self.bar * self.total().cbrt()
    }

    /// Returns whether a hit's title has every word of a query such as "run the tests", whose words
    /// are each too common to be a subject.
    pub fn is_in_title(&self, found: &Found) -> bool {
        let in_head = &found.hit.matches.in_head;
        let has_subject = self.bar.is_finite() && self.total() > 0.0;
        has_subject && in_head.len() > 1 && !in_head.contains(&0)
    }

    /// Returns whether a hit shows that the store knows the subject of an agent's question.
    pub fn is_enough_when_asked(&self, found: &Found, query: &Query, aboutness: f64) -> bool {
        let has_every_word = aboutness > 0.0 && self.covered(found, query) >= self.total();
        self.is_enough(aboutness) || aboutness > SHARE_WHEN_ASKED * self.total() || has_every_word
    }

    fn sum(&self, matches: &Matches, worth: impl Fn(f64) -> f64) -> f64 {
        let length_factor = 0.25 + 0.75 * matches.length / REFERENCE_LENGTH;
        let counts = matches.in_head.iter().zip(&matches.in_body);
        let mentions = counts.map(|(head, body)| {
            HEAD_MENTIONS * f64::from(*head.min(&1)) + f64::from(*body) / length_factor
        });
        let weighted = self.terms.iter().zip(mentions);
        weighted
            .filter(|(_, mentions)| *mentions > 0.0)
            .map(|(weight, mentions)| weight * worth(mentions))
            .sum()
    }
}

/// Returns what so many mentions of a word are worth, from 0 to 1.
fn worth_of(mentions: f64) -> f64 {
    mentions / (mentions + 1.2)
}

/// Returns a hit's counts of the terms. A search makes them only for its best hits by words.
fn matches<'a>(found: &'a Found, query: &Query) -> Cow<'a, Matches> {
    if found.hit.matches.in_body.len() == query.terms.len() {
        return Cow::Borrowed(&found.hit.matches);
    }
    let tokens = IndexEntry::of(&found.memory.fields).tokens;
    Cow::Owned(Matches::count(query, &tokens, 0))
}

fn weight_in_language(term: &Term) -> f64 {
    let is_hiragana = |c| matches!(c, '\u{3040}'..='\u{309F}');
    if term.word.chars().all(is_hiragana) {
        // Japanese writes its grammar in hiragana.
        0.0
    } else if term.may_be_grammar {
        MIN_RARITY
    } else if term.is_light() {
        rarity_of_base(&term.word).min(MAX_LIGHT_WEIGHT)
    } else if term.word.starts_with(is_unspaced) {
        // These terms are overlapping pairs, so each letter is in two.
        rarity_in_language(&term.word) / 2.0
    } else {
        rarity_of_base(&term.word)
    }
}

/// A term matches every form of its word, so `commits` is no rarer than `commit`.
fn rarity_of_base(word: &str) -> f64 {
    let endings = ["s", "es", "d", "ed", "ing"].iter();
    let bases = endings.filter_map(|ending| word.strip_suffix(ending));
    bases
        .filter(|base| base.len() > 2 && stem(base) == stem(word))
        .map(rarity_in_language)
        .fold(rarity_in_language(word), f64::min)
}
