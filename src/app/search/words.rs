//! Ranking by words, in two steps: a rough score from the index's lists alone, then a true one
//! for the best hundred. The cost of both is bounded, whatever the size of the store.

use rustc_hash::FxHashMap;

use super::Corpus;
use super::scan::texts;
use crate::error::{Error, Result};
use crate::rank::{Hit, Matches, Parts, Scorer, by_rank, likeness_to_best, phrasing};
use crate::store::{Lookup, Part, Postings, length_of_class};
use crate::text::{Exact, Query, Term};

/// A word in more memories than this is looked up in the newest of them. Older ones are reached
/// through the query's other words, and then get this word's score too.
const NEWEST_PER_TERM: usize = 3000;
const NEWEST_PER_EXACT: usize = 20_000;
const RESCORED: usize = 100;
/// A query keeps this many terms, which must fit the bits of `RoughScore::terms`.
pub(super) const MAX_TERMS: usize = 48;

/// The index of a corpus, and the number of a memory in it.
type EntryKey = (usize, i64);

#[derive(Default, Clone, Copy)]
struct RoughScore {
    score: f64,
    /// Bit `i` is set once term `i` is in the score.
    terms: u64,
    exacts: u32,
}

/// What one corpus's index lists for the query.
struct CorpusPostings {
    by_term: Vec<Postings>,
    emphasised: Vec<Postings>,
    /// Older memories that have several of the common terms, with those terms' indices.
    together: Vec<(Vec<usize>, Postings)>,
    by_exact: Vec<Vec<i64>>,
}

/// The best hits, and then enough roughly ranked ones to make `depth`.
pub(super) fn find(
    corpora: &[Corpus],
    query: &Query,
    part: Part,
    depth: usize,
) -> Result<(Vec<Hit>, Vec<Hit>)> {
    let cap = NEWEST_PER_TERM.max(depth);
    let lists = corpora
        .iter()
        .map(|corpus| read_lists(corpus, query, part, cap))
        .collect::<Result<Vec<_>>>()?;
    let scorer = pooled_scorer(corpora, query, &lists)?;
    let mut rough = rough_hits(corpora, query, &scorer, &lists, depth.max(RESCORED));
    let rest = rough
        .split_off(rough.len().min(RESCORED))
        .into_iter()
        .map(|(hit, _)| hit)
        .collect();
    let best = match part {
        Part::Data => rough
            .into_iter()
            .map(|(hit, _)| Hit {
                is_strong: hit.is_exact || hit.parts.words > 0.5,
                ..hit
            })
            .collect(),
        _ => rescore(corpora, query, &scorer, rough)?,
    };
    Ok((best, rest))
}

pub(super) fn lookup_of(term: &Term) -> Lookup<'_> {
    Lookup::AnyOf {
        tokens: &term.tokens,
        prefix: term.is_prefix.then_some(&term.word),
    }
}

fn read_lists(corpus: &Corpus, query: &Query, part: Part, cap: usize) -> Result<CorpusPostings> {
    let read = |lookup, part| {
        corpus
            .db
            .postings(lookup, part, corpus.allowed.as_ref(), cap)
    };
    let by_term = query
        .terms
        .iter()
        .map(|term| read(lookup_of(term), part))
        .collect::<Result<Vec<_>>>()?;
    // When every candidate will be read anyway, a better guess at its score is of no use.
    let listed: usize = by_term
        .iter()
        .map(|postings| postings.numbers().len())
        .sum();
    let mut emphasised = Vec::new();
    if part == Part::Text && listed > RESCORED / 4 {
        emphasised = query
            .terms
            .iter()
            .map(|term| read(lookup_of(term), Part::Emphasised))
            .collect::<Result<_>>()?;
    }

    let is_common = |index: &usize| by_term[*index].is_cut && query.terms[*index].tokens.len() == 1;
    let mut common: Vec<usize> = (0..by_term.len()).filter(is_common).collect();
    common.sort_by(|a, b| {
        by_term[*a]
            .estimated_total()
            .total_cmp(&by_term[*b].estimated_total())
    });
    let mut sizes = vec![common.len(), 2];
    sizes.dedup();
    let mut together = Vec::new();
    for size in sizes
        .into_iter()
        .filter(|size| (2..=common.len()).contains(size))
    {
        let tokens: Vec<String> = common[..size]
            .iter()
            .map(|index| query.terms[*index].tokens[0].clone())
            .collect();
        let postings =
            corpus
                .db
                .postings(Lookup::AllOf(&tokens), part, corpus.allowed.as_ref(), cap)?;
        together.push((common[..size].to_vec(), postings));
    }
    let by_exact = query
        .exacts
        .iter()
        .map(|exact| memories_with_exact(corpus, query, exact, part))
        .collect::<Result<_>>()?;
    Ok(CorpusPostings {
        by_term,
        emphasised,
        together,
        by_exact,
    })
}

