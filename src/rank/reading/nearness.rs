//! Where the terms of a query stand near each other in a text.

use std::ops::Range;

use crate::text::BLOCK_BYTES;

/// Two terms are close when they are no more than this many words of substance apart.
const CLOSE: u32 = 3;

/// A word of the body that is one or more terms.
#[derive(Clone, Copy, Default)]
pub struct Mention {
    pub terms: u64,
    /// How many words of the body come before it.
    pub word: u32,
    /// How many words of substance there are up to it.
    pub substance: u32,
}

/// Returns bit `i` set when terms `i` and `i + 1` stand close together.
pub fn close_pairs(mentions: impl Iterator<Item = Mention>) -> u64 {
    let (mut pairs, mut recent) = (0, [Mention::default(); CLOSE as usize]);
    for mention in mentions {
        let if_close = |before: Mention| {
            before.terms * u64::from(mention.substance - before.substance <= CLOSE)
        };
        let terms = mention.terms;
        let near = recent.iter().fold(terms, |all, one| all | if_close(*one));
        pairs |= (near & (terms >> 1)) | (terms & (near >> 1));
        recent = [recent[1], recent[2], mention];
    }
    pairs
}

/// Returns the first stretch of the content, about as long as an excerpt, with the most different
/// terms. `blocks` says how many words start in each block of it.
pub fn densest(mentions: impl Iterator<Item = Mention>, blocks: &[u8]) -> Option<Range<usize>> {
    const WINDOW: usize = 3;
    let (mut blocks, mut block, mut words) = (blocks.iter(), 0_usize, 0);
    let (mut window, mut best) = ([0_u64; WINDOW], (0, 0));
    'mentions: for mention in mentions {
        while words <= mention.word {
            // Second forms and cues come after the content's words, and have no place in it.
            let Some(count) = blocks.next() else {
                break 'mentions;
            };
            (block, words) = (block + 1, words + u32::from(*count));
            window = [window[1], window[2], 0];
        }
        window[WINDOW - 1] |= mention.terms;
        let different = (window[0] | window[1] | window[2]).count_ones();
        if different > best.0 {
            best = (different, block);
        }
    }
    let (different, end) = best;
    (different > 0).then(|| end.saturating_sub(WINDOW) * BLOCK_BYTES..end * BLOCK_BYTES)
}
