//! A whiteboard as Mermaid or Graphviz. Titles appear only inside quoted labels.

use std::collections::BTreeSet;
use std::ops::Range;

use super::board::{Board, Direction, Item, Line};
use super::{Kind, or_untitled};

/// Mermaid refuses a chart with more edges, unless its host raises `maxEdges`.
pub const MERMAID_MAX_EDGES: usize = 500;
const MAX_LABEL_CHARS: usize = 300;

/// A range of a board's items, the lines that start there, and whatever those need to be drawn.
pub struct Diagram<'a> {
    board: &'a Board,
    shown: BTreeSet<usize>,
    pub lines: Vec<&'a Line>,
}

enum Step<'a> {
    Open(usize, &'a Item),
    Node(usize, &'a Item),
    Close,
}

impl<'a> Diagram<'a> {
    pub fn of(board: &'a Board, range: Range<usize>) -> Self {
        let lines: Vec<_> = board
            .lines
            .iter()
            .filter(|line| range.contains(&line.from))
            .collect();
        let mut shown = BTreeSet::new();
        for index in range.chain(lines.iter().map(|line| line.to)) {
            shown.insert(index);
            shown.extend(board.sections_around(index));
        }
        Self {
            board,
            shown,
            lines,
        }
    }

    pub fn mermaid(&self) -> String {
        let mut lines = vec!["flowchart LR".to_owned()];
        lines.extend(self.outline(|step| match step {
            Step::Open(index, item) => format!("subgraph n{index}[{}]", mermaid_label(&item.title)),
            Step::Node(index, item) => {
                let (open, close) = match item.kind {
                    Kind::Whiteboard => ("[[", "]]"),
                    Kind::Text | Kind::MindMapNode => ("(", ")"),
                    _ => ("[", "]"),
                };
                format!("n{index}{open}{}{close}", mermaid_label(&item.title))
            }
            Step::Close => "end".to_owned(),
        }));
        for line in &self.lines {
            let arrow = match line.direction {
                Direction::Forward => "-->",
                Direction::Both => "<-->",
                Direction::None => "---",
            };
            let label = match line.label.trim() {
                "" => String::new(),
                label => format!("|{}|", mermaid_label(label)),
            };
            lines.push(format!("  n{} {arrow}{label} n{}", line.from, line.to));
        }
        lines.join("\n") + "\n"
    }

    pub fn graphviz(&self, name: &str) -> String {
        let mut lines = vec![
            "digraph whiteboard {".to_owned(),
            format!("  label={}; labelloc=t; rankdir=LR;", dot_label(name)),
            "  node [shape=box];".to_owned(),
        ];
        lines.extend(self.outline(|step| match step {
            // An edge cannot end at a cluster and an empty one is not drawn, so each has a node.
            Step::Open(index, item) => format!(
                "subgraph cluster_{index} {{ label={}; n{index} [shape=point];",
                dot_label(&item.title)
            ),
            Step::Node(index, item) => {
                let shape = match item.kind {
                    Kind::Whiteboard => ", shape=folder",
                    Kind::Text | Kind::MindMapNode => ", shape=plaintext",
                    _ => "",
                };
                format!("n{index} [label={}{shape}];", dot_label(&item.title))
            }
            Step::Close => "}".to_owned(),
        }));
        for line in &self.lines {
            let mut attributes = match line.direction {
                Direction::Forward => Vec::new(),
                Direction::Both => vec!["dir=both".to_owned()],
                Direction::None => vec!["dir=none".to_owned()],
            };
            if !line.label.trim().is_empty() {
                attributes.push(format!("label={}", dot_label(&line.label)));
            }
            let attributes = if attributes.is_empty() {
                String::new()
            } else {
                format!(" [{}]", attributes.join(", "))
            };
            lines.push(format!("  n{} -> n{}{attributes};", line.from, line.to));
        }
        lines.join("\n") + "\n}\n"
    }

    fn outline(&self, write: impl Fn(Step) -> String) -> Vec<String> {
        let mut lines = Vec::new();
        let mut add = |depth: usize, step| lines.push("  ".repeat(depth + 1) + &write(step));
        let mut open = 0;
        for &index in &self.shown {
            let item = &self.board.items[index];
            (item.depth..open)
                .rev()
                .for_each(|depth| add(depth, Step::Close));
            open = item.depth;
            if item.kind == Kind::Section {
                add(open, Step::Open(index, item));
                open += 1;
            } else {
                add(open, Step::Node(index, item));
            }
        }
        (0..open).rev().for_each(|depth| add(depth, Step::Close));
        lines
    }
}

fn label_text(title: &str) -> String {
    let is_blank = |c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}';
    let words: Vec<_> = title
        .split(is_blank)
        .filter(|word| !word.is_empty())
        .collect();
    let line = words.join(" ");
    match line.char_indices().nth(MAX_LABEL_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => or_untitled(&line).to_owned(),
    }
}

/// Quotes a title. Even in quotes Mermaid reads HTML, Markdown, TeX, directives and icons.
fn mermaid_label(title: &str) -> String {
    let text = label_text(title);
    let mut label = String::from('"');
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let special = match c {
            '#' | '<' | '>' | '`' | '\\' | '|' | '*' | '\u{fb02}' | '¶' => true,
            '%' | '$' => after.starts_with(c) || before.ends_with(c),
            '&' => after.contains(';'),
            ':' => !after.starts_with(' '),
            ' ' => before.ends_with("direction"),
            _ => false,
        };
        match c {
            '"' => label.push_str("#quot;"),
            _ if special => label.push_str(&format!("#{};", u32::from(c))),
            _ => label.push(c),
        }
    }
    label + "\""
}

fn dot_label(title: &str) -> String {
    let mut text = label_text(title);
    if text.contains(';') {
        text = text.replace('&', "&amp;");
    }
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
