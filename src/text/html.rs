//! Markdown to HTML in which nothing can run, whoever wrote the Markdown.

use pulldown_cmark::{CowStr, Event, Tag};

/// The tags that notes use for what Markdown has no syntax for. They take no attributes.
const SAFE_TAGS: &[&str] = &["br", "del", "em", "mark", "strong", "u"];
const SAFE_SCHEMES: &[&str] = &["http", "https", "mailto", "tel", "heptabase"];

/// Writes Markdown events as HTML. Raw HTML is shown as text unless it is a safe tag, and a link
/// or an image loses its address unless that is relative or has a safe scheme.
pub fn sanitized<'a>(events: impl IntoIterator<Item = Event<'a>>) -> String {
    let events = events.into_iter().map(|mut event| {
        match &mut event {
            Event::Html(html) | Event::InlineHtml(html) if !is_safe_tag(html) => {
                return Event::Text(html.clone());
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                if !is_safe_address(dest_url) =>
            {
                *dest_url = CowStr::Borrowed("");
            }
            _ => {}
        }
        event
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

/// Whether an address is relative or has a scheme that runs nothing.
pub fn is_safe_address(address: &str) -> bool {
    scheme(address).is_none_or(|scheme| SAFE_SCHEMES.contains(&&*scheme))
}

/// Returns the scheme as a browser reads it: in any case, and with blanks inside ignored.
pub fn scheme(address: &str) -> Option<String> {
    let (scheme, rest) = address.split_at(address.find([':', '/', '?', '#'])?);
    let letters = scheme.chars().filter(|c| *c > ' ');
    rest.starts_with(':')
        .then(|| letters.map(|c| c.to_ascii_lowercase()).collect())
}

fn is_safe_tag(html: &str) -> bool {
    let inside = html
        .trim_end()
        .strip_prefix('<')
        .and_then(|rest| rest.strip_suffix('>'));
    inside.is_some_and(|name| SAFE_TAGS.contains(&name.trim_start_matches('/')))
}
