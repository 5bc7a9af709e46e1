//! The memories that pass a filter, as bits. The index keeps such bits for each scope, tag and kind,
//! so that a filter reads one short row for every thousand memories.

use std::collections::BTreeMap;

use rusqlite::params;
use rustc_hash::FxHashMap;

use super::{Db, Filter, Tx};
use crate::error::Result;
use crate::model::{Fields, digest};

pub(super) const SCHEMA: &str = "
    CREATE TABLE search_labels (
        label TEXT    NOT NULL,
        block INTEGER NOT NULL,
        bits  BLOB    NOT NULL,
        PRIMARY KEY (label, block)
    ) WITHOUT ROWID;";

const BLOCK_BYTES: usize = 128;
const NUMBERS_IN_A_BLOCK: i64 = BLOCK_BYTES as i64 * 8;
/// The label of memories that have a payload.
const HAS_DATA: &str = "data";

type Block = [u8; BLOCK_BYTES];

/// A set of memory numbers.
#[derive(Debug, Default, PartialEq)]
pub struct Subset(FxHashMap<i64, Block>);

/// The bits to set and to clear when a transaction's index entries have been written.
#[derive(Default)]
pub(super) struct LabelChanges(BTreeMap<(String, i64), Vec<(i64, bool)>>);

impl Subset {
    pub fn contains(&self, number: i64) -> bool {
        let (block, byte, bit) = position(number);
        self.0.get(&block).is_some_and(|bits| bits[byte] & bit != 0)
    }

    pub fn count(&self) -> usize {
        let words = self.0.values().flat_map(|bits| bits.as_chunks().0);
        words
            .map(|word| u64::from_le_bytes(*word).count_ones() as usize)
            .sum()
    }

    /// Returns two numbers that all members lie between, or `None` when there is no member.
    pub(super) fn bounds(&self) -> Option<[i64; 2]> {
        let (first, last) = (self.0.keys().min()?, self.0.keys().max()?);
        Some([
            first * NUMBERS_IN_A_BLOCK,
            (last + 1) * NUMBERS_IN_A_BLOCK - 1,
        ])
    }

    fn insert(&mut self, number: i64) {
        let (block, byte, bit) = position(number);
        self.0.entry(block).or_insert([0; BLOCK_BYTES])[byte] |= bit;
    }

    fn intersect(&mut self, other: &Self) {
        self.0.retain(|block, bits| {
            let others = other.0.get(block).unwrap_or(&[0; BLOCK_BYTES]);
            bits.iter_mut()
                .zip(others)
                .for_each(|(own, other)| *own &= other);
            *bits != [0; BLOCK_BYTES]
        });
    }
}

impl LabelChanges {
    /// Notes that a memory gains or loses the labels that `labels_of` gave.
    pub fn note(&mut self, labels: &str, number: i64, is_member: bool) {
        for label in labels.split_ascii_whitespace() {
            let block = (label.to_owned(), position(number).0);
            self.0.entry(block).or_default().push((number, is_member));
        }
    }
}

/// Returns a memory's labels, separated by spaces: its scope and those above it, its kind and tags.
pub(super) fn labels_of(fields: &Fields) -> String {
    let scope = &fields.scope;
    let above = scope.match_indices('/').map(|(end, _)| &scope[..end]);
    let mut labels: Vec<_> = above.map(|name| label("scope", name)).collect();
    labels.extend([label("scope", scope), label("kind", &fields.kind)]);
    labels.extend(fields.tags.iter().map(|tag| label("tag", tag)));
    labels.extend(fields.data.is_some().then(|| HAS_DATA.into()));
    labels.join(" ")
}

impl Db {
    /// Returns the current memories that pass the filter, or `None` when all do.
    pub fn subset(&self, filter: &Filter) -> Result<Option<Subset>> {
        if filter.file.is_some() || filter.since.is_some() || filter.until.is_some() {
            let mut subset = Subset::default();
            let numbers = self.allowed(filter)?.into_iter().flatten();
            numbers.for_each(|number| subset.insert(number));
            return Ok(Some(subset));
        }
        let scope = filter.scope.iter().map(|scope| label("scope", scope));
        let kind = filter.kind.iter().map(|kind| label("kind", kind));
        let tags = filter.tags.iter().map(|tag| label("tag", tag));
        let mut subset: Option<Subset> = None;
        for label in scope.chain(kind).chain(tags) {
            let mut labelled = self.labelled(&label)?;
            subset.iter().for_each(|known| labelled.intersect(known));
            subset = Some(labelled);
        }
        Ok(subset)
    }

    /// Tells whether any indexed memory has a payload.
    pub fn indexes_data(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM search_labels WHERE label = ? LIMIT 1";
        Ok(!self.column::<i64>(sql, [HAS_DATA])?.is_empty())
    }

    /// Tells whether the stored bits are those that the index's entries give.
    pub(super) fn labels_agree(&self, expected: LabelChanges) -> Result<bool> {
        let sql = "SELECT label, block, bits FROM search_labels ORDER BY label, block";
        let stored: Vec<(String, i64, Vec<u8>)> = self.rows(sql, [], |row| row.try_into())?;
        let expected = expected.0.into_iter();
        Ok(expected
            .map(|((label, block), members)| (label, block, changed(&[], &members)))
            .eq(stored))
    }

    fn labelled(&self, label: &str) -> Result<Subset> {
        let sql = "SELECT block, bits FROM search_labels WHERE label = ?";
        let blocks = self.rows(sql, [label], |row| {
            Ok((row.get(0)?, padded(row.get_ref(1)?.as_blob()?)))
        })?;
        Ok(Subset(blocks.into_iter().collect()))
    }
}

impl Tx<'_> {
    pub(super) fn write_labels(&self, changes: LabelChanges) -> Result<()> {
        for ((label, block), changes) in changes.0 {
            let sql = "SELECT bits FROM search_labels WHERE label = ? AND block = ?";
            let old: Vec<u8> = self
                .column(sql, params![label, block])?
                .pop()
                .unwrap_or_default();
            let new = changed(&old, &changes);
            if new.is_empty() {
                let sql = "DELETE FROM search_labels WHERE label = ? AND block = ?";
                self.run(sql, params![label, block])?;
            } else if new != old {
                let sql = "INSERT OR REPLACE INTO search_labels VALUES (?, ?, ?)";
                self.run(sql, params![label, block, new])?;
            }
        }
        Ok(())
    }
}

/// Applies changes to a stored block, which leaves out its trailing zeros.
fn changed(stored: &[u8], changes: &[(i64, bool)]) -> Vec<u8> {
    let mut bits = padded(stored);
    for &(number, is_member) in changes {
        let (_, byte, bit) = position(number);
        bits[byte] = bits[byte] & !bit | if is_member { bit } else { 0 };
    }
    let last = bits.iter().rposition(|byte| *byte != 0);
    bits[..last.map_or(0, |last| last + 1)].to_vec()
}

fn padded(stored: &[u8]) -> Block {
    let (mut bits, length) = ([0; BLOCK_BYTES], stored.len().min(BLOCK_BYTES));
    bits[..length].copy_from_slice(&stored[..length]);
    bits
}

/// Returns a number's block, its byte in the block and its bit in the byte.
fn position(number: i64) -> (i64, usize, u8) {
    let within = number.rem_euclid(NUMBERS_IN_A_BLOCK) as usize;
    (
        number.div_euclid(NUMBERS_IN_A_BLOCK),
        within / 8,
        1 << (within % 8),
    )
}

/// A hash keeps a label short and free of spaces.
fn label(field: &str, name: &str) -> String {
    digest(format!("{field} {name}"))[..14].to_owned()
}
