//! Private keys in PEM or OpenPGP armour, as a file, a JSON string, a quote or a single line.

use super::{Secret, is_base64, placeholder, run_length};

const DASHES: &[u8] = b"-----";
const BEGIN: &[u8] = b"-----BEGIN ";
const END: &[u8] = b"-----END ";

/// A Base64 run this long is key material, not a word.
const SHORTEST_LINE: usize = 16;

/// The key whose opening line starts at `start`. The opening line alone, as parsers and manuals
/// mention it, is no secret.
pub(super) fn at(text: &[u8], start: usize) -> Option<Secret> {
    let body = start + armour_line(&text[start..], BEGIN)?;
    let end = end_of_block(text, body).or_else(|| end_of_lines(text, body))?;
    Some(Secret {
        kind: "private key",
        range: start..end,
    })
}

/// The end of a closed block that is mostly Base64, whatever else a diff, a log or a listing with
/// line numbers has put between its lines.
fn end_of_block(text: &[u8], body: usize) -> Option<usize> {
    const FULL_LINE: usize = 32;
    let is_armour = |at: &usize| {
        [BEGIN, END]
            .iter()
            .any(|edge| text[*at..].starts_with(edge))
    };
    let closing = (body..text.len()).find(is_armour)?;
    let length = armour_line(&text[closing..], END)?;
    let runs = text[body..closing].split(|&byte| !is_base64(byte));
    let material = runs.filter(|run| run.len() >= FULL_LINE && !placeholder::is_token(run));
    (2 * material.map(<[u8]>::len).sum::<usize>() > closing - body).then_some(closing + length)
}

/// The end of the lines of Base64 after the opening line, for a key that is short or cut off.
fn end_of_lines(text: &[u8], body: usize) -> Option<usize> {
    let mut at = past_headers(text, body);
    let mut end = None;
    let mut short_lines = 0;
    // Only a key's last line and an OpenPGP checksum are short. More are words after a cut-off key.
    while short_lines <= 2 {
        at = past_filler(text, at);
        if let Some(length) = armour_line(&text[at..], END) {
            end = end.map(|_| at + length);
            break;
        }
        let line = &text[at..at + run_length(&text[at..], is_base64)];
        at += line.len();
        let is_long = line.len() >= SHORTEST_LINE;
        if is_long && short_lines == 0 && (end.is_some() || !placeholder::is_token(line)) {
            end = Some(at);
        } else if line.is_empty() || end.is_none() {
            break;
        } else {
            short_lines += 1;
        }
    }
    end
}

/// The length of `-----BEGIN … PRIVATE KEY-----` or its closing twin at the start of `text`.
fn armour_line(text: &[u8], opening: &[u8]) -> Option<usize> {
    let rest = text.strip_prefix(opening)?;
    let label = &rest[..run_length(rest, |byte| byte.is_ascii_alphanumeric() || byte == b' ')];
    let is_private = label.ends_with(b"PRIVATE KEY") || label.ends_with(b"PRIVATE KEY BLOCK");
    (is_private && rest[label.len()..].starts_with(DASHES))
        .then_some(opening.len() + label.len() + DASHES.len())
}

/// Skips lines such as `Proc-Type: 4,ENCRYPTED` and `Version: GnuPG v2`.
fn past_headers(text: &[u8], mut at: usize) -> usize {
    const HEADERS: [&[u8]; 5] = [
        b"Proc-Type:",
        b"DEK-Info:",
        b"Version:",
        b"Comment:",
        b"Charset:",
    ];
    for _ in HEADERS {
        at = past_filler(text, at);
        if HEADERS.iter().any(|header| text[at..].starts_with(header)) {
            at += run_length(&text[at..text.len().min(at + 200)], |byte| {
                !b"\n\\".contains(&byte)
            });
        }
    }
    at
}

/// Skips what wraps the lines of a key in source code, JSON, YAML and Markdown.
fn past_filler(text: &[u8], mut at: usize) -> usize {
    loop {
        at += match &text[at..] {
            [b'\\', b'n' | b'r' | b't', ..] => 2,
            [b'+' | b'/', b' ' | b'\n' | b'\r', ..] => 2,
            [b'/', b'/', b' ' | b'/' | b'!', ..] => 3,
            [byte, ..] if byte.is_ascii_whitespace() || b"\\\"'>#*,.".contains(byte) => 1,
            _ => return at,
        };
    }
}
