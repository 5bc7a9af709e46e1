//! Cutting a long text into pieces for Bear, and telling how much of it a note holds.

use super::url::{Mode, Url, encoded_length};
use crate::platform::Platform;

/// A longer new note is created with this much and then appended to.
const OPENING_CHARS: usize = 2_000;
/// A piece's size after encoding. Bear documents no limit, and every system can pass this much.
const PIECE_CHARS: usize = 30_000;

/// What a user is told when a note does not hold its pieces one after the other.
pub const MISJOINED: &str = "Bear did not join this long note's pieces as expected, or the note \
    was edited meanwhile. `larder doctor --bear-roundtrip` shows how Bear joins them";

/// Returns where the piece that creates a note ends.
pub fn opening_end(text: &str) -> usize {
    cut(text, OPENING_CHARS, |_| 1)
}

/// Returns where the first piece that adds `text` ends: at its end, if one URL can carry it.
pub fn first_end(id: &str, mode: Mode, text: &str) -> usize {
    if Url::add_text(id, mode, text).fits(Platform::CURRENT) {
        text.len()
    } else {
        next_end(text, 0)
    }
}

/// Returns where the piece that starts at `from` ends.
pub fn next_end(text: &str, from: usize) -> usize {
    from + cut(&text[from..], PIECE_CHARS, encoded_length)
}

/// Compares two texts, ignoring what an editor may change: line ends and trailing white space.
pub fn same_text(stored: &str, sent: &str) -> bool {
    let (stored, sent) = (stored.trim_end(), sent.trim_end());
    stored == sent || held(stored, sent) == Some(sent.len())
}

/// Returns how many bytes of `text` a note holds, if it holds nothing else.
pub fn held(stored: &str, text: &str) -> Option<usize> {
    if text.starts_with(stored) {
        return Some(stored.len());
    }
    let mut rest = text;
    for letter in stored.chars() {
        let without_return = || rest.strip_prefix("\r\n").filter(|_| letter == '\n');
        rest = rest.strip_prefix(letter).or_else(without_return)?;
    }
    Some(text.len() - rest.len())
}

/// Prefers the middle of a blank line, which is right whether or not Bear ends a note with a
/// line break, then a line's end, then a space, so that no half of a tag becomes a tag.
fn cut(text: &str, budget: usize, cost: impl Fn(char) -> usize) -> usize {
    let mut spent = 0;
    let over = text.trim_end().char_indices().find(|(_, letter)| {
        spent += cost(*letter);
        spent > budget
    });
    let Some((end, _)) = over else {
        return text.len();
    };
    let late_enough = |gap| text[..end].rfind(gap).filter(|at| *at > end / 4);
    let gap = ["\n\n", "\n", " "].into_iter().find_map(late_enough);
    gap.map_or(end, |at| at + 1)
}
