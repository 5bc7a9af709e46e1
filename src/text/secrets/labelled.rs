//! Secrets that are known by the name they are given: `DB_PASSWORD=…`, `"apiKey": "…"`,
//! `--token …`, `Authorization: Bearer …`.
//!
//! The less sure the syntax is that a literal follows, the more the value must look like a secret.

use super::value::{MIN_CHOSEN, MIN_RANDOM, Value};
use super::{Secret, placeholder, run_length, starts_with_folded};

#[derive(Clone, Copy, PartialEq)]
enum Class {
    /// People choose it, so it may be short and made of words.
    Password,
    /// A machine makes it.
    Token,
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    /// `NAME=value` or `--name=value`, as a shell reads it.
    Shell,
    /// `name = value`, `name: value` or `--name value`.
    Assignment,
    /// `name value`, `name is value`, or two cells of a table.
    Prose,
}

/// The last word of every label.
const LAST_WORDS: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "pass",
    "pwd",
    "pw",
    "pat",
    "secret",
    "token",
    "key",
    "credentials",
    "authorization",
    "auth",
    "bearer",
];

/// The end of a name, in lower case and without `_`, `-` or spaces. The first that fits wins.
const LABELS: &[(&[&str], &str, Class)] = &[
    (
        &["secretaccesskey", "awssecretkey"],
        "AWS secret key",
        Class::Token,
    ),
    (&["awssessiontoken"], "AWS session token", Class::Token),
    (
        &["accountkey", "sharedaccesskey"],
        "Azure key",
        Class::Token,
    ),
    (
        &["password", "passwd", "passphrase", "pass", "pwd"],
        "password",
        Class::Password,
    ),
    (&["secret", "secretkey"], "secret", Class::Password),
    (
        &["token", "credentials", "authorization", "auth", "bearer"],
        "token",
        Class::Token,
    ),
    (
        &[
            "apikey",
            "accesskey",
            "privatekey",
            "authkey",
            "signingkey",
            "encryptionkey",
            "masterkey",
            "licensekey",
            "subscriptionkey",
            "appkey",
        ],
        "key",
        Class::Token,
    ),
];

/// These may follow a label in a name, as in `API_KEY_PROD`.
const QUALIFIERS: [&str; 10] = [
    "",
    "prod",
    "production",
    "staging",
    "dev",
    "test",
    "old",
    "new",
    "base",
    "value",
];
/// A name with one of these is not that of a secret, as in `PublicKeyToken` and `next_page_token`.
const NOT_SECRET: [&str; 8] = [
    "public",
    "publishable",
    "page",
    "cache",
    "idempotency",
    "gpg",
    "bypass",
    "compass",
];
/// These stand between an `Authorization` header and its value.
const SCHEMES: [&str; 5] = ["bearer ", "basic ", "token ", "apikey ", "bot "];

const MAX_NAME: usize = 64;
const MIN_RANDOM_IN_PROSE: usize = 10;
const MIN_TOKEN: usize = 12;
const MIN_JUMBLED: usize = 16;

#[inline]
pub(super) fn may_start(first: u8, second: u8) -> bool {
    matches!(
        &[first | 0x20, second | 0x20],
        b"pa" | b"pw" | b"se" | b"to" | b"ke" | b"cr" | b"au" | b"be"
    )
}

