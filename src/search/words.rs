//! Ranking by words, in two steps: a rough score from the index's lists alone, and then a true one
//! for the best.

use rustc_hash::FxHashMap;

use super::hints::Hints;
use super::lists::TermLists;
use super::{Corpus, Search, TermCounts, exacts};
use crate::error::{Error, Result};
use crate::rank::{Hit, Parts, Reader, Scorer, by_rank, likeness_to_best, phrasing};
use crate::store::{Part, Postings, length_of_class};
use crate::text::Query;

/// So many memories get the true score, or fewer once their words add up to `MAX_WORDS_READ`.
const MAX_RESCORED: usize = 100;
const MIN_RESCORED: usize = 30;
const MAX_WORDS_READ: usize = 60_000;
/// So many more get it for having most of the query's words, or for perhaps having them.
const MAX_RESERVED: usize = 30;
const MAX_UNSURE: usize = 20;
/// In a longer query, which words a memory has says enough without knowing which it repeats.
const MAX_TERMS_FOR_EMPHASIS: usize = 16;
/// Reading one memory's tokens takes as long as reading this many entries of a list.
const ENTRIES_A_MEMORY: f64 = 40.0;
/// A word in more memories than this is too common to make an old one a candidate by itself.
const LONG_LIST: f64 = 3000.0;

/// The index of a corpus, and the number of a memory in it.
pub(super) type EntryKey = (usize, i64);

/// What the lists say of one memory. Bit `i` stands for term `i`, or for exact text `i`.
#[derive(Default, Clone, Copy)]
struct Listed {
    terms: u64,
    emphasised: u64,
    exacts: u32,
    length_class: u8,
}

type Candidate = (f64, EntryKey, Listed);

/// The hits by words.
pub(super) struct WordHits {
    /// The best, with their true scores but without the hints. They do not depend on the depth.
    pub best: Vec<Hit>,
    /// Enough roughly ranked ones to make the depth.
    pub rest: Vec<Hit>,
    pub counts: TermCounts,
}

struct Ranker<'a> {
    search: &'a Search<'a>,
    corpora: &'a [Corpus],
    query: &'a Query,
    hints: &'a Hints,
    lists: TermLists<'a>,
    listed: FxHashMap<EntryKey, Listed>,
}

pub(super) fn find<'a>(
    search: &'a Search<'a>,
    corpora: &'a [Corpus],
    query: &'a Query,
    hints: &'a Hints,
    lists: TermLists<'a>,
    depth: usize,
) -> Result<WordHits> {
    let mut ranker = Ranker {
        search,
        corpora,
        query,
        hints,
        lists,
        listed: FxHashMap::default(),
    };
    let reserved = ranker.gather()?;
    let (counts, average_length) = ranker.counts()?;
    let mut scorer = Scorer::new(
        query,
        counts.documents,
        average_length,
        &counts.document_frequencies,
    );
    ranker.gather_exacts(&mut scorer)?;

    let mut rough = ranker.take_best(&scorer, depth.max(MAX_RESCORED) + MAX_RESERVED, &reserved);
    let mut best = Vec::new();
    if ranker.lists.part == Part::Text {
        let (mut rank, mut words) = (0, 0.0);
        let is_read = |(_, key, listed): &mut Candidate| {
            rank += 1;
            words += length_of_class(listed.length_class);
            rank <= MIN_RESCORED
                || rank <= MAX_RESCORED && words <= MAX_WORDS_READ as f64
                || reserved.contains(key)
        };
        best = ranker.rescore(&mut scorer, rough.extract_if(.., is_read).collect())?;
    }
    // A deep page needs the older memories too. They go last, so that earlier pages stay the same.
    if best.len() + rough.len() < depth {
        for term in 0..query.terms.len() {
            ranker.read_to_the_end(term)?;
        }
        for key in best.iter().map(|hit| (hit.corpus, hit.number)) {
            ranker.listed.remove(&key);
        }
        for (_, key, _) in &rough {
            ranker.listed.remove(key);
        }
        rough.extend(ranker.take_best(&scorer, depth, &[]));
    }
    let rest = rough
        .iter()
        .map(|candidate| ranker.rough_hit(&scorer, candidate));
    Ok(WordHits {
        best,
        rest: rest.collect(),
        counts,
    })
}

