//! Markdown to HTML that is safe to put in the page, whoever wrote the Markdown.

use pulldown_cmark::{Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::text::html;

/// Renders Markdown. Raw HTML is shown as text, and an image becomes a link, so nothing is fetched.
/// A first heading that only repeats `title` is left out, since the page shows the title above it.
pub fn to_html(markdown: &str, title: &str) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut events = Vec::new();
    // For each open link or image, what ends it.
    let mut closers: Vec<Event> = Vec::new();
    for event in Parser::new_ext(without_heading(markdown, title), options) {
        match event {
            Event::Html(text) | Event::InlineHtml(text) => events.push(Event::Text(text)),
            Event::Start(Tag::HtmlBlock) => {
                events.push(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)))
            }
            Event::End(TagEnd::HtmlBlock) => events.push(Event::End(TagEnd::CodeBlock)),
            // Memories are written as notes are, where a new line is meant.
            Event::SoftBreak => events.push(Event::HardBreak),
            // Alignment is written as a style attribute, which the content security policy refuses.
            Event::Start(Tag::Table(columns)) => events.push(Event::Start(Tag::Table(vec![
                    Alignment::None;
                    columns.len()
                ]))),
            Event::TaskListMarker(done) => {
                events.push(Event::Text(if done { "☑ " } else { "☐ " }.into()))
            }
            Event::Start(Tag::Link {
                link_type: LinkType::Email,
                dest_url,
                ..
            }) => closers.push(open_link(&format!("mailto:{dest_url}"), &mut events)),
            Event::Start(Tag::Link { dest_url, .. }) => {
                closers.push(open_link(&dest_url, &mut events))
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                closers.push(if closers.is_empty() {
                    open_link(&dest_url, &mut events)
                } else {
                    Event::Text("".into())
                });
                events.push(Event::Text("Image: ".into()));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => events.extend(closers.pop()),
            other => events.push(other),
        }
    }
    html::sanitized(events)
}

/// Starts a link to `url` if that is safe, and returns what ends it.
fn open_link<'a>(url: &str, events: &mut Vec<Event<'a>>) -> Event<'a> {
    // A relative address leads nowhere from this page, and no browser opens `heptabase:`.
    let leads_out = html::scheme(url).is_some_and(|scheme| scheme != "heptabase");
    if !leads_out || !html::is_safe_address(url) {
        return Event::Text(format!(" ({url})").into());
    }
    events.push(Event::Start(Tag::Link {
        link_type: LinkType::Inline,
        dest_url: url.to_owned().into(),
        title: url.to_owned().into(),
        id: "".into(),
    }));
    Event::End(TagEnd::Link)
}

fn without_heading<'a>(markdown: &'a str, title: &str) -> &'a str {
    match markdown.trim_start().split_once('\n') {
        Some((first, rest))
            if first
                .strip_prefix('#')
                .is_some_and(|heading| heading.trim_start_matches('#').trim() == title) =>
        {
            rest
        }
        _ => markdown,
    }
}
