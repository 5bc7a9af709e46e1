//! The secret screen: well-known kinds of credential are replaced by a marker before they are stored.
//!
//! It runs on every write and import, so it is one pass over the bytes with tables made at compile
//! time: no regular expressions to build, and no allocation for text without a secret. It knows
//! secrets by their form, never by entropy, which would also take hashes and ids.

mod labelled;
mod pem;
mod placeholder;
#[cfg(test)]
mod tests;
mod tokens;
mod url;

use std::ops::Range;

pub struct Redacted {
    pub text: String,
    /// What was found, each kind once, in words for a warning, such as "GitHub token".
    pub kinds: Vec<&'static str>,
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
    let (mut clean, mut kinds, mut copied, mut read) = (String::new(), Vec::new(), part.start, 0);
    while let Some(Secret { kind, range }) = next_secret(text.as_bytes(), read)
        && range.start < part.end
    {
        read = range.end;
        if range.end <= part.start {
            continue;
        }
        clean.extend([
            &text[copied..range.start.max(copied)],
            "[REDACTED: ",
            kind,
            "]",
        ]);
        copied = range.end.min(part.end);
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    (!kinds.is_empty()).then(|| Redacted {
        text: clean + &text[copied..part.end],
        kinds,
    })
}

fn next_secret(text: &[u8], from: usize) -> Option<Secret> {
    text[from..]
        .windows(2)
        .zip(from..)
        .find_map(|(pair, at)| match (pair[0], pair[1]) {
            (first, second) if tokens::may_start(first, second) => tokens::at(text, at),
            (b':', b'/') => url::userinfo_password(text, at),
            (b':', _) => labelled::after(text, at),
            (b'=', _) => labelled::after(text, at).or_else(|| url::parameter_password(text, at)),
            (b'-', b'-') => pem::at(text, at),
            _ => None,
        })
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