/// The index narrows the search down, and the text itself decides.
fn memories_with_exact(
    corpus: &Corpus,
    query: &Query,
    exact: &Exact,
    part: Part,
) -> Result<Vec<i64>> {
    let mut numbers = Vec::new();
    if exact.tokens.is_empty() {
        // Symbols are not indexed. Reading every memory is worth it only when they are the query.
        if exact.is_decisive || query.terms.len() <= 2 {
            corpus.db.each_memory(&corpus.filter, |memory| {
                numbers.extend(
                    texts(&memory.fields, part)
                        .any(|text| exact.is_in(text))
                        .then_some(memory.number),
                );
                Ok(())
            })?;
        }
        return Ok(numbers);
    }
    let cap = if exact.is_decisive {
        NEWEST_PER_EXACT
    } else {
        NEWEST_PER_TERM
    };
    let lookup = if exact.is_contiguous {
        Lookup::InOrder(&exact.tokens)
    } else {
        Lookup::AllOf(&exact.tokens)
    };
    let mut candidates: Vec<i64> = corpus
        .db
        .postings(lookup, part, corpus.allowed.as_ref(), cap)?
        .numbers()
        .collect();
    if !exact.joined.is_empty() {
        let (lookup, cap) = (Lookup::AllOf(&exact.joined), NEWEST_PER_TERM);
        candidates.extend(
            corpus
                .db
                .postings(lookup, part, corpus.allowed.as_ref(), cap)?
                .numbers(),
        );
        candidates.sort_unstable_by(|a, b| b.cmp(a));
        candidates.dedup();
    }
    for number in candidates {
        if corpus
            .db
            .memory(number)?
            .is_some_and(|memory| texts(&memory.fields, part).any(|text| exact.is_in(text)))
        {
            numbers.push(number);
        }
        if numbers.len() == NEWEST_PER_TERM {
            break;
        }
    }
    Ok(numbers)
}

fn pooled_scorer<'a>(
    corpora: &[Corpus],
    query: &'a Query,
    lists: &[CorpusPostings],
) -> Result<Scorer<'a>> {
    let (mut searched, mut indexed, mut length) = (0, 0, 0);
    for corpus in corpora {
        let (documents, total_length) = corpus.db.index_size()?;
        searched += corpus
            .allowed
            .as_ref()
            .map_or(documents, |allowed| allowed.len() as i64);
        indexed += documents;
        length += total_length;
    }
    let pool = |count: usize, in_corpus: &dyn Fn(&CorpusPostings, usize) -> f64| -> Vec<f64> {
        (0..count)
            .map(|index| lists.iter().map(|lists| in_corpus(lists, index)).sum())
            .collect()
    };
    let with_term = pool(query.terms.len(), &|lists, index| {
        lists.by_term[index].estimated_total()
    });
    let with_exact = pool(query.exacts.len(), &|lists, index| {
        lists.by_exact[index].len() as f64
    });
    Ok(Scorer::new(
        query,
        searched as f64,
        length as f64 / indexed.max(1) as f64,
        &with_term,
        &with_exact,
    ))
}

