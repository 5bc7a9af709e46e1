//! Widening a query by the indexed words: prefixes, typos and parts of words.

use super::Corpus;
use super::words::{MAX_TERMS, lookup_of};
use crate::error::Result;
use crate::store::{Lookup, Part};
use crate::text::{NearWords, Query, Term, is_stop_stem, stem};

const NEAR_WEIGHT: f64 = 0.6;
const MAX_UNKNOWN_WORDS: usize = 4;
/// In a longer query other words carry the search, and a walk through every word is not worth it.
const SHORT_QUERY_TERMS: usize = 3;

pub(super) fn widen(corpora: &[Corpus], query: &mut Query) -> Result<()> {
    keep_rarest_terms(corpora, query)?;
    if query.needs_exact {
        return Ok(());
    }
    let is_short = query.terms.iter().filter(|term| term.is_typed).count() <= SHORT_QUERY_TERMS;
    let mut unknown = 0;
    for term in query.terms.iter_mut().filter(|term| term.is_typed) {
        if term.is_prefix {
            add_shorter_stems(corpora, term)?;
        } else if unknown < MAX_UNKNOWN_WORDS && !is_known(corpora, term)? {
            unknown += 1;
            let mut tokens = near_words(corpora, term, is_short)?;
            if tokens.is_none() && is_short {
                tokens = half_of_compound(corpora, term)?.map(|half| vec![half]);
            }
            if let Some(tokens) = tokens {
                term.tokens = tokens;
                term.weight *= NEAR_WEIGHT;
                term.is_near = true;
            }
        }
    }
    Ok(())
}

/// Bounds the cost of a long query by the words that say the most about what is stored.
fn keep_rarest_terms(corpora: &[Corpus], query: &mut Query) -> Result<()> {
    const COUNTED: usize = 100;
    if query.terms.len() <= MAX_TERMS {
        return Ok(());
    }
    let mut ranked = Vec::new();
    for (index, term) in query.terms.iter().enumerate() {
        let mut holders = 0;
        for corpus in corpora {
            holders += corpus
                .db
                .postings(
                    lookup_of(term),
                    Part::Text,
                    corpus.allowed.as_ref(),
                    COUNTED,
                )?
                .numbers()
                .len();
        }
        ranked.push((holders == 0, term.is_light(), holders, index));
    }
    ranked.sort_unstable();
    let mut kept: Vec<usize> = ranked
        .iter()
        .take(MAX_TERMS)
        .map(|(.., index)| *index)
        .collect();
    kept.sort_unstable();
    query.terms = kept
        .into_iter()
        .map(|index| query.terms[index].clone())
        .collect();
    Ok(())
}

/// `deploym*` should find `deployment`, whose stem `deploy` does not start so.
fn add_shorter_stems(corpora: &[Corpus], term: &mut Term) -> Result<()> {
    let prefix = term.word.clone();
    for corpus in corpora.iter().filter(|_| prefix.len() >= 3) {
        corpus.db.each_word(&prefix, |word| {
            let token = stem(word);
            if !term.matches(&token) {
                term.tokens.push(token);
            }
        })?;
    }
    Ok(())
}

fn is_known(corpora: &[Corpus], term: &Term) -> Result<bool> {
    for part in [Part::Text, Part::Data] {
        for corpus in corpora {
            if corpus
                .db
                .postings(
                    Lookup::AllOf(&term.tokens),
                    part,
                    corpus.allowed.as_ref(),
                    0,
                )?
                .is_cut
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// `nodejs` finds `Node.js`, by the longer of two tokens that some text has side by side.
fn half_of_compound(corpora: &[Corpus], term: &Term) -> Result<Option<String>> {
    const MAX_COMPOUND: usize = 20;
    let cuts = term
        .word
        .char_indices()
        .skip(1)
        .filter(|_| (5..=MAX_COMPOUND).contains(&term.word.len()));
    for (first, second) in cuts
        .map(|(cut, _)| term.word.split_at(cut))
        .filter(|(_, second)| second.len() > 1)
    {
        let halves = [stem(first), stem(second)];
        for corpus in corpora {
            if corpus
                .db
                .postings(
                    Lookup::InOrder(&halves),
                    Part::Text,
                    corpus.allowed.as_ref(),
                    0,
                )?
                .is_cut
            {
                return Ok(halves
                    .into_iter()
                    .filter(|half| !is_stop_stem(half))
                    .max_by_key(String::len));
            }
        }
    }
    Ok(None)
}

fn near_words(
    corpora: &[Corpus],
    term: &Term,
    look_everywhere: bool,
) -> Result<Option<Vec<String>>> {
    let Some(mut near) = NearWords::to(&term.word) else {
        return Ok(None);
    };
    // Few typos are in the first letter, and fewer words are read when it is kept.
    let kept_letters = if look_everywhere { 1 } else { 2 };
    let start: String = term.word.chars().take(kept_letters).collect();
    for start in [start.as_str()]
        .into_iter()
        .chain(look_everywhere.then_some(""))
    {
        for corpus in corpora {
            corpus.db.each_word(start, |word| near.consider(word))?;
        }
        if !near.is_empty() {
            return Ok(Some(near.into_tokens()));
        }
    }
    Ok(None)
}
