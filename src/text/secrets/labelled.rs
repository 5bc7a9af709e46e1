//! Cloud keys that have no prefix and are known by the name they are given.

use super::{Secret, is_base64, placeholder, run_length};

/// The end of a name, in lower case and without `_`, `-` or spaces; its kind; the shortest value.
const LABELS: &[(&str, &str, usize)] = &[
    ("secretaccesskey", "AWS secret key", 40),
    ("awssecretkey", "AWS secret key", 40),
    ("awssessiontoken", "AWS session token", 100),
    ("accountkey", "Azure key", 86),
    ("sharedaccesskey", "Azure key", 43),
];

/// The key that is assigned by the `=` or `:` at `sign`.
pub(super) fn after(text: &[u8], sign: usize) -> Option<Secret> {
    let is_padding = |byte: u8| b" \t\"'`\\*".contains(&byte);
    let name = &text[..sign
        - text[..sign]
            .iter()
            .rev()
            .take_while(|&&byte| is_padding(byte))
            .count()];
    if !matches!(name.last()?, b'y' | b'Y' | b'n' | b'N') {
        return None;
    }
    let &(_, kind, shortest) = LABELS
        .iter()
        .find(|(label, ..)| ends_with_label(name, label))?;
    let start = sign + 1 + run_length(&text[sign + 1..], is_padding);
    let value = &text[start..start + run_length(&text[start..], is_base64)];
    (value.len() >= shortest && !placeholder::is_token(value)).then(|| Secret {
        kind,
        range: start..start + value.len(),
    })
}

fn ends_with_label(name: &[u8], label: &str) -> bool {
    let mut letters = name.iter().rev().filter(|byte| !b"_- ".contains(byte));
    label.bytes().rev().all(|wanted| {
        letters
            .next()
            .is_some_and(|byte| byte.to_ascii_lowercase() == wanted)
    })
}
