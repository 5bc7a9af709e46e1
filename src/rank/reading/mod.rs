//! One pass over a candidate's tokens, which gathers all that its score is made from.

mod kept;
mod nearness;
mod roles;

use std::ops::Range;

use kept::Kept;
use nearness::Mention;
use roles::{Role, Roles};

use super::bm25::Matches;
use crate::text::{Exact, Query, StemKey, Tokens};

/// An exact text is looked for by its first tokens, so that a repetitive one stays cheap.
const MAX_RUN: usize = 12;
/// The start of a long text says enough about its topic.
const MAX_TOPICAL: u32 = 400;

/// What one text has of the query.
pub struct Reading {
    pub matches: Matches,
    /// Its counts, in head and body, of each term's related forms and then of each stop word.
    pub lesser_counts: Vec<[u32; 2]>,
    /// Bit `i` is set when terms `i` and `i + 1` stand close together.
    pub close_pairs: u64,
    /// Bit `i` is set when it has the tokens of exact text `i`.
    pub likely_exacts: u32,
    /// The ids of its first words of substance, each with its count.
    pub topical: Vec<(u16, u16)>,
    /// The bytes of a long content where the most terms stand together.
    pub densest: Option<Range<usize>>,
}

/// A stem of the text that is being read.
#[derive(Clone, Copy, Default)]
struct Stem {
    count: u32,
    id: u16,
    is_substance: bool,
    /// It is a term and a word of substance, so where it stands matters.
    is_mention: bool,
}

/// Reads texts for a query of at most 64 terms. Its lists are reused for each text.
pub struct Reader<'a> {
    query: &'a Query,
    roles: Roles<'a>,
    stems: Vec<Stem>,
    /// The place, the key and the start of each stem that may have a role.
    kin: Kept<(u32, StemKey, u32)>,
    /// The places of those that have one, each with its count in the head.
    with_roles: Vec<(usize, Role, u32)>,
    /// The bits of the terms at each place. Only those of `with_roles` are up to date.
    terms_at: Vec<u64>,
    /// Each mention's index among the words, and the number of words of substance up to it.
    mentions: Kept<(u32, u32)>,
    topical: Kept<(u16, u16)>,
    /// How many words have been counted, and how many of them are of substance.
    counted: usize,
    substance: u32,
}

impl<'a> Reader<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self {
            query,
            roles: Roles::new(query),
            stems: Vec::new(),
            kin: Kept::default(),
            with_roles: Vec::new(),
            terms_at: Vec::new(),
            mentions: Kept::default(),
            topical: Kept::default(),
            counted: 0,
            substance: 0,
        }
    }

    pub fn read(&mut self, text: &Tokens) -> Reading {
        let (terms, words) = (self.query.terms.len(), text.words());
        let head_length = text.head_length().min(words.len());
        self.find_roles(text);
        self.mentions.reset(words.len());
        (self.counted, self.substance) = (0, 0);
        self.count(&words[..head_length], false);
        let mentions_in_head = self.mentions.all().len();
        for (place, _, in_head) in &mut self.with_roles {
            *in_head = self.stems[*place].count;
        }
        self.count(&words, true);

        let (mut in_head, mut in_body) = (vec![0; terms], vec![0; terms]);
        let mut lesser_counts = vec![[0; 2]; terms + self.query.stop_words.len()];
        for &(place, role, head) in &self.with_roles {
            let body = self.stems[place].count - head;
            for term in bits(role.terms) {
                in_head[term] += head;
                in_body[term] += body;
            }
            for index in bits(role.related_terms).chain(role.stop_word.map(|at| terms + at)) {
                lesser_counts[index][0] += head;
                lesser_counts[index][1] += body;
            }
        }
        let mentions = self.mentions.all()[mentions_in_head..].iter();
        let mentions = mentions.map(|&(index, substance)| Mention {
            terms: self.terms_at[words[index as usize] as usize],
            word: index - head_length as u32,
            substance,
        });
        let exacts = self.query.exacts.iter().enumerate();
        let likely = exacts.filter(|(_, exact)| is_likely(exact, text, &words));
        Reading {
            matches: Matches {
                in_head,
                in_body,
                length: text.length() as f64,
                exacts: 0,
            },
            lesser_counts,
            close_pairs: nearness::close_pairs(mentions.clone()),
            likely_exacts: likely.fold(0, |bits, (index, _)| bits | 1 << index),
            topical: self.topical.all().to_vec(),
            densest: nearness::densest(mentions, text.blocks()),
        }
    }

    fn find_roles(&mut self, text: &Tokens) {
        let (count, distinct) = (text.keys().len(), text.distinct.as_bytes());
        self.stems.resize(count, Stem::default());
        self.terms_at.resize(count.max(self.terms_at.len()), 0);
        self.kin.reset(count);
        let keys = self.stems.iter_mut().zip(text.keys()).zip(0..);
        self.kin.extend(keys.map(|((stem, (key, start)), place)| {
            *stem = Stem {
                id: key.id(),
                is_substance: !key.is_stop_word(),
                ..Stem::default()
            };
            let bytes = distinct.get(start..).unwrap_or_default();
            let is_kin = self.roles.may_have_one(bytes, key.length());
            (is_kin, (place, key, start as u32))
        }));
        self.with_roles.clear();
        for &(place, key, start) in self.kin.all() {
            if let Some(role) = self.roles.of(key, text.stem(key, start as usize)) {
                let stem = &mut self.stems[place as usize];
                stem.is_substance &= role.stop_word.is_none();
                stem.is_mention = stem.is_substance && role.terms != 0;
                self.terms_at[place as usize] = role.terms;
                self.with_roles.push((place as usize, role, 0));
            }
        }
    }

    /// Counts those of `words` that have not been counted, and notes the topic on the way.
    fn count(&mut self, words: &[u32], is_all: bool) {
        if self.substance < MAX_TOPICAL {
            while self.counted < words.len() && self.substance < MAX_TOPICAL {
                // So many words cannot have more substance than is still wanted.
                let end = self.counted + (MAX_TOPICAL - self.substance) as usize;
                self.count_on(&words[..end.min(words.len())]);
            }
            if is_all || self.substance == MAX_TOPICAL {
                self.topical.reset(self.stems.len());
                self.topical.extend(self.stems.iter().map(|stem| {
                    let is_counted = stem.is_substance & (stem.count > 0);
                    (is_counted, (stem.id, stem.count as u16))
                }));
            }
        }
        self.count_on(words);
    }

    fn count_on(&mut self, words: &[u32]) {
        let (stems, mut substance) = (&mut self.stems[..], self.substance);
        let from = std::mem::replace(&mut self.counted, words.len());
        let words = words[from..].iter().zip(from as u32..);
        self.mentions.extend(words.map_while(|(&place, index)| {
            let stem = stems.get_mut(place as usize)?;
            stem.count += 1;
            substance += u32::from(stem.is_substance);
            Some((stem.is_mention, (index, substance)))
        }));
        self.substance = substance;
    }
}

/// Returns whether a text has the tokens of an exact text, in their order where that matters.
fn is_likely(exact: &Exact, text: &Tokens, words: &[u32]) -> bool {
    let has = |tokens: &[String]| {
        text.places_of(tokens.iter().take(MAX_RUN))
            .is_some_and(|run| {
                let is_run = |window: &[u32]| window[0] == run[0] && window == run;
                run.len() < 2 || !exact.is_contiguous || words.windows(run.len()).any(is_run)
            })
    };
    has(&exact.tokens) || !exact.joined.is_empty() && has(&exact.joined)
}

/// Returns the indexes of the bits that are set.
pub(super) fn bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        index
    })
}
