//! The Markdown that cards held until early 2023.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag, TagEnd};
use regex::{Captures, Regex};

use super::escape::is_reference;
use super::rewrite::{parser, replace_images};
use super::{MarkdownWriter, card_in_address};

static MENTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{(?:card|whiteboard) ([\w-]+)\}\}").unwrap());
static BYTES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"data:[\w/.+-]+;base64,[A-Za-z0-9+/=]{16,}").unwrap());

impl MarkdownWriter<'_> {
    pub(super) fn legacy(&mut self, source: &str) -> String {
        let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let source = replace_images(&source, |address| {
            self.out.has_image = true;
            !is_reference(address)
        });
        let source = BYTES.replace_all(&source, "data:");
        let markdown =
            MENTION.replace_all(&source, |found: &Captures| self.mention(&found[1], None));
        // The titles that `mention` noted come again below, in their places.
        self.out.text.clear();
        for event in parser(&markdown) {
            match event {
                Event::Text(text)
                | Event::Code(text)
                | Event::InlineMath(text)
                | Event::DisplayMath(text)
                | Event::Html(text) => self.note_text(&text),
                Event::Start(Tag::Link { dest_url, .. }) => {
                    self.out.has_link = true;
                    self.out
                        .links
                        .extend(card_in_address(&dest_url).map(str::to_owned));
                }
                Event::End(
                    TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link,
                ) => {}
                Event::End(_)
                | Event::SoftBreak
                | Event::HardBreak
                | Event::Start(Tag::List(_)) => {
                    self.end_line();
                }
                _ => {}
            }
        }
        markdown.trim_end().to_owned()
    }
}
