//! What a card holds, as Markdown, HTML and plain text.

mod blocks;
mod escape;
mod inline;
mod legacy;
mod node;
mod rewrite;

pub use escape::{escape_line, link};
pub use rewrite::{demote_headings, to_html, without_images};

use super::{Kind, or_untitled};
use node::Node;

/// What an id in a card's text stands for.
pub enum Target {
    Live { kind: Kind, title: String },
    Trashed,
    Missing,
}

#[derive(Debug, Default)]
pub struct Rendered {
    pub markdown: String,
    /// The words a reader sees, a block a line.
    pub text: String,
    pub has_text: bool,
    pub has_image: bool,
    pub has_link: bool,
    /// The ids that the text links to, whether or not they exist.
    pub links: Vec<String>,
    /// The ids of the tags that the text mentions.
    pub tags: Vec<String>,
    /// Whether the Markdown depends on other records, such as their titles.
    looked_up: bool,
}

pub struct Content(Form);

enum Form {
    Tree(Node),
    /// The text rescued from a tree that is cut short or nested too deeply.
    Salvaged(Node),
    Markdown(String),
}

impl Content {
    /// Parses ProseMirror JSON or legacy Markdown. One backup can hold both.
    pub fn parse(raw: &str) -> Self {
        Self(match Node::parse(raw) {
            Some(tree) => Form::Tree(tree),
            None => match Node::salvage(raw) {
                Some(tree) => Form::Salvaged(tree),
                None => Form::Markdown(raw.to_owned()),
            },
        })
    }

    pub fn is_damaged(&self) -> bool {
        matches!(self.0, Form::Salvaged(_))
    }

    pub fn render(&self, find: &dyn Fn(&str) -> Target) -> Rendered {
        let mut writer = MarkdownWriter {
            find,
            out: Rendered::default(),
            in_cell: false,
        };
        let markdown = match &self.0 {
            Form::Tree(tree) | Form::Salvaged(tree) => writer.blocks(std::slice::from_ref(tree)),
            Form::Markdown(markdown) => writer.legacy(markdown),
        };
        let mut out = writer.out;
        out.markdown = markdown;
        out.text.truncate(out.text.trim_end().len());
        out
    }

    /// Returns the Markdown without what it borrows from other records, so that renaming a card does
    /// not change every card that links to it. `None` when it borrows nothing.
    pub fn own_markdown(&self, rendered: &Rendered) -> Option<String> {
        let nameless = |id: &str| Target::Live {
            kind: Kind::Note,
            title: id.to_owned(),
        };
        rendered.looked_up.then(|| self.render(&nameless).markdown)
    }
}

/// Each method returns Markdown, and notes the plain text and the links in `out` as it goes.
struct MarkdownWriter<'a> {
    find: &'a dyn Fn(&str) -> Target,
    out: Rendered,
    /// A table cell must stay on one line.
    in_cell: bool,
}

impl MarkdownWriter<'_> {
    fn look_up(&mut self, id: &str) -> Target {
        self.out.looked_up = true;
        (self.find)(id)
    }

    fn note_text(&mut self, text: &str) {
        self.out.has_text |= !text.trim().is_empty();
        self.out.text.push_str(text);
    }

    fn end_line(&mut self) {
        if !self.out.text.is_empty() && !self.out.text.ends_with('\n') {
            self.out.text.push('\n');
        }
    }

    fn note_link(&mut self, id: &str) -> Target {
        self.out.has_link = true;
        self.out.links.push(id.to_owned());
        self.look_up(id)
    }

    /// A link to another record under its title of today, else the title saved with the link.
    fn mention(&mut self, id: &str, saved_title: Option<&str>) -> String {
        match (self.note_link(id), saved_title) {
            (Target::Live { kind, title }, _) => {
                self.out.text.push_str(&title);
                link(or_untitled(&title), &kind.uri(id))
            }
            (Target::Trashed, _) => "(in the trash)".to_owned(),
            (Target::Missing, Some(title)) => {
                self.out.text.push_str(title);
                escape_line(title)
            }
            (Target::Missing, None) => "(not in this backup)".to_owned(),
        }
    }
}

/// The card or journal date that one of Heptabase's own addresses names.
fn card_in_address(address: &str) -> Option<&str> {
    let rest = ["meta://", "heptabase://", "https://app.heptabase.com/"]
        .iter()
        .find_map(|prefix| address.strip_prefix(prefix))?;
    let mut segments = rest.split(['#', '?']).next()?.split('/');
    segments.find(|segment| *segment == "card")?;
    segments.next().filter(|id| !id.is_empty())
}
