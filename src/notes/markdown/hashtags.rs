//! Tags as Bear and Obsidian write them in a note's text.

use std::collections::HashSet;

use super::Dialect;
use super::code::Code;

/// Keeps `#include` and `#fff` from becoming tags.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut copied = 0;
    for hash in tag_starts(text) {
        escaped.push_str(&text[copied..hash]);
        escaped.push('\\');
        copied = hash;
    }
    escaped + &text[copied..]
}

/// Writes tags as `#larder #postgres #house style#`, each tag once.
pub fn tag_line<'a>(tags: impl IntoIterator<Item = &'a str>, dialect: Dialect) -> String {
    let mut seen = HashSet::new();
    let names = tags.into_iter().map(|tag| tag_name(tag, dialect));
    let written: Vec<String> = names
        .filter(|name| !name.is_empty() && seen.insert(name.to_lowercase()))
        .map(|name| written(&name))
        .collect();
    written.join(" ")
}

/// Returns the nearest name that the app can hold as a tag.
pub(super) fn tag_name(tag: &str, dialect: Dialect) -> String {
    let tag = tag.trim_start_matches('#').replace('#', "-sharp");
    let words: Vec<&str> = match dialect {
        Dialect::Bear => tag.split(|c: char| c.is_whitespace() || c == '`').collect(),
        Dialect::Obsidian => return obsidian_name(&tag),
    };
    let words: Vec<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
    words.join(" ")
}

fn obsidian_name(tag: &str) -> String {
    let tag = tag.replace('+', "p");
    let words = tag.split(|c| !is_obsidian_letter(c));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let name = words.join("-");
    let levels: Vec<&str> = name.split('/').filter(|level| !level.is_empty()).collect();
    let name = levels.join("/");
    // To Obsidian, a number alone is no tag.
    let is_number = !name.is_empty() && name.chars().all(|c| c.is_ascii_digit());
    if is_number { format!("_{name}") } else { name }
}

/// Punctuation would end a Bear tag early, unless a second `#` ends it.
fn written(name: &str) -> String {
    let ends_early = name.ends_with(['.', ',', ';', ':', '!', '?', ')', ']', '}', '"', '\'']);
    if name.contains([' ', ',']) || ends_early {
        format!("#{name}#")
    } else {
        format!("#{name}")
    }
}

/// Tells whether Bear would find the tag `name` written in `text`.
pub(super) fn has_bear_tag(text: &str, name: &str) -> bool {
    let (text, tag) = (text.to_lowercase(), written(name).to_lowercase());
    tag_starts(&text).into_iter().any(|hash| {
        let rest = text[hash..].strip_prefix(&tag);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
    })
}

/// Returns the tags that Obsidian finds in a note's body. A number alone is none.
pub fn obsidian_tags(text: &str) -> Vec<&str> {
    let name = |hash: usize| text[hash + 1..].split(|c| !is_obsidian_letter(c)).next();
    let names = tag_starts(text).into_iter().filter_map(name);
    names
        .filter(|name| !name.chars().all(|c| c.is_ascii_digit()))
        .collect()
}

fn is_obsidian_letter(letter: char) -> bool {
    let is_punctuation = matches!(letter, '\u{2000}'..='\u{206F}' | '。' | '，' | '、');
    if letter.is_ascii() {
        letter.is_ascii_alphanumeric() || "_-/".contains(letter)
    } else {
        !letter.is_whitespace() && !is_punctuation
    }
}

/// Finds each `#` outside code that starts a word, bold or quoted too, and is no heading's.
fn tag_starts(text: &str) -> Vec<usize> {
    let hashes = text.match_indices('#').map(|(hash, _)| hash);
    let mut starts: Vec<usize> = hashes
        .filter(|hash| {
            let before = text[..*hash].trim_end_matches(['*', '_', '~', '=', '>']);
            before.is_empty() || before.ends_with(char::is_whitespace)
        })
        .filter(|hash| {
            let after = text[*hash..].trim_start_matches('#');
            after.starts_with(|c: char| !c.is_whitespace())
        })
        .collect();
    if !starts.is_empty() {
        let code = Code::of(text);
        starts.retain(|hash| !code.covers(*hash));
    }
    starts
}
