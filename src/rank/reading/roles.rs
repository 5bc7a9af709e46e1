//! What a stem is to a query. Few stems are anything, and their first bytes tell which may be.

use super::bits;
use crate::text::{Query, StemKey};

/// A stem that has a role starts with this many bytes of a word of the query, or is all of fewer.
const START_BYTES: usize = 4;
const HASH_BITS: u32 = 12;

/// Bit `i` stands for term `i`.
#[derive(Clone, Copy, Default)]
pub struct Role {
    pub terms: u64,
    pub related_terms: u64,
    /// Its index among the query's stop words.
    pub stop_word: Option<usize>,
}

/// The bits of the terms and of the stop words that stems with one start may count for.
#[derive(Clone, Copy, Default)]
struct Family {
    terms: u64,
    stop_words: u64,
}

pub struct Roles<'a> {
    query: &'a Query,
    /// An index into `families` for the hash of each start. The first family is empty.
    by_start: [u8; 1 << HASH_BITS],
    families: Vec<Family>,
    /// The bits of the prefixes that are too short to have a family.
    short_prefixes: u64,
}

impl<'a> Roles<'a> {
    pub fn new(query: &'a Query) -> Self {
        let mut roles = Self {
            query,
            by_start: [0; _],
            families: vec![Family::default()],
            short_prefixes: 0,
        };
        for (index, term) in query.terms.iter().enumerate() {
            let forms = term.tokens.iter().chain([&term.word]).map(String::as_bytes);
            // `dev` is a clipped form of `development`.
            let clipped = term.word.as_bytes().get(..START_BYTES - 1);
            for form in forms.chain(clipped) {
                roles.family_for(form).terms |= 1 << index;
            }
            if term.is_prefix && term.word.len() < START_BYTES {
                roles.short_prefixes |= 1 << index;
            }
        }
        for (index, stem) in query.stop_words.iter().enumerate() {
            roles.family_for(stem.as_bytes()).stop_words |= 1 << index;
        }
        roles
    }

    /// Tells whether the stem in the first `length` of these bytes may have a role.
    pub fn may_have_one(&self, bytes: &[u8], length: usize) -> bool {
        u64::from(self.by_start[hash_of_start(bytes, length)]) | self.short_prefixes != 0
    }

    pub fn of(&self, key: StemKey, stem: &str) -> Option<Role> {
        let family = self.by_start[hash_of_start(stem.as_bytes(), stem.len())];
        let (family, mut role) = (self.families[usize::from(family)], Role::default());
        role.stop_word = bits(family.stop_words).find(|at| self.query.stop_words[*at] == stem);
        for index in bits(family.terms | self.short_prefixes) {
            let term = &self.query.terms[index];
            if term.matches(stem) {
                role.terms |= 1 << index;
            } else if !key.is_stop_word() && role.stop_word.is_none() && term.is_related_to(stem) {
                role.related_terms |= 1 << index;
            }
        }
        (role.terms | role.related_terms != 0 || role.stop_word.is_some()).then_some(role)
    }

    /// The last family takes all the starts that are too many for one of their own.
    fn family_for(&mut self, form: &[u8]) -> &mut Family {
        let index = &mut self.by_start[hash_of_start(form, form.len())];
        if *index == 0 {
            *index = u8::try_from(self.families.len()).unwrap_or(u8::MAX);
            self.families.push(Family::default());
        }
        &mut self.families[usize::from(*index)]
    }
}

/// Hashes the start of a word of `length` bytes. More bytes may follow it, which spares a branch.
fn hash_of_start(bytes: &[u8], length: usize) -> usize {
    let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    let four = bytes.first_chunk().copied().unwrap_or_else(padded);
    let mask = (1_u64 << (8 * length.min(START_BYTES))) - 1;
    let start = u32::from_le_bytes(four) & mask as u32;
    (start.wrapping_mul(0x9E37_79B1) >> (u32::BITS - HASH_BITS)) as usize
}