/// Returns how many terms are most of those typed, and never fewer than two.
pub(super) fn majority(query: &Query) -> usize {
    (query.terms.iter().filter(|term| term.is_typed).count() / 2 + 1).max(2)
}

impl Ranker<'_> {
    /// Notes which terms each memory has, and returns those that must be read whatever their rough
    /// score.
    ///
    /// The lists of common terms are cut, but a memory with most of the terms must be found however
    /// old it is. So lists are read to the end, rarest first, until the rest cannot hide one: then
    /// it has several terms of whole lists, and so do few others.
    fn gather(&mut self) -> Result<Vec<EntryKey>> {
        let (terms, majority) = (&self.query.terms, majority(self.query));
        let all = self.lists.by_term.iter().flatten();
        let entries: usize = all.map(|postings| postings.numbers().len()).sum();
        self.listed.reserve(entries.min(2000));
        for (index, term) in terms.iter().enumerate() {
            note(&mut self.listed, &self.lists.by_term[index], |listed| {
                listed.terms |= 1 << index
            });
            // When every candidate will be read anyway, a better guess at its score is of no use.
            if self.lists.part == Part::Text
                && entries > MIN_RESCORED
                && terms.len() <= MAX_TERMS_FOR_EMPHASIS
                && self.lists.document_frequency(index) > 0.0
            {
                let emphasised = self.lists.look_up(term, Part::Emphasised)?;
                note(&mut self.listed, &emphasised, |listed| {
                    listed.terms |= 1 << index;
                    listed.emphasised |= 1 << index;
                });
            }
        }
        for key in self.hints.certain_hits() {
            self.listed.entry(key).or_default();
        }

        let typed = (0..terms.len()).filter(|term| terms[*term].is_typed);
        let typed_bits = typed.clone().fold(0_u64, |bits, term| bits | 1 << term);
        let mut cut: Vec<usize> = typed.filter(|term| self.lists.is_cut(*term)).collect();
        cut.sort_by(|a, b| {
            self.lists
                .document_frequency(*b)
                .total_cmp(&self.lists.document_frequency(*a))
        });
        if (typed_bits.count_ones() as usize) < majority {
            return Ok(Vec::new());
        }
        loop {
            if cut.len() + 2 <= majority {
                let (mut sure, mut unsure) = (Vec::new(), Vec::new());
                for (&key, listed) in &self.listed {
                    let had = (listed.terms & typed_bits).count_ones() as usize;
                    let may_have = |term: &&usize| {
                        listed.terms >> **term & 1 == 0
                            && self.lists.by_term[**term][key.0].stops_before(key.1)
                    };
                    if had >= majority {
                        sure.push((had, key));
                    } else if had + cut.len() >= majority
                        && had + cut.iter().filter(may_have).count() >= majority
                    {
                        unsure.push(key);
                    }
                }
                let next_list = cut
                    .last()
                    .map_or(0.0, |term| self.lists.document_frequency(*term));
                if self.lists.part == Part::Text
                    && unsure.len() > MAX_UNSURE
                    && unsure.len() as f64 * ENTRIES_A_MEMORY < next_list
                {
                    for key in unsure.drain(..) {
                        let had =
                            (self.read_terms_of(key, &cut)? & typed_bits).count_ones() as usize;
                        sure.extend((had >= majority).then_some((had, key)));
                    }
                }
                if unsure.len() <= MAX_UNSURE {
                    sure.sort_unstable_by(|a, b| b.cmp(a));
                    unsure.extend(
                        sure.iter()
                            .take(MAX_RESERVED - MAX_UNSURE)
                            .map(|(_, key)| *key),
                    );
                    return Ok(unsure);
                }
            }
            let Some(rarest) = cut.pop() else {
                return Ok(Vec::new());
            };
            // A memory that is in none of the whole lists can no longer have most of the terms.
            if cut.len() + 1 < majority && self.lists.document_frequency(rarest) > LONG_LIST {
                self.add_to_the_listed(rarest)?;
            } else {
                self.read_to_the_end(rarest)?;
            }
        }
    }

    /// Notes which of the `wanted` terms one memory has, and returns the bits of all that it has.
    fn read_terms_of(&mut self, key: EntryKey, wanted: &[usize]) -> Result<u64> {
        let tokens = self.corpora[key.0].db.tokens(key.1)?.unwrap_or_default();
        let listed = self.listed.entry(key).or_default();
        for &index in wanted {
            let term = &self.query.terms[index];
            if tokens.distinct.split(' ').any(|token| term.matches(token)) {
                listed.terms |= 1 << index;
            }
        }
        Ok(listed.terms)
    }

    /// Reads the rest of a term's lists, and notes it only for the memories that are listed already.
    fn add_to_the_listed(&mut self, term: usize) -> Result<()> {
        self.lists.read_to_the_end(self.query, term)?;
        for (corpus, postings) in self.lists.by_term[term].iter().enumerate() {
            for number in postings.numbers() {
                if let Some(listed) = self.listed.get_mut(&(corpus, number)) {
                    listed.terms |= 1 << term;
                }
            }
        }
        Ok(())
    }

    fn read_to_the_end(&mut self, term: usize) -> Result<()> {
        self.lists.read_to_the_end(self.query, term)?;
        let lists = self.lists.by_term[term].iter();
        let entries: usize = lists.map(|postings| postings.numbers().len()).sum();
        self.listed.reserve(entries);
        note(&mut self.listed, &self.lists.by_term[term], |listed| {
            listed.terms |= 1 << term
        });
        Ok(())
    }

    fn gather_exacts(&mut self, scorer: &mut Scorer) -> Result<()> {
        for (index, exact) in self.query.exacts.iter().enumerate() {
            if !exacts::is_looked_up(self.search, self.query, exact) {
                continue;
            }
            let mut frequency = 0;
            for (corpus, file) in self.corpora.iter().enumerate() {
                for number in exacts::find(file, exact, self.lists.part)? {
                    self.listed.entry((corpus, number)).or_default().exacts |= 1 << index;
                    frequency += 1;
                }
            }
            scorer.count_exact(index, frequency);
        }
        Ok(())
    }

    /// Returns the counts pooled over all corpora, and the average length of a text.
    fn counts(&self) -> Result<(TermCounts, f64)> {
        let (mut searched, mut indexed, mut length) = (0.0, 0, 0);
        for corpus in self.corpora {
            let (documents, total_length) = corpus.db.index_size()?;
            let subset = corpus.subset()?;
            searched += subset.map_or(documents as f64, |subset| subset.count() as f64);
            indexed += documents;
            length += total_length;
        }
        let frequency = |term| self.lists.document_frequency(term).min(searched);
        let counts = TermCounts {
            documents: searched,
            document_frequencies: (0..self.query.terms.len()).map(frequency).collect(),
        };
        Ok((counts, length as f64 / indexed.max(1) as f64))
    }

    /// Returns the best `count` by rough score, and the `reserved` ones, best first.
    fn take_best(&self, scorer: &Scorer, count: usize, reserved: &[EntryKey]) -> Vec<Candidate> {
        let wanted = self.listed.iter();
        let wanted = wanted.filter(|(_, listed)| !self.query.needs_exact || listed.exacts != 0);
        let mut ranked: Vec<Candidate> = wanted
            .map(|(&key, &listed)| {
                let score = rough_words(scorer, listed) + scorer.exact_score(listed.exacts);
                let score = self.hints.raise(key, score) * self.corpora[key.0].weight;
                (score, key, listed)
            })
            .collect();
        let order = |(a, a_key, _): &Candidate, (b, b_key, _): &Candidate| {
            b.total_cmp(a)
                .then(a_key.0.cmp(&b_key.0))
                .then(b_key.1.cmp(&a_key.1))
        };
        if ranked.len() > count {
            ranked.select_nth_unstable_by(count, order);
            let lesser = ranked.split_off(count).into_iter();
            ranked.extend(lesser.filter(|(_, key, _)| reserved.contains(key)));
        }
        ranked.sort_unstable_by(order);
        ranked
    }

    fn rough_hit(&self, scorer: &Scorer, &(_, (corpus, number), listed): &Candidate) -> Hit {
        let parts = Parts {
            words: rough_words(scorer, listed),
            exact: scorer.exact_score(listed.exacts),
            ..Parts::default()
        };
        let is_exact = scorer.is_decisive(listed.exacts);
        let mut hit = Hit {
            corpus,
            number,
            score: (parts.words + parts.exact) * self.corpora[corpus].weight,
            is_exact,
            parts,
            ..Hit::default()
        };
        self.hints.apply(&mut hit);
        hit
    }

    fn rescore(&self, scorer: &mut Scorer, candidates: Vec<Candidate>) -> Result<Vec<Hit>> {
        let query = self.query;
        let (mut reader, mut readings) = (Reader::new(query), Vec::with_capacity(candidates.len()));
        for &(_, (corpus, number), listed) in &candidates {
            let missing = || Error::Index("it lists a memory that it does not hold".into());
            let tokens = self.corpora[corpus].db.tokens(number)?;
            let mut reading = reader.read(&tokens.ok_or_else(missing)?);
            reading.matches.exacts = listed.exacts;
            readings.push(reading);
        }
        for (index, exact) in query.exacts.iter().enumerate() {
            // Among many words, a symbol says too little to read the texts for it.
            let is_idle = exact.tokens.is_empty() && !exact.is_decisive && query.terms.len() > 2;
            if is_idle || exacts::is_looked_up(self.search, query, exact) {
                continue;
            }
            let mut frequency = 0;
            for (reading, &(_, (corpus, number), _)) in readings.iter_mut().zip(&candidates) {
                if reading.likely_exacts >> index & 1 == 1
                    && (exact.is_shown_by_tokens()
                        || exacts::is_in_memory(&self.corpora[corpus], number, exact, Part::Text)?)
                {
                    reading.matches.exacts |= 1 << index;
                    frequency += 1;
                }
            }
            scorer.count_exact(index, frequency);
        }

        let mut hits = Vec::with_capacity(candidates.len());
        for (reading, &(_, (corpus, number), _)) in readings.iter().zip(&candidates) {
            let mut parts = scorer.score(&reading.matches);
            parts.strength = self.corpora[corpus].strength_factor(number)?;
            hits.push(Hit {
                corpus,
                number,
                score: parts.words + parts.exact,
                is_exact: scorer.is_decisive(reading.matches.exacts),
                parts,
                ..Hit::default()
            });
        }
        // One word says too little about which of the texts that have it are the right ones.
        if query.terms.iter().filter(|term| term.is_typed).count() > 1 {
            for (hit, phrasing) in hits.iter_mut().zip(phrasing(scorer, &readings)) {
                hit.parts.phrasing = phrasing;
                hit.score += phrasing;
            }
            // With strength, so that it also decides which of equal hits are taken for the best.
            let scores = hits.iter().map(|hit| hit.score * hit.parts.strength);
            let likenesses = likeness_to_best(&readings, &scores.collect::<Vec<_>>());
            for (hit, feedback) in hits.iter_mut().zip(likenesses) {
                hit.parts.feedback = feedback;
                hit.score += feedback;
            }
        }
        for (hit, reading) in hits.iter_mut().zip(readings) {
            (hit.matches, hit.densest) = (reading.matches, reading.densest);
        }
        hits.sort_by(by_rank);
        Ok(hits)
    }
}

/// Applies `mark` to each memory in one term's lists, which are in the order of the corpora.
fn note(listed: &mut FxHashMap<EntryKey, Listed>, lists: &[Postings], mark: impl Fn(&mut Listed)) {
    for (corpus, postings) in lists.iter().enumerate() {
        for (number, length_class) in postings.entries() {
            let entry = listed.entry((corpus, number)).or_default();
            entry.length_class = length_class;
            mark(entry);
        }
    }
}

fn rough_words(scorer: &Scorer, listed: Listed) -> f64 {
    let length = length_of_class(listed.length_class);
    scorer.estimate(listed.terms, listed.emphasised, length)
}
