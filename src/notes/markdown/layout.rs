//! The parts of a note: front matter, title line, tags and body.

use super::Dialect;
use super::hashtags::{has_bear_tag, tag_line};
use crate::front_matter;

/// Returns the heading that `body` opens with, and what follows it.
pub fn split_heading(body: &str) -> Option<(&str, &str)> {
    let body = body.trim_start();
    let (line, rest) = body.split_once('\n').unwrap_or((body, ""));
    let heading = line.strip_prefix('#')?.trim_start_matches('#');
    Some((heading.strip_prefix(' ')?.trim(), rest))
}

/// Makes a whole Bear note. Front matter stays on line 1, and a title or tag that `text` already
/// has is not doubled. The tags go above the body, where no open code fence can hide them.
pub fn compose(title: &str, tags: &[String], text: &str) -> String {
    let (front_matter, body) = front_matter::split(text);
    let missing = tags.iter().filter(|tag| !has_bear_tag(body, tag));
    let tags = tag_line(missing.map(String::as_str), Dialect::Bear);
    let own_heading = split_heading(body).filter(|(heading, _)| *heading == title);
    let (mut note, body) = match own_heading {
        Some((_, rest)) => (text[..text.len() - rest.len()].to_owned(), rest),
        None => (front_matter.to_owned(), body),
    };
    let mut add_line = |line: &str| {
        if !note.is_empty() && !note.ends_with('\n') {
            note.push('\n');
        }
        note += line;
        note.push('\n');
    };
    if own_heading.is_none() && !title.is_empty() {
        add_line(&format!("# {title}"));
    }
    if !tags.is_empty() {
        add_line(&tags);
    }
    note + body
}
