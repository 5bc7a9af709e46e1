//! Text, marks, links and attachments.

use super::escape::{Around, append, code_span, destination, escape, is_reference, one_line};
use super::node::Node;
use super::{MarkdownWriter, Target, card_in_address, link};

/// The attributes by which a node names another record.
const MENTION_IDS: &[&str] = &[
    "cardId",
    "whiteboardId",
    "pdfCardId",
    "webCardId",
    "sectionId",
    "highlightElementId",
    "objectId",
];
const SAVED_TITLES: &[&str] = &["cardTitle", "whiteboardName", "pdfCardTitle", "title"];
/// Where a node that no document lists is likely to keep its words.
const LABELS: &[&str] = &["text", "title", "label", "name", "caption", "description"];

struct Style {
    marks: &'static [&'static str],
    delimiter: Option<&'static str>,
    tag: &'static str,
}

/// The inline styles, outermost first.
#[rustfmt::skip]
const STYLES: &[Style] = &[
    Style { marks: &["highlight"], delimiter: None, tag: "mark" },
    Style { marks: &["underline"], delimiter: None, tag: "u" },
    Style { marks: &["strong", "bold"], delimiter: Some("**"), tag: "strong" },
    Style { marks: &["em", "italic"], delimiter: Some("*"), tag: "em" },
    Style { marks: &["strike"], delimiter: Some("~~"), tag: "del" },
];

impl Style {
    fn covers(&self, node: &Node) -> bool {
        // The app's highlighter is a background colour.
        let is_highlighted =
            || node.mark(&["color"]).and_then(|mark| mark.attr("type")) == Some("background");
        node.mark(self.marks).is_some() || self.tag == "mark" && is_highlighted()
    }

    /// Markdown ignores a delimiter that has punctuation on its inner side and a letter on its
    /// outer side, which is common in Chinese. An HTML tag works there.
    fn wrap(&self, inner: &str, before: Option<char>, after: Option<char>) -> String {
        let core = inner.trim();
        if core.is_empty() {
            return inner.to_owned();
        }
        let lead = &inner[..inner.len() - inner.trim_start().len()];
        let trail = &inner[inner.trim_end().len()..];
        let holds = |inside: Option<char>, outside: Option<char>| match outside {
            Some('*' | '~') => false,
            Some(c) if !c.is_whitespace() => {
                self.tag != "del" && inside.is_some_and(char::is_alphanumeric)
                    || ".,;:!?".contains(c)
            }
            _ => true,
        };
        let fits = holds(core.chars().next(), lead.chars().last().or(before))
            && holds(core.chars().last(), trail.chars().next().or(after));
        match self.delimiter {
            Some(mark) if fits => format!("{lead}{mark}{core}{mark}{trail}"),
            _ => format!("{lead}<{0}>{core}</{0}>{trail}", self.tag),
        }
    }
}

impl Node {
    pub(super) fn is_attachment(&self) -> bool {
        let kinds = ["image", "video", "audio", "file", "bookmark", "embed"];
        kinds.contains(&self.kind.as_str())
    }

    pub(super) fn is_inline(&self) -> bool {
        let kinds = ["text", "hard_break", "math_inline", "date", "web", "tag"];
        kinds.contains(&self.kind.as_str())
            || self.content.is_empty()
                && !self.is_attachment()
                && self.first_attr(MENTION_IDS).is_some()
    }

    /// Only text can be a link's label: the other inline nodes are links themselves.
    fn link_target(&self) -> Option<(&str, &str)> {
        let mark = self.mark(&["link"]).filter(|_| self.kind == "text")?;
        let address = |name| mark.attr(name).unwrap_or("");
        Some((address("href"), address("data-internal-href")))
    }
}

