//! The note that a memory is promoted to, and the Markdown of Bear's and Obsidian's own notes.

mod attachments;
mod code;
mod hashtags;
mod index;
mod layout;

use unicode_segmentation::UnicodeSegmentation;

pub use attachments::without_attachments;
pub use code::open_fence;
pub use hashtags::{obsidian_tags, tag_line};
pub use index::is_memory_index;
pub use layout::{compose, split_heading};

use crate::front_matter;
use crate::model::{Fields, Memory, Timestamp, digest};

const MAX_TITLE_CHARS: usize = 50;
const METADATA: &str = "\n---\n**Metadata**\n";
const ID_LABEL: &str = "STM ID: ";
/// These move with every use, which is no reason to write a note again.
const VOLATILE_LINES: [&str; 3] = ["- Last Used: ", "- Use Count: ", "- Promoted: "];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Bear,
    Obsidian,
}

pub struct Note<'a> {
    pub memory: &'a Memory,
    pub title: &'a str,
    /// Links to the notes of related memories, as the app writes a link.
    pub links: &'a [String],
    pub tag_prefix: &'a str,
    pub promoted_at: Timestamp,
}

impl Note<'_> {
    pub fn render(&self, dialect: Dialect) -> String {
        let Memory { fields, .. } = self.memory;
        let mut blocks = vec![heading(self.title)];
        let content = &fields.content;
        let text = front_matter::read(content).map_or(&**content, |front| front.body);
        if !text.trim().is_empty() {
            let rest = after_title(text, self.title).filter(|_| fields.title.is_none());
            blocks.push(body(rest.unwrap_or(text)));
        }
        // Under a heading, the memory's own front matter would read as a rule and another heading.
        let properties = content[..content.len() - text.len()].trim();
        blocks.extend((!properties.is_empty()).then(|| code::fenced(properties)));
        blocks.extend(fields.data.as_deref().map(code::fenced));
        if !fields.when.is_empty() {
            blocks.push("Triggers:".into());
            blocks.push(code::fenced(&fields.when.join("\n")));
        }
        if !self.links.is_empty() {
            blocks.push(format!("Related: {}", self.links.join(", ")));
        }
        let text = blocks.join("\n\n");
        let (front_matter, text) = match dialect {
            Dialect::Bear => (String::new(), text),
            Dialect::Obsidian => (self.front_matter(), escape_comments(&text)),
        };
        format!(
            "{front_matter}{text}\n{METADATA}- Created: {}\n- Last Used: {}\n- Use Count: {}\n\
             - {}\n- Promoted: {}\n\n{}\n",
            self.memory.created_at.date(),
            self.memory.last_used_at.date(),
            self.memory.use_count,
            mark(&self.memory.id),
            self.promoted_at.date(),
            tag_line(self.tags(), dialect),
        )
    }

    fn tags(&self) -> impl Iterator<Item = &str> {
        let prefix = self.tag_prefix.trim_matches(['#', '/']);
        std::iter::once(prefix).chain(self.memory.fields.tags.iter().map(String::as_str))
    }

    /// JSON's strings and lists are YAML too.
    fn front_matter(&self) -> String {
        let line = tag_line(self.tags(), Dialect::Obsidian);
        let tags: Vec<&str> = line
            .split([' ', '#'])
            .filter(|tag| !tag.is_empty())
            .collect();
        format!(
            "---\ntitle: {}\nstm_id: {}\ncreated: {}\nlast_used: {}\nuse_count: {}\ntags: {}\n---\n",
            serde_json::Value::from(self.title),
            self.memory.id,
            self.memory.created_at.date(),
            self.memory.last_used_at.date(),
            self.memory.use_count,
            serde_json::Value::from(tags),
        )
    }
}

