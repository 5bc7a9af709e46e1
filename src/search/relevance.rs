//! The one rule of relevance: whether a hit is about a query, or shares its words by chance.
//!
//! A search always has a best hit, and its scores are relative to the store and the query. So this
//! puts BM25's counts on a fixed scale. Each term has a *weight* from 0 to 1, a hit's *evidence* adds
//! up the weights of the terms that it has, and that is compared with what chance would give.
//! `benches/hooks.py` measures a change.

use std::borrow::Cow;

use super::page::{Found, SearchPage};
use crate::rank::{Matches, term_frequency};
use crate::text::{
    IndexEntry, MIN_RARITY, Matcher, Term, excerpt, is_unspaced, rarity_in_language, stem,
};

/// How many hits to ask for, to judge them.
pub const CANDIDATES: usize = 12;

/// The evidence that chance gives grows with the query's weight and with the log of the store's
/// size. It is this factor times their product to this power.
const CHANCE_FACTOR: f64 = 0.625;
const CHANCE_POWER: f64 = 0.4;
const MIN_STORE_SIZE: f64 = 10.0;
/// A store is taken to have this many more memories, so that in a new one no word looks common.
const UNSEEN_MEMORIES: f64 = 30.0;
/// The length in words at which a mention counts once. It is not the store's average, so that a
/// passing mention in a long memory counts for little, even among long memories.
const REFERENCE_LENGTH: f64 = 120.0;
/// A passage of this length counts as a memory of its own, if it has this share of the query.
const PASSAGE_CHARS: usize = 320;
const MIN_SHARE_IN_PASSAGE: f64 = 0.6;
/// A tie to a file that the query names is worth as much as a rare word that a text dwells on.
const TIE_EVIDENCE: f64 = 2.2;
/// A folder with more memories than this is too broad to match.
const MAX_IN_FOLDER: usize = 3;
/// Below this closeness in meaning, shared words count half.
const FAR: f64 = 0.45;
/// A hit needs this share of the best one's relevance, or half of that in the answer to a question.
const MIN_SHARE_OF_BEST: f64 = 0.6;

/// How relevant a hit must be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Threshold {
    /// For the answer to an agent's question, which may be all common words.
    Asked,
    /// For a block that nobody asked for.
    Unasked,
    /// For a line of an error, which shares its stock words with many another.
    Strict,
}

/// What each term of a query says about its subject, from 0 to 1.
struct Weights<'a> {
    page: &'a SearchPage,
    of_terms: Vec<f64>,
}

impl SearchPage {
    /// Returns the hits that are relevant to the query, best first.
    pub fn relevant(&self, threshold: Threshold) -> Vec<&Found> {
        let weights = Weights::of(self);
        let judge = |found| (found, weights.relevance(found, threshold));
        let mut judged: Vec<(&Found, f64)> = self.found.iter().map(judge).collect();
        let best = judged
            .iter()
            .map(|(_, relevance)| *relevance)
            .fold(0.0, f64::max);
        if threshold == Threshold::Asked {
            // Once one hit shows that the store knows the subject, the search's order is kept.
            judged.retain(|(found, relevance)| {
                found.hit.tier().contains(&true)
                    || *relevance >= 1.0
                    || (best >= 1.0 && *relevance >= MIN_SHARE_OF_BEST / 2.0 * best)
            });
        } else {
            judged.retain(|(_, relevance)| *relevance >= f64::max(1.0, MIN_SHARE_OF_BEST * best));
            judged.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        judged.into_iter().map(|(found, _)| found).collect()
    }

    /// Returns whether a hit is relevant to one part of the query, such as a line of an error.
    pub fn is_relevant_to(&self, found: &Found, part: &str) -> bool {
        let weights = Weights::of(self).within(part);
        weights.relevance(found, Threshold::Strict) >= 1.0
    }

    /// Returns the words of the query that a hit has, the most telling first.
    pub fn matched_words(&self, found: &Found) -> Vec<&str> {
        let (weights, matches) = (Weights::of(self).of_terms, self.matches(found));
        let terms = self.query.terms.iter().zip(weights).enumerate();
        let mut terms: Vec<_> = terms.filter(|(index, _)| matches.has(*index)).collect();
        terms.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1));
        terms
            .iter()
            .map(|(_, (term, _))| term.word.as_str())
            .collect()
    }

    /// Returns a hit's counts of the terms. A search makes them only for its best hits by words.
    fn matches<'a>(&self, found: &'a Found) -> Cow<'a, Matches> {
        if found.hit.matches.in_body.len() == self.query.terms.len() {
            return Cow::Borrowed(&found.hit.matches);
        }
        let tokens = IndexEntry::of(&found.memory.fields).tokens;
        Cow::Owned(Matches::count(&self.query, &tokens, 0))
    }

    /// Returns whether the query names a hit's file, or a folder that holds it and few others.
    fn names_file_of(&self, found: &Found) -> bool {
        let is_named = |tie: &String| {
            let name = tie.trim_end_matches('/').rsplit('/').next();
            let mut parts = self.query.paths.iter().flat_map(|path| path.split('/'));
            parts.any(|part| Some(part) == name)
        };
        let is_by_folder =
            |found: &&Found| found.hit.is_tied && !found.memory.files.keys().any(is_named);
        let by_folder = self.found.iter().filter(is_by_folder);
        found.hit.is_tied && (!is_by_folder(&found) || by_folder.count() <= MAX_IN_FOLDER)
    }
}

