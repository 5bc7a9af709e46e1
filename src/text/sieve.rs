//! Finds the words that may match a query by their first letters, far quicker than reading each.
//!
//! It is the Shift-And algorithm. Each start has a lane of bits, and a bit moves one place on for
//! every byte that agrees with the start. Starts share lanes when there are too many.

use std::ops::Range;

/// How many of a word's first bytes are compared.
const START_BYTES: usize = 5;
/// A lane has one more bit, for the byte before a word.
const LANE_BITS: usize = START_BYTES + 1;
const LANES: usize = u64::BITS as usize / LANE_BITS;
/// It belongs to no lane. Only folding tells what a byte that is not ASCII stands for.
const NOT_ASCII: u64 = 1 << 63;

pub struct Sieve {
    steps: [Step; 256],
    /// The bits of the places before the starts, and of those at their ends.
    gaps: u64,
    ends: u64,
}

/// What one byte does to the bits.
#[derive(Clone, Copy, Default)]
struct Step {
    /// The places at which it may stand.
    keeps: u64,
    /// The places that it reaches whatever came before.
    sets: u64,
}

impl Sieve {
    pub fn new<'a>(starts: impl Iterator<Item = &'a [u8]>) -> Self {
        let starts = starts.filter(|start| !start.is_empty());
        let mut starts = Vec::from_iter(starts.map(|start| &start[..start.len().min(START_BYTES)]));
        // A lane lets fewer other words through when its starts are alike.
        starts.sort_unstable_by_key(|start| (start.len(), *start));
        starts.dedup();
        let (mut steps, mut gaps, mut ends) = ([Step::default(); 256], 0, NOT_ASCII);
        for (index, start) in starts.iter().enumerate() {
            let end = (index * LANES / starts.len() + 1) * LANE_BITS;
            let first = end - start.len();
            for (place, byte) in (first..).zip(*start) {
                steps[usize::from(*byte)].keeps |= 1 << place;
                steps[usize::from(byte.to_ascii_uppercase())].keeps |= 1 << place;
            }
            // A capital or a digit starts a word even after a small letter.
            steps[usize::from(start[0].to_ascii_uppercase())].sets |= 1 << first;
            gaps |= 1 << (first - 1);
            ends |= 1 << (end - 1);
        }
        for (byte, step) in (0..=u8::MAX).zip(&mut steps) {
            step.sets |= if byte.is_ascii_lowercase() { 0 } else { gaps };
            step.sets |= if byte.is_ascii() { 0 } else { NOT_ASCII };
        }
        Self { steps, gaps, ends }
    }

    /// Returns the first stretch from `from` on that may hold a match. It splits no word.
    pub fn next(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        let (rest, mut state) = (text.get(from..)?, self.gaps);
        let at = rest.iter().position(|byte| {
            let Step { keeps, sets } = self.steps[usize::from(*byte)];
            // `to_string` is also the word `tostring`.
            if *byte == b'_' {
                std::hint::cold_path();
                state |= sets;
                return false;
            }
            state = (state << 1 & keeps) | sets;
            state & self.ends != 0
        })?;
        let before = rest[..at].iter().rposition(divides);
        let after = rest[at + 1..].iter().position(divides);
        let start = before.map_or(0, |gap| gap + 1);
        let end = after.map_or(rest.len(), |gap| at + 1 + gap);
        Some(from + start..from + end)
    }
}

/// Returns whether a byte ends any word.
fn divides(byte: &u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_'
}