/// Returns the memory's title on one line. One that is taken from the text is cut short.
pub fn title(fields: &Fields) -> String {
    let one_line = |text: &str| {
        let words = text.split(|c: char| c.is_whitespace() || c.is_control());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        words.join(" ")
    };
    let line = one_line(&fields.whole_title());
    if line.is_empty() {
        return "Untitled".into();
    }
    if fields.stated_title().is_some() {
        return line;
    }
    let mut chars = 0;
    let fits = |(start, letter): &(usize, &str)| {
        chars += letter.chars().count();
        chars <= MAX_TITLE_CHARS || *start == 0
    };
    let kept = line.grapheme_indices(true).take_while(fits);
    one_line(&kept.map(|(_, letter)| letter).collect::<String>())
}

/// Returns the first line of the note with this title.
pub fn heading(title: &str) -> String {
    hashtags::escape(&format!("# {title}"))
}

/// Returns the words that tie a note to its memory.
pub fn mark(memory_id: &str) -> String {
    format!("{ID_LABEL}{memory_id}")
}

/// Returns the memory that a note was promoted from. Its content may quote another note's ending.
pub fn memory_id(text: &str) -> Option<&str> {
    let (_, rest) = text.rsplit_once(ID_LABEL)?;
    rest.split_whitespace().next()
}

/// Returns a digest that is equal for two notes that say the same, whenever each was written.
pub fn essence(text: &str) -> String {
    let text = front_matter::split(text).1.replace("\r\n", "\n");
    let (body, ending) = text.rsplit_once(METADATA).unwrap_or((&text, ""));
    let is_lasting = |line: &&str| !VOLATILE_LINES.iter().any(|label| line.starts_with(label));
    let lasting: Vec<&str> = ending.trim_end().lines().filter(is_lasting).collect();
    // A note may repeat its title as the first line under the heading, and says no more by that.
    let shortened = split_heading(body)
        .and_then(|(title, rest)| Some(format!("# {title}\n\n{}", after_title(rest, title)?)));
    digest(format!(
        "{}\n{}",
        shortened.as_deref().unwrap_or(body),
        lasting.join("\n")
    ))
}

/// Returns the rest of a text whose first line is `title`, if it reads the same without that line.
fn after_title<'a>(text: &'a str, title: &str) -> Option<&'a str> {
    let (first, rest) = text.trim_start().split_once('\n')?;
    let first = split_heading(first).map_or(first.trim_end(), |(heading, _)| heading);
    let stands_alone = first.starts_with(char::is_alphabetic)
        && !first.contains('|')
        && !rest.starts_with("==")
        && !rest.starts_with("--");
    (first == title && stands_alone && !rest.trim().is_empty())
        .then(|| rest.trim_start_matches(['\r', '\n']))
}

/// Returns what is worth searching in a body: not its title, its attachments or our metadata.
pub fn searchable(body: &str, title: &str) -> String {
    let own_title = split_heading(body).filter(|(heading, _)| {
        *heading == title || heading.replace("\\#", "#").replace("\\%", "%") == title
    });
    let body = own_title.map_or(body, |(_, rest)| rest);
    without_attachments(&without_metadata(body))
        .trim()
        .to_owned()
}

/// Every promoted note has these lines, so a search for "use count" would find them all.
fn without_metadata(text: &str) -> String {
    let parts = text.rsplit_once(METADATA);
    let Some((body, ending)) = parts.filter(|(_, ending)| ending.contains(ID_LABEL)) else {
        return text.to_owned();
    };
    let labels = ["- Created: ", "- STM ID: "].iter().chain(&VOLATILE_LINES);
    let is_ours = |line: &&str| labels.clone().any(|label| line.starts_with(label));
    let owners: Vec<&str> = ending.lines().filter(|line| !is_ours(line)).collect();
    format!("{body}{}", owners.join("\n"))
}

fn body(content: &str) -> String {
    let mut body = hashtags::escape(content.strip_suffix('\n').unwrap_or(content));
    if let Some(fence) = open_fence(&body) {
        body = format!("{body}\n{fence}");
    }
    body
}

/// In Obsidian, `%%` outside code opens a comment, which hides all that follows.
fn escape_comments(text: &str) -> String {
    let code = code::Code::of(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, letter) in text.char_indices() {
        if letter == '%' && text[..at].ends_with('%') && !code.covers(at) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