/// Returns the secret whose label has its last word at `word`.
pub(super) fn after(text: &[u8], word: usize) -> Option<Secret> {
    let last_word = LAST_WORDS
        .iter()
        .find(|last| starts_with_folded(&text[word..], last))?;
    let label_end = word + last_word.len();
    let tail = run_length(
        &text[label_end..text.len().min(label_end + MAX_NAME)],
        |byte| byte.is_ascii_alphanumeric() || byte == b'_',
    );
    let qualifier = text[label_end..label_end + tail]
        .iter()
        .filter(|byte| byte.is_ascii_alphabetic());
    if !QUALIFIERS.iter().any(|known| {
        qualifier
            .clone()
            .map(u8::to_ascii_lowercase)
            .eq(known.bytes())
    }) {
        return None;
    }
    let before = text[..word].iter().rev().take(MAX_NAME);
    let head = before.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte));
    let name_start = word - head.count();
    let name = &text[name_start..label_end + tail];
    let (syntax, mut start) = separator(text, name_start, label_end + tail)?;
    let mut labels = LABELS.iter();
    let label = labels.find(|(ends, ..)| {
        ends.iter()
            .any(|end| ends_with_label(&text[..label_end], end))
    });
    // In a shell, any `…_KEY` counts, and so do the abbreviations.
    let is_variable = |end: &[u8]| syntax == Syntax::Shell && name.ends_with(end);
    let (kind, class) = match label {
        Some(&(_, kind, class)) => (kind, class),
        None if is_variable(b"_KEY") => ("key", Class::Token),
        None if is_variable(b"_PAT") => ("token", Class::Token),
        None if is_variable(b"_PW") => ("password", Class::Password),
        None => return None,
    };
    if NOT_SECRET.iter().any(|word| placeholder::holds(name, word)) {
        return None;
    }
    let quotes = run_length(&text[start..], |byte| b"\"'`\\".contains(&byte));
    let scheme = SCHEMES
        .iter()
        .find(|scheme| starts_with_folded(&text[start + quotes..], scheme));
    let scheme = scheme.filter(|_| last_word.starts_with("auth") && syntax != Syntax::Prose);
    start += scheme.map_or(0, |scheme| quotes + scheme.len());
    // A URL's `password` parameter has a rule of its own.
    if super::url::parameter_password(text, label_end).is_some() {
        return None;
    }
    let value = Value::at(text, start)?;
    // A plain word is no variable when it is in quotes, or in settings after `password=` or
    // `DB_PASSWORD:`.
    let is_setting = || {
        let ends_line = matches!(text.get(value.range.end), None | Some(b'\n' | b'\r'));
        let is_pair = text[label_end + tail..value.range.start] == *b"="
            && (ends_line || b" ;&".contains(&text[value.range.end]));
        let is_variable = name.contains(&b'_') && !name.iter().any(u8::is_ascii_lowercase);
        last_word.starts_with("passw") && (value.is_quoted || is_pair || (is_variable && ends_line))
    };
    let is_secret = match (class, syntax) {
        (_, Syntax::Prose) if matches!(*last_word, "pass" | "pwd" | "auth") => false,
        // Where no name of a variable can stand, words that chance has made are no excuse.
        _ if (scheme.is_some() || syntax == Syntax::Shell || value.is_quoted)
            && syntax != Syntax::Prose
            && value.is_jumbled(MIN_JUMBLED) =>
        {
            true
        }
        (Class::Token, _) if scheme.is_some() || syntax == Syntax::Shell => {
            value.is_random(MIN_RANDOM) || value.is_chosen(MIN_TOKEN)
        }
        (Class::Token, _) => value.is_random(MIN_TOKEN) && value.is_spelt_as_token(),
        // Compilers have flags for their passes.
        (Class::Password, Syntax::Shell) if !name.ends_with(b"pass") => {
            value.is_quoted || !value.is_code()
        }
        (Class::Password, Syntax::Shell | Syntax::Assignment) => {
            value.is_random(MIN_RANDOM)
                || value.is_chosen(MIN_CHOSEN)
                || (value.is_word() && is_setting())
        }
        (Class::Password, Syntax::Prose) => {
            let is_stated = text[..start].trim_ascii_end().ends_with(b" is");
            let is_literal =
                value.is_chosen(MIN_CHOSEN) || (is_stated && value.is_word() && is_setting());
            value.is_random(MIN_RANDOM_IN_PROSE) || (value.is_quoted && is_literal)
        }
    };
    is_secret.then_some(Secret {
        kind,
        range: value.range,
    })
}

/// Reads what stands between a name and its value. Returns where the value starts.
fn separator(text: &[u8], name_start: usize, name_end: usize) -> Option<(Syntax, usize)> {
    let name = &text[name_start..name_end];
    let past = |at: usize, bytes: &[u8]| {
        at + run_length(&text[at..text.len().min(at + MAX_NAME)], |byte| {
            bytes.contains(&byte)
        })
    };
    let is_flag = name.starts_with(b"-");
    let mut closed = past(name_end, b"\"'`\\*");
    closed += usize::from(closed > name_end && text.get(closed) == Some(&b']'));
    // Kubernetes and the like give a variable as its `name` and then its `value`.
    let next_key = past(closed, b" \t\r\n,\"");
    if next_key > closed && text[next_key..].starts_with(b"value") {
        closed = past(next_key + "value".len(), b"\"");
    }
    let sign = past(closed, b" \t");
    let is_tight = sign == name_end && !matches!(text.get(sign + 1), Some(b' ' | b'\t'));
    let is_variable = !name.iter().any(u8::is_ascii_lowercase);
    let (syntax, length) = match &text[sign..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] | [b':', b'=', ..] => (Syntax::Assignment, 2),
        [b'=', ..] if is_tight && (is_flag || is_variable) => {
            return Some((Syntax::Shell, sign + 1));
        }
        [b'=' | b':', ..] => (Syntax::Assignment, 1),
        [b'>', ..] if is_tight && text[..name_start].ends_with(b"<") => (Syntax::Assignment, 1),
        [b'i', b's', b' ' | b':', ..] if sign > closed => (Syntax::Prose, 3),
        [b'|', b' ', ..] if sign > closed => (Syntax::Prose, 1),
        _ if sign > closed && is_flag => (Syntax::Assignment, 0),
        _ if sign > closed => (Syntax::Prose, 0),
        _ => return None,
    };
    let start = sign + length;
    // Markdown may close its bold after the colon.
    let start = start
        + if text[start..].starts_with(b"** ") {
            2
        } else {
            0
        };
    Some((syntax, past(start, b" \t")))
}

fn ends_with_label(name: &[u8], label: &str) -> bool {
    let mut letters = name
        .iter()
        .rev()
        .take(MAX_NAME)
        .filter(|byte| !b"_-. ".contains(byte));
    label.bytes().rev().all(|wanted| {
        letters
            .next()
            .is_some_and(|byte| byte.to_ascii_lowercase() == wanted)
    })
}