impl MarkdownWriter<'_> {
    pub(super) fn inline(&mut self, nodes: &[Node]) -> String {
        let pairs = |sign: char, has_own: fn(&Node) -> bool| {
            let texts = nodes.iter().filter_map(|node| node.text.as_deref());
            nodes.iter().any(has_own) || texts.flat_map(|text| text.matches(sign)).count() > 1
        };
        let around = Around {
            tildes: pairs('~', |node| node.mark(&["strike"]).is_some()),
            dollars: pairs('$', |node| node.kind == "math_inline"),
            in_link: false,
        };
        let mut markdown = String::new();
        for run in nodes.chunk_by(|a, b| a.link_target() == b.link_target()) {
            let piece = match run[0].link_target() {
                Some((href, internal)) => self.linked(run, href, internal, around),
                None => self.styled(run, STYLES, around),
            };
            append(&mut markdown, &piece);
        }
        markdown
    }

    fn linked(&mut self, nodes: &[Node], href: &str, internal: &str, around: Around) -> String {
        self.out.has_link = true;
        let in_link = Around {
            in_link: true,
            ..around
        };
        let label = self.styled(nodes, STYLES, in_link).replace('\n', " ");
        if let Some(id) = card_in_address(internal).or(card_in_address(href))
            && let Target::Live { kind, title } = self.note_link(id)
        {
            let address = destination(&kind.uri(id));
            let title = one_line(&title).replace('\\', "\\\\").replace('"', "\\\"");
            return if title.is_empty() || title == label {
                format!("[{label}]({address})")
            } else {
                format!("[{label}]({address} \"{title}\")")
            };
        }
        if href.is_empty() || !is_reference(href) {
            return label;
        }
        format!("[{label}]({})", destination(href))
    }

    fn styled(&mut self, nodes: &[Node], styles: &[Style], around: Around) -> String {
        let outermost = styles
            .iter()
            .position(|style| nodes.iter().any(|n| style.covers(n)));
        let Some([style, inner @ ..]) = outermost.map(|index| &styles[index..]) else {
            return self.unstyled(nodes, around);
        };
        let runs: Vec<_> = nodes
            .chunk_by(|a, b| style.covers(a) == style.covers(b))
            .map(|run| (style.covers(&run[0]), self.styled(run, inner, around)))
            .collect();
        let mut markdown = String::new();
        for (index, (covered, run)) in runs.iter().enumerate() {
            if *covered {
                let after = runs.get(index + 1).and_then(|next| next.1.chars().next());
                let wrapped = style.wrap(run, markdown.chars().last(), after);
                append(&mut markdown, &wrapped);
            } else {
                append(&mut markdown, run);
            }
        }
        markdown
    }

    fn unstyled(&mut self, nodes: &[Node], around: Around) -> String {
        let is_code = |node: &Node| node.mark(&["code"]).is_some();
        let one_text =
            |a: &Node, b: &Node| a.kind == "text" && b.kind == "text" && is_code(a) == is_code(b);
        let mut markdown = String::new();
        for run in nodes.chunk_by(one_text) {
            let piece = if run[0].kind == "text" {
                let text: String = run.iter().map(Node::source).collect();
                self.note_text(&text);
                if is_code(&run[0]) {
                    code_span(&text)
                } else {
                    escape(&text, around)
                }
            } else {
                self.atom(&run[0])
            };
            append(&mut markdown, &piece);
        }
        markdown
    }

    fn atom(&mut self, node: &Node) -> String {
        let own = match node.kind.as_str() {
            "hard_break" => {
                self.end_line();
                "\n".to_owned()
            }
            "math_inline" => return self.math(node),
            "image" => self.image(node),
            "video" | "audio" | "file" | "bookmark" | "web" => self.attachment(node),
            "date" => self.words(node.attr("date").unwrap_or("")),
            "tag" => self.tag(node),
            _ => match node.first_attr(MENTION_IDS) {
                Some(id) => self.reference(node, id),
                None => self.unknown_label(node),
            },
        };
        if node.content.is_empty() {
            return own;
        }
        let gap = if own.is_empty() { "" } else { " " };
        self.out.text.push_str(gap);
        format!("{own}{gap}{}", self.blocks(&node.content))
    }

    fn words(&mut self, text: &str) -> String {
        self.note_text(text);
        escape(text, Around::ANYTHING)
    }

    /// Returns the text that a node of an unknown type holds outside its children.
    pub(super) fn unknown_label(&mut self, node: &Node) -> String {
        let labels = LABELS.iter().filter_map(|name| node.attr(name));
        let texts: Vec<_> = node.text.as_deref().into_iter().chain(labels).collect();
        self.words(&texts.join(" "))
    }

    fn math(&mut self, node: &Node) -> String {
        let tex = one_line(&node.source());
        self.note_text(&tex);
        if tex.is_empty() {
            tex
        } else {
            format!("${tex}$")
        }
    }

    fn reference(&mut self, node: &Node, id: &str) -> String {
        let is_image = node.kind == "image_card" || node.attr("objectType") == Some("image");
        self.out.has_image |= is_image;
        self.mention(id, node.first_attr(SAVED_TITLES))
    }

    fn tag(&mut self, node: &Node) -> String {
        let id = node.attr("tagId").unwrap_or("");
        match self.look_up(id) {
            Target::Live { title, .. } => {
                self.out.tags.push(id.to_owned());
                self.words(&format!("#{title}"))
            }
            _ => self.unknown_label(node),
        }
    }

    /// Where a node's file is, and its name. Bytes held in the node itself have no address.
    fn locate(&mut self, node: &Node) -> (Option<String>, Option<String>) {
        let address = node.first_attr(&["src", "url"]);
        if let Some(address) = address.filter(|address| is_reference(address)) {
            return (Some(address.to_owned()), None);
        }
        let Some(id) = node.attr("fileId") else {
            return (None, None);
        };
        let name = match self.look_up(id) {
            Target::Live { title, .. } => Some(title),
            _ => None,
        };
        (Some(format!("heptabase://file/{id}")), name)
    }

    fn image(&mut self, node: &Node) -> String {
        self.out.has_image = true;
        let (address, file_name) = self.locate(node);
        let mut labels: Vec<_> = ["alt", "title"]
            .iter()
            .filter_map(|a| node.attr(a))
            .collect();
        labels.dedup();
        let label = labels.join(": ");
        self.out.text.push_str(&label);
        let label = if label.is_empty() {
            file_name.unwrap_or(label)
        } else {
            label
        };
        match address {
            Some(address) => format!("!{}", link(&label, &address)),
            None => image_in_words(&label),
        }
    }

    fn attachment(&mut self, node: &Node) -> String {
        let (address, file_name) = self.locate(node);
        self.out.has_link |= node.attr("url").is_some();
        let name = node.first_attr(&["title", "name"]).or(file_name.as_deref());
        let label = name.or(node.attr("url").filter(|url| is_reference(url)));
        self.out.text.push_str(label.unwrap_or(""));
        let label = label.unwrap_or(&node.kind);
        let mut markdown = match address {
            Some(address) => link(label, &address),
            None => escape(label, Around::ANYTHING),
        };
        if let Some(description) = node.attr("description") {
            markdown.push_str(&self.words(&format!(": {description}")));
        }
        markdown
    }
}

/// Returns the words that stand for a picture that is not linked to.
pub(super) fn image_in_words(label: &str) -> String {
    match one_line(label).as_str() {
        "" => "(image)".to_owned(),
        label => format!("(image: {})", escape(label, Around::ANYTHING)),
    }
}