/// The best `depth` by rough score, each with the exact texts that it has.
fn rough_hits(
    corpora: &[Corpus],
    query: &Query,
    scorer: &Scorer,
    lists: &[CorpusPostings],
    depth: usize,
) -> Vec<(Hit, u32)> {
    let lengths: Vec<f64> = (0..=u8::MAX).map(length_of_class).collect();
    let listed = lists
        .iter()
        .flat_map(|lists| &lists.by_term)
        .map(|postings| postings.numbers().len())
        .sum();
    let mut all =
        FxHashMap::<EntryKey, RoughScore>::with_capacity_and_hasher(listed, Default::default());
    for (corpus, lists) in lists.iter().enumerate() {
        let mut add = |term: usize, postings: &Postings, is_emphasised: bool| {
            for (number, class) in postings.entries() {
                let rough = all.entry((corpus, number)).or_default();
                if rough.terms & (1 << term) == 0 {
                    rough.terms |= 1 << term;
                    rough.score +=
                        scorer.estimate(term, lengths[usize::from(class)], is_emphasised);
                }
            }
        };
        lists
            .emphasised
            .iter()
            .enumerate()
            .for_each(|(term, postings)| add(term, postings, true));
        lists
            .by_term
            .iter()
            .enumerate()
            .for_each(|(term, postings)| add(term, postings, false));
        for (terms, postings) in &lists.together {
            terms.iter().for_each(|term| add(*term, postings, false));
        }
        for (exact, numbers) in lists.by_exact.iter().enumerate() {
            numbers
                .iter()
                .for_each(|number| all.entry((corpus, *number)).or_default().exacts |= 1 << exact);
        }
    }

    let wanted = all
        .into_iter()
        .filter(|(_, rough)| !query.needs_exact || rough.exacts != 0);
    let total = |corpus: usize, rough: RoughScore| {
        let exact = if rough.exacts == 0 {
            0.0
        } else {
            scorer.exact_score(rough.exacts)
        };
        (rough.score + exact) * corpora[corpus].weight
    };
    let mut ranked: Vec<_> = wanted
        .map(|(place, rough)| (total(place.0, rough), place, rough))
        .collect();
    let order = |a: &(f64, EntryKey, RoughScore), b: &(f64, EntryKey, RoughScore)| {
        b.0.total_cmp(&a.0)
            .then(a.1.0.cmp(&b.1.0))
            .then(b.1.1.cmp(&a.1.1))
    };
    if ranked.len() > depth {
        ranked.select_nth_unstable_by(depth, order);
        ranked.truncate(depth);
    }
    ranked.sort_unstable_by(order);
    let to_hit = |(score, (corpus, number), rough): (f64, EntryKey, RoughScore)| {
        let parts = Parts {
            words: rough.score,
            exact: scorer.exact_score(rough.exacts),

            ..Parts::default()
        };
        (
            Hit {
                corpus,
                number,
                score,
                is_exact: scorer.is_decisive(rough.exacts),
                parts,
                ..Hit::default()
            },
            rough.exacts,
        )
    };
    ranked.into_iter().map(to_hit).collect()
}

fn rescore(
    corpora: &[Corpus],
    query: &Query,
    scorer: &Scorer,
    rough: Vec<(Hit, u32)>,
) -> Result<Vec<Hit>> {
    let (mut hits, mut texts, mut matched) = (Vec::new(), Vec::new(), Vec::new());
    for (hit, exacts) in rough {
        let missing = || Error::Index("it lists a memory that it does not hold".into());
        let tokens = corpora[hit.corpus]
            .db
            .tokens(hit.number)?
            .ok_or_else(missing)?;
        let matches = Matches::count(query, &tokens, exacts);
        let (mut parts, is_strong) = scorer.judge(&matches);
        parts.strength = corpora[hit.corpus].strength_factor(hit.number)?;
        matched.push(matches);
        hits.push(Hit {
            score: parts.words + parts.exact,
            is_strong,
            parts,
            ..hit
        });
        texts.push(tokens);
    }
    // One word says too little about which of its holders are the right ones.
    if query.terms.iter().filter(|term| term.is_typed).count() > 1 {
        for (hit, phrasing) in hits
            .iter_mut()
            .zip(phrasing(query, scorer, &texts, &matched))
        {
            hit.parts.phrasing = phrasing;
            hit.score += phrasing;
        }
        // With strength, so that it also decides which of equal hits are taken for the best.
        let scores: Vec<f64> = hits
            .iter()
            .map(|hit| hit.score * hit.parts.strength)
            .collect();
        for (hit, feedback) in hits.iter_mut().zip(likeness_to_best(&texts, &scores)) {
            hit.parts.feedback = feedback;
            hit.score += feedback;
        }
    }
    hits.sort_by(by_rank);
    Ok(hits)
}
