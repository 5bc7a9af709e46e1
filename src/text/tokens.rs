//! A text as the index keeps it for scoring, which then compares numbers and few strings.

use super::english::is_stop_stem;

/// The three counts that a sequence starts with take four bytes each.
const HEADER_BYTES: usize = 12;
const KEY_BYTES: usize = 3;
const STOP_WORD_BIT: u8 = 0x80;
/// A long content is divided into blocks of this size, by which a word's place in it is known.
pub const BLOCK_BYTES: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tokens {
    /// The different stems, separated by spaces.
    pub distinct: String,
    /// The number of stems, and of words in the head (title, key and tags) and in the body. Then
    /// each stem's key, and each word as its stem's place, in as few bytes as hold every place.
    /// Last, for a long content, the number of words that start in each block of it.
    pub sequence: Vec<u8>,
}

/// A stem's length, whether it is a stop word, and its hash.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct StemKey([u8; KEY_BYTES]);

impl StemKey {
    pub fn of(stem: &str) -> Self {
        let flag = if is_stop_stem(stem) { STOP_WORD_BIT } else { 0 };
        let [.., high, low] = hash(stem.as_bytes());
        Self([stem.len() as u8 | flag, high, low])
    }

    pub fn length(self) -> usize {
        (self.0[0] & !STOP_WORD_BIT).into()
    }

    pub fn is_stop_word(self) -> bool {
        self.0[0] & STOP_WORD_BIT != 0
    }

    /// Returns a number that few other stems share.
    pub fn id(self) -> u16 {
        u16::from_le_bytes([self.0[1], self.0[2]])
    }
}

impl Tokens {
    /// `head` and `body` give each word as a place in `stems`.
    pub(super) fn new(stems: &[String], head: &[usize], body: &[usize], blocks: &[u8]) -> Self {
        let bytes = |number: usize| (number as u32).to_le_bytes();
        let mut sequence = [stems.len(), head.len(), body.len()].map(bytes).concat();
        sequence.extend(stems.iter().flat_map(|stem| StemKey::of(stem).0));
        for place in head.iter().chain(body) {
            sequence.extend(&bytes(*place)[..place_bytes(stems.len())]);
        }
        sequence.extend(blocks);
        Self {
            distinct: stems.join(" "),
            sequence,
        }
    }

    pub fn head_length(&self) -> usize {
        self.count(1)
    }

    /// Returns the number of words in the body, which scores are corrected for.
    pub fn length(&self) -> usize {
        self.count(2)
    }

    /// Returns each stem's key, and where it starts in `distinct`.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = (StemKey, usize)> + '_ {
        let (keys, mut next) = (self.parts()[0].as_chunks().0, 0);
        keys.iter().map(move |bytes| {
            let (key, start) = (StemKey(*bytes), next);
            next += key.length() + 1;
            (key, start)
        })
    }

    /// Returns the stem that [`Self::keys`] gave.
    pub fn stem(&self, key: StemKey, start: usize) -> &str {
        self.distinct
            .get(start..start + key.length())
            .unwrap_or_default()
    }

    /// Returns each word of the head and then of the body, as its stem's place.
    pub fn words(&self) -> Vec<u32> {
        let bytes = self.parts()[1];
        match place_bytes(self.count(0)) {
            1 => bytes.iter().map(|byte| u32::from(*byte)).collect(),
            2 => Vec::from_iter(
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|two| u32::from(u16::from_le_bytes(*two))),
            ),
            _ => Vec::from_iter(
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|four| u32::from_le_bytes(*four)),
            ),
        }
    }

    /// Returns how many words start in each block of the content. A short one has no blocks.
    pub fn blocks(&self) -> &[u8] {
        self.parts()[2]
    }

    /// Returns the places of these stems, if the text has all of them.
    pub fn places_of<'a>(&self, stems: impl IntoIterator<Item = &'a String>) -> Option<Vec<u32>> {
        let place = |stem: &String| {
            let wanted = StemKey::of(stem);
            let is_it = |(key, start)| key == wanted && self.stem(key, start) == stem;
            self.keys().position(is_it).map(|place| place as u32)
        };
        stems.into_iter().map(place).collect()
    }

    /// Tells whether two stems stand side by side.
    pub fn has_pair(&self, pair: &[String; 2]) -> bool {
        let wanted = self.places_of(pair);
        wanted.is_some_and(|wanted| self.words().windows(2).any(|pair| pair == wanted))
    }

    fn count(&self, index: usize) -> usize {
        let bytes = self.sequence.as_chunks().0.get(index);
        bytes.map_or(0, |bytes| u32::from_le_bytes(*bytes) as usize)
    }

    /// Returns the bytes of the keys, of the words and of the blocks. A damaged sequence has none.
    fn parts(&self) -> [&[u8]; 3] {
        let (stems, words) = (self.count(0), self.count(1).saturating_add(self.count(2)));
        let split = || {
            let rest = self.sequence.get(HEADER_BYTES..)?;
            let (keys, rest) = rest.split_at_checked(stems.checked_mul(KEY_BYTES)?)?;
            let (words, blocks) = rest.split_at_checked(words.checked_mul(place_bytes(stems))?)?;
            Some([keys, words, blocks])
        };
        split().unwrap_or_default()
    }
}

fn place_bytes(stems: usize) -> usize {
    match stems {
        0..=0x100 => 1,
        0x101..=0x1_0000 => 2,
        _ => 4,
    }
}

/// Is the same on every machine, as a stored hash must be. Its last bytes are the best mixed.
fn hash(bytes: &[u8]) -> [u8; 4] {
    let mix =
        |hash: u32, byte: &u8| (hash.rotate_left(5) ^ u32::from(*byte)).wrapping_mul(0x9E37_79B1);
    bytes.iter().fold(0, mix).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    fn every_place_comes_back(#[values(2, 256, 257, 65_536, 65_537)] count: usize) {
        let stems: Vec<String> = (0..count).map(|number| format!("w{number}")).collect();
        let tokens = Tokens::new(&stems, &[1], &[count - 1, 0], &[2]);
        assert_eq!(tokens.blocks(), [2]);
        assert_eq!(tokens.words(), [1, count as u32 - 1, 0]);
        assert_eq!((tokens.head_length(), tokens.length()), (1, 2));
        assert!(tokens.has_pair(&[stems[count - 1].clone(), stems[0].clone()]));
    }
}
