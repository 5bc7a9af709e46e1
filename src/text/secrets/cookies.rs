//! The cookies of a `Cookie` or `Set-Cookie` header, which sign their holder in.

use std::ops::Range;

use super::value::Value;
use super::{Secret, run_length, starts_with_folded};

const HEADER: &str = "cookie";
/// Shorter values are settings, such as a language or a date.
const MIN_LENGTH: usize = 16;
/// Bounds the work at one place, which keeps the scan linear.
const MAX_HEADER_BYTES: usize = 4096;

/// Returns the stretch from the first to the last random value of the header that starts at `start`.
pub(super) fn after_header(text: &[u8], start: usize) -> Option<Secret> {
    if !starts_with_folded(&text[start..], HEADER) {
        return None;
    }
    let text = &text[..text.len().min(start + MAX_HEADER_BYTES)];
    let past = |at: usize, test: fn(u8) -> bool| at + run_length(&text[at..], test);
    let is_gap = |byte| b" \"'\\".contains(&byte);
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let mut at = past(start + HEADER.len(), is_gap);
    // As a flag, `--cookie` has no colon.
    if text.get(at) == Some(&b':') {
        at = past(at + 1, is_gap);
    } else if !text[..start].ends_with(b"--") {
        return None;
    }
    let mut range = None::<Range<usize>>;
    loop {
        let sign = past(at, is_in_name);
        if text.get(sign) != Some(&b'=') {
            break;
        }
        let end = past(sign + 1, |byte| {
            byte.is_ascii_graphic() && !b";\"'`\\".contains(&byte)
        });
        let value = Value::at(&text[..end], sign + 1);
        if let Some(value) = value.filter(|value| value.is_random(MIN_LENGTH)) {
            range = Some(range.map_or(value.range.start, |range| range.start)..value.range.end);
        }
        if text.get(end) != Some(&b';') {
            break;
        }
        at = past(end + 1, |byte| byte == b' ');
    }
    range.map(|range| Secret {
        kind: "cookie",
        range,
    })
}
