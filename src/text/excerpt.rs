//! Cutting a text down to the place that matched.

use std::ops::Range;

use super::{BLOCK_BYTES, Matcher, is_unspaced, shorten};

const READ_FIRST: usize = 2000;
/// A term is worth 1, and an exact text this much.
const EXACT_WORTH: usize = 3;
const ENOUGH_WORTH: usize = 6;

/// Returns at most `max_chars` characters around the best cluster of matches, with `…` at the cuts.
pub fn excerpt(text: &str, matcher: &Matcher, max_chars: usize) -> String {
    let (text, query) = (text.trim(), matcher.query);
    if text.chars().nth(max_chars).is_none() {
        return text.to_owned();
    }
    // A good place near the start spares reading the rest of a long text.
    let start =
        text[..text.floor_char_boundary(READ_FIRST)].trim_end_matches(char::is_alphanumeric);
    let all = query.terms.len() + EXACT_WORTH * query.exacts.len();
    let early = (text.len() > READ_FIRST).then(|| best_place(start, matcher, max_chars));
    let (_, place) = early
        .filter(|(worth, _)| *worth >= all.min(ENOUGH_WORTH))
        .unwrap_or_else(|| best_place(text, matcher, max_chars));
    cut_around(text, place, max_chars)
}

/// Like [`excerpt`], but reads only around the bytes in which the index has found the most terms.
pub fn excerpt_near(
    text: &str,
    densest: Option<&Range<usize>>,
    matcher: &Matcher,
    max_chars: usize,
) -> String {
    // The index does not know where a phrase stands as it was typed.
    let by_terms = !matcher.query.exacts.iter().any(|exact| exact.is_decisive);
    let near = densest.filter(|_| by_terms).and_then(|densest| {
        let (trimmed, blanks) = (text.trim(), text.len() - text.trim_start().len());
        let start = densest.start.saturating_sub(blanks + BLOCK_BYTES);
        let end = (densest.end + BLOCK_BYTES).saturating_sub(blanks);
        // Half a word could pass for another.
        let edge = |at| {
            let before = &trimmed[..trimmed.floor_char_boundary(at)];
            let in_word = |c: char| c.is_alphanumeric() && !is_unspaced(c) && at < trimmed.len();
            before.trim_end_matches(in_word).len()
        };
        let (start, end) = (edge(start), edge(end));
        let (worth, place) = best_place(&trimmed[start..end], matcher, max_chars);
        let place = start + place.start..start + place.end;
        (worth > 0).then(|| cut_around(trimmed, place, max_chars))
    });
    near.unwrap_or_else(|| excerpt(text, matcher, max_chars))
}

fn cut_around(text: &str, place: Range<usize>, max_chars: usize) -> String {
    if text.chars().nth(max_chars).is_none()
        || place.end < after(text, 0, max_chars.saturating_sub(1))
    {
        return shorten(text, max_chars);
    }
    let lead = text[..place.start]
        .char_indices()
        .rev()
        .take(max_chars / 5)
        .last();
    let start = lead.map_or(0, |(start, _)| start);
    let word_start = text[start..place.start]
        .find(char::is_whitespace)
        .map_or(start, |space| start + space);
    match start {
        0 => shorten(text, max_chars),
        _ => shorten(
            &format!(
                "…{}",
                text[word_start..after(text, word_start, max_chars + 1)].trim_start()
            ),
            max_chars,
        ),
    }
}

/// Returns the stretch that has the most different matches, and their worth.
fn best_place(text: &str, matcher: &Matcher, max_chars: usize) -> (usize, Range<usize>) {
    let (matches, query) = (matcher.matches_in(text), matcher.query);
    let mut best = (0, 0..0);
    let mut looked_up_to = 0;
    let mut counted_for = vec![usize::MAX; query.terms.len() + query.exacts.len()];
    for (index, (first, _)) in matches.iter().enumerate() {
        // Looking at every few matches is enough, and keeps a long, repetitive text cheap.
        if first.start < looked_up_to {
            continue;
        }
        looked_up_to = first.start + max_chars / 16;
        let reach = max_chars * 3 / 4;
        let end = match text.get(first.start..first.start + reach) {
            Some(ahead) if ahead.is_ascii() => first.start + reach,
            _ => after(text, first.start, reach),
        };
        let inside = matches[index..]
            .iter()
            .take_while(|(span, _)| span.start < end);
        let mut worth = 0;
        for &(_, term) in inside.clone() {
            if std::mem::replace(&mut counted_for[term], index) != index {
                worth += if term < query.terms.len() {
                    1
                } else {
                    EXACT_WORTH
                };
            }
        }
        if worth > best.0 {
            best = (
                worth,
                first.start..inside.map(|(span, _)| span.end).max().unwrap_or(first.end),
            );
        }
    }
    best
}

/// Returns the offset that is so many characters after `start`, or else the text's end.
fn after(text: &str, start: usize, chars: usize) -> usize {
    let last = text[start..].char_indices().nth(chars);
    last.map_or(text.len(), |(offset, _)| start + offset)
}