impl<'a> Weights<'a> {
    /// Weighs each term by its rarity in the store and in the language.
    fn of(page: &'a SearchPage) -> Self {
        let documents = page.documents + UNSEEN_MEMORIES;
        let weigh = |(term, frequency): (&Term, &f64)| {
            let in_store = (1.0 + (documents / frequency.max(1.0)).ln()) / (1.0 + documents.ln());
            if term.is_typed && !page.query.all_stop_words {
                in_store * weight_in_language(term) * term.weight
            } else {
                0.0
            }
        };
        let terms = page.query.terms.iter().zip(&page.document_frequencies);
        Self {
            page,
            of_terms: terms.map(weigh).collect(),
        }
    }

    /// Returns the weights for a part of the query: terms that `text` lacks weigh nothing.
    fn within(&self, text: &str) -> Self {
        let mut of_terms = vec![0.0; self.of_terms.len()];
        for (_, term) in self.page.query.matches_in(text) {
            if let Some(weight) = self.of_terms.get(term) {
                of_terms[term] = *weight;
            }
        }
        Self { of_terms, ..*self }
    }

    fn total(&self) -> f64 {
        self.of_terms.iter().sum()
    }

    /// Returns a hit's evidence as a multiple of what the threshold asks for.
    fn relevance(&self, found: &Found, threshold: Threshold) -> f64 {
        let (page, total) = (self.page, self.total());
        if found.hit.is_asked_for {
            return 1.0;
        }
        // "Thanks, looks good" has no subject, however many of its words a memory has.
        if threshold != Threshold::Asked
            && page.query.intent.kind.is_none()
            && page.query.terms.iter().all(Term::is_generic)
        {
            return 0.0;
        }
        let size = (MIN_STORE_SIZE + page.documents).ln();
        // The terms that a long query keeps were picked for being in the store.
        let picked_from = 1.0 + page.query.dropped_terms as f64 / self.of_terms.len().max(1) as f64;
        let chance = CHANCE_FACTOR * (total * size).powf(CHANCE_POWER) * picked_from;
        let needed = match threshold {
            Threshold::Asked => f64::min(0.85 * chance, 0.55 * total),
            Threshold::Unasked => chance,
            Threshold::Strict => f64::max(1.5 * chance, 0.75 * total),
        };
        let matches = page.matches(found);
        let mut evidence = self.evidence(found, &matches);
        if threshold != Threshold::Strict && page.names_file_of(found) {
            evidence += TIE_EVIDENCE;
        }
        let relevance = evidence / needed.max(f64::EPSILON);
        // "Run the tests" is all common words, and still names the memory with that title.
        let is_in_head = total > 0.0 && matches.in_head.len() > 1 && !matches.in_head.contains(&0);
        match found.hit.closeness {
            _ if is_in_head => relevance.max(1.0),
            Some(1.0..) => relevance.max(1.0),
            // The model tells words that are shared by chance, but it does not know rare names.
            Some(..FAR) => relevance / 2.0,
            _ => relevance,
        }
    }

    /// Returns the weight of the terms that a hit has, each by how much the hit dwells on it.
    fn evidence(&self, found: &Found, matches: &Matches) -> f64 {
        let (query, fields) = (&self.page.query, &found.memory.fields);
        let length = matches.length / REFERENCE_LENGTH;
        let (mut evidence, mut covered) = (0.0, 0.0);
        for (term, weight) in self.of_terms.iter().enumerate() {
            if matches.has(term) {
                let (head, body) = (matches.in_head[term], matches.in_body[term]);
                evidence += weight * term_frequency(head, body, length);
                covered += weight;
            }
        }
        // One sentence of a long memory may hold the whole answer.
        let is_better = |weight| weight > evidence && weight >= MIN_SHARE_IN_PASSAGE * self.total();
        if is_better(covered) {
            let passage = excerpt(&fields.content, &Matcher::new(query), PASSAGE_CHARS);
            let in_passage = self.within(&passage).total();
            if is_better(in_passage) {
                return in_passage;
            }
        }
        // The index does not count words in a payload, so only the whole query is looked for there.
        match &fields.data {
            Some(data) if evidence < self.total() && query.is_wholly_in(data) => self.total(),
            _ => evidence,
        }
    }
}

fn weight_in_language(term: &Term) -> f64 {
    let is_hiragana = |c| matches!(c, '\u{3040}'..='\u{309F}');
    if term.word.chars().all(is_hiragana) {
        // Japanese writes its grammar in hiragana.
        0.0
    } else if term.may_be_grammar {
        MIN_RARITY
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
