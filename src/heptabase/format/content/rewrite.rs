//! Other forms of a card's Markdown.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::escape::append;
use super::inline::image_in_words;
use crate::text::html;

pub(super) fn parser(markdown: &str) -> Parser<'_> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_MATH;
    Parser::new_ext(markdown, options)
}

/// Renders a card as HTML in which nothing can run.
pub fn to_html(markdown: &str) -> String {
    html::sanitized(parser(markdown))
}

/// Puts words in place of every image.
pub fn without_images(markdown: &str) -> String {
    replace_images(markdown, |_| true)
}

/// Puts words in place of each image whose address `unwanted` picks.
pub(super) fn replace_images(markdown: &str, mut unwanted: impl FnMut(&str) -> bool) -> String {
    if !markdown.contains("![") {
        return markdown.to_owned();
    }
    let mut kept = String::new();
    let mut copied = 0;
    let mut events = parser(markdown).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let Event::Start(Tag::Image { dest_url, .. }) = event else {
            continue;
        };
        if range.start < copied || !unwanted(&dest_url) {
            continue;
        }
        let label: String = (events.by_ref())
            .take_while(|(event, _)| *event != Event::End(TagEnd::Image))
            .filter_map(|(event, _)| match event {
                Event::Text(text) => Some(text.into_string()),
                _ => None,
            })
            .collect();
        kept.push_str(&markdown[copied..range.start]);
        append(&mut kept, &image_in_words(&label).replace('|', "\\|"));
        copied = range.end;
    }
    kept + &markdown[copied..]
}

/// Moves the headings down by `levels`, as far as Markdown goes.
pub fn demote_headings(markdown: &str, levels: usize) -> String {
    let mut demoted = String::new();
    let mut copied = 0;
    for (event, range) in parser(markdown).into_offset_iter() {
        if let Event::Start(Tag::Heading { level, .. }) = event
            && markdown[range.start..].starts_with('#')
        {
            demoted.push_str(&markdown[copied..range.start]);
            demoted.push_str(&"#".repeat(levels.min(6 - level as usize)));
            copied = range.start;
        }
    }
    demoted + &markdown[copied..]
}
