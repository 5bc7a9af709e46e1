//! A list that `build.rs` has made: sorted lines of a folded word, a space and a number.

use std::cmp::Ordering;

/// Returns a word's number. The list is searched where it lies, so that a hook has nothing to load.
pub fn look_up(list: &[u8], word: &str) -> Option<u32> {
    let is_line_end = |byte: &u8| *byte == b'\n';
    let mut rest = list;
    while !rest.is_empty() {
        let before = &rest[..rest.len() / 2];
        let start = before.iter().rposition(is_line_end).map_or(0, |at| at + 1);
        let line = rest[start..].split_inclusive(is_line_end).next()?;
        let (listed, number) = line.split_at(line.iter().position(|byte| *byte == b' ')?);
        rest = match word.as_bytes().cmp(listed) {
            Ordering::Equal => return str::from_utf8(number.trim_ascii()).ok()?.parse().ok(),
            Ordering::Less => &rest[..start],
            Ordering::Greater => &rest[start + line.len()..],
        };
    }
    None
}
