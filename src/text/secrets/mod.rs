//! Redaction: credentials are replaced by a marker before they are stored or shown.
//!
//! It runs on every write, import and note, so it is one pass over the bytes with tables made at compile
//! time: no regular expressions to build, and no allocation for text without a secret. It knows a
//! secret by its form or its label, never by randomness alone, which would also take hashes and ids.

mod commands;
mod cookies;
mod escapes;
mod labelled;
mod pem;
mod placeholder;
#[cfg(test)]
mod tests;
mod tokens;
mod url;
mod value;

use std::ops::Range;

/// How the text that replaces a secret starts.
pub const MARKER: &str = "[REDACTED: ";

pub struct Redacted {
    pub text: String,
    /// What was found, each kind once, in words for a warning, such as "GitHub token".
    pub kinds: Vec<&'static str>,
}

/// Redacts what is shown, unless the user has turned that off.
#[derive(Debug, Clone, Copy)]
pub struct Redactor {
    pub is_on: bool,
}

impl Redactor {
    pub fn apply(self, text: &mut String) {
        if let Some(redacted) = self.is_on.then(|| redact(text)).flatten() {
            *text = redacted.text;
        }
    }

    pub fn redacted(self, mut text: String) -> String {
        self.apply(&mut text);
        text
    }
}

struct Secret {
    kind: &'static str,
    range: Range<usize>,
}

/// Replaces each secret by a marker. Returns `None` when the text holds none.
pub fn redact(text: &str) -> Option<Redacted> {
    redact_part(text, 0..text.len())
}

/// Redacts a part of a text. A secret that begins before the part, such as a long key, is found too.
pub fn redact_part(text: &str, part: Range<usize>) -> Option<Redacted> {
    let (mut clean, mut kinds, mut copied) = (String::new(), Vec::new(), part.start);
    for Secret { kind, range } in find(text, part.end) {
        if range.end <= copied || range.start >= part.end {
            continue;
        }
        if range.start >= copied || kinds.is_empty() {
            clean.extend([&text[copied..range.start.max(copied)], MARKER, kind, "]"]);
            kinds.extend((!kinds.contains(&kind)).then_some(kind));
        }
        copied = range.end.min(part.end);
    }
    (!kinds.is_empty()).then(|| Redacted {
        text: clean + &text[copied..part.end],
        kinds,
    })
}

/// Returns the secrets that start before `end`, in order. They may overlap.
fn find(text: &str, end: usize) -> Vec<Secret> {
    let mut found = scan(text.as_bytes(), end);
    if let Some(plain) = escapes::Plain::of(text) {
        found.extend(
            scan(&plain.text, end)
                .into_iter()
                .map(|Secret { kind, range }| Secret {
                    kind,
                    range: plain.original(range.start)..plain.original(range.end - 1) + 1,
                }),
        );
        found.sort_by_key(|secret| secret.range.start);
    }
    found
}

fn scan(text: &[u8], end: usize) -> Vec<Secret> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < end && at + 1 < text.len() {
        match secret_at(text, at) {
            Some(secret) => {
                at = secret.range.end;
                found.push(secret);
            }
            None => at += 1,
        }
    }
    found
}

/// Returns the secret that starts at `at`, or whose label or flag does.
#[inline]
fn secret_at(text: &[u8], at: usize) -> Option<Secret> {
    let (first, second) = (text[at], text[at + 1]);
    if tokens::may_start(first, second)
        && let Some(token) = tokens::at(text, at)
    {
        return Some(token);
    }
    match (first, second) {
        (b':', b'/') => url::userinfo_password(text, at),
        (b':', b'A') => tokens::telegram(text, at),
        (b'=', _) => url::parameter_password(text, at),
        (b'-', b'-') => pem::at(text, at),
        (b' ', b'-') => commands::after_flag(text, at + 1),
        (b'i', b'd') | (b'I', b'D') => commands::identified_by(text, at),
        (b'c' | b'C', b'o') | (b'C', b'O') => cookies::after_header(text, at),
        _ if labelled::may_start(first, second) => labelled::after(text, at),
        _ => None,
    }
}

/// Returns whether the text starts with punctuation of prose, such as a dash, a curly quote or a
/// full-width comma. Many languages put no space between it and a URL or a value.
fn ends_prose(text: &[u8]) -> bool {
    matches!(
        text,
        [0xE2, 0x80, ..] | [0xE3, 0x80, ..] | [0xEF, 0xBC, ..] | [0xC2, 0xA0 | 0xAB | 0xBB, ..]
    )
}

/// Counts the bytes at the start of `text` that pass `test`.
fn run_length(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| test(byte)).count()
}

fn starts_with_folded(text: &[u8], word: &str) -> bool {
    text.get(..word.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}
