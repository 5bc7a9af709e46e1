//! Paragraphs, lists, tables and the other blocks.

use super::MarkdownWriter;
use super::escape::{code_span, fence, guard_line_start};
use super::node::Node;

/// Keeps a damaged `colspan` from making a row of millions of cells.
const MAX_SPAN: usize = 100;
/// Markdown reads no more than nine digits as a list number.
const MAX_LIST_NUMBER: usize = 99_999_999;

#[derive(Clone, Copy)]
enum Marker {
    Bullet,
    Number(usize),
    Todo,
}

/// Sibling blocks, a blank line apart except within a list.
#[derive(Default)]
struct Flow {
    markdown: String,
    last: Last,
    in_item: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    #[default]
    Other,
    Paragraph,
    Bullet,
    Number(usize),
}

impl Flow {
    fn push(&mut self, block: &str, kind: Last) {
        if block.is_empty() {
            return;
        }
        let tight = match (self.last, kind) {
            (Last::Bullet, Last::Bullet) | (Last::Number(_), Last::Number(_)) => true,
            // Only these, and only with text, may follow a paragraph with no blank line.
            (Last::Paragraph, Last::Bullet | Last::Number(1)) => {
                self.in_item && block.contains(' ')
            }
            _ => false,
        };
        if !self.markdown.is_empty() {
            self.markdown.push_str(if tight { "\n" } else { "\n\n" });
        }
        self.markdown.push_str(block);
        self.last = kind;
    }

    fn next_number(&self) -> usize {
        match self.last {
            Last::Number(number) => number + 1,
            _ => 1,
        }
    }
}

impl MarkdownWriter<'_> {
    pub(super) fn blocks(&mut self, nodes: &[Node]) -> String {
        let mut flow = Flow::default();
        self.flow(nodes, &mut flow);
        flow.markdown
    }

    fn flow(&mut self, nodes: &[Node], flow: &mut Flow) {
        let in_one_line = |a: &Node, b: &Node| a.is_inline() && b.is_inline();
        for run in nodes.chunk_by(in_one_line) {
            if run[0].is_inline() {
                flow.push(&self.paragraph(run), Last::Paragraph);
            } else {
                self.block(&run[0], flow);
            }
        }
    }

    fn block(&mut self, node: &Node, flow: &mut Flow) {
        match node.kind.as_str() {
            "heading" => flow.push(&self.heading(node), Last::Other),
            "blockquote" => {
                let quoted = self.blocks(&node.content);
                flow.push(&indent(&quoted, "> ", "> "), Last::Other);
            }
            // In a list item, `- ---` would be a rule in place of the item.
            "horizontal_rule" if flow.in_item => flow.push("___", Last::Other),
            "horizontal_rule" => flow.push("---", Last::Other),
            "code_block" => flow.push(&self.code_block(node), Last::Other),
            "math_display" => flow.push(&self.math_block(node), Last::Other),
            "table" => flow.push(&self.table(node), Last::Other),
            "bullet_list" | "toggle_list" | "task_list" | "ordered_list" => self.list(node, flow),
            "bullet_list_item" | "toggle_list_item" | "list_item" => {
                self.item(node, Marker::Bullet, flow);
            }
            "todo_list_item" => self.item(node, Marker::Todo, flow),
            "numbered_list_item" => {
                let number = node.number("order").unwrap_or(flow.next_number());
                self.item(node, Marker::Number(number.min(MAX_LIST_NUMBER)), flow);
            }
            "paragraph" if node.text.is_none() => {
                flow.push(&self.paragraph(&node.content), Last::Paragraph);
            }
            _ if node.content.is_empty() || node.is_attachment() => {
                flow.push(&self.paragraph(std::slice::from_ref(node)), Last::Paragraph);
            }
            _ => {
                let own_text = self.unknown_label(node);
                self.end_line();
                flow.push(&guard_line_start(own_text.trim()), Last::Paragraph);
                self.flow(&node.content, flow);
            }
        }
    }

    /// The lines of a run of inline nodes, with no blank line and no indentation.
    fn lines(&mut self, nodes: &[Node]) -> Vec<String> {
        let markdown = self.inline(nodes);
        self.end_line();
        let lines = markdown.lines().map(str::trim);
        lines
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect()
    }

    fn paragraph(&mut self, nodes: &[Node]) -> String {
        let lines = self.lines(nodes);
        if self.in_cell {
            return lines.join("\n");
        }
        let guarded: Vec<_> = lines.iter().map(|line| guard_line_start(line)).collect();
        guarded.join("  \n")
    }

    fn heading(&mut self, node: &Node) -> String {
        let mut text = self.lines(&node.content).join("<br>");
        if text.is_empty() {
            return text;
        }
        if self.in_cell {
            return format!("<strong>{text}</strong>");
        }
        // Hashes at the end would be read as the heading's closing mark.
        let unhashed = text.trim_end_matches('#');
        if unhashed.len() < text.len() && (unhashed.is_empty() || unhashed.ends_with([' ', '\t'])) {
            text.insert(unhashed.len(), '\\');
        }
        let level = node.number("level").unwrap_or(1).clamp(1, 6);
        format!("{} {text}", "#".repeat(level))
    }

    fn source_block(&mut self, node: &Node) -> String {
        let source = node.source().replace("\r\n", "\n");
        self.note_text(&source);
        self.end_line();
        source
    }

    fn code_block(&mut self, node: &Node) -> String {
        let code = self.source_block(node);
        if self.in_cell {
            return code.lines().map(code_span).collect::<Vec<_>>().join("\n");
        }
        // `params` is `[!]language[:mode]`.
        let params = node.first_attr(&["params", "language"]).unwrap_or("");
        let language = params
            .trim_start_matches('!')
            .split([':', '`', '\n'])
            .next();
        let ticks = fence(&code, 3);
        format!("{ticks}{}\n{code}\n{ticks}", language.unwrap_or(""))
    }

    fn math_block(&mut self, node: &Node) -> String {
        let tex = self.source_block(node);
        let lines: Vec<_> = tex.lines().filter(|line| !line.trim().is_empty()).collect();
        if lines.is_empty() {
            return String::new();
        }
        // A line that starts with `+` or is a lone `=` would end the formula's paragraph.
        let fragile = lines
            .iter()
            .any(|line| guard_line_start(line.trim()) != line.trim());
        if self.in_cell || fragile {
            format!("$${}$$", lines.join(" "))
        } else {
            format!("$$\n{}\n$$", lines.join("\n"))
        }
    }

    /// A list of 2023, whose wrapper says what its items are.
    fn list(&mut self, list: &Node, flow: &mut Flow) {
        let first = list.number("order").unwrap_or(1).min(MAX_LIST_NUMBER);
        for (index, item) in list.content.iter().enumerate() {
            let marker = match list.kind.as_str() {
                "ordered_list" => Marker::Number(first + index),
                "task_list" => Marker::Todo,
                _ => Marker::Bullet,
            };
            if item.kind.ends_with("list_item") {
                self.item(item, marker, flow);
            } else {
                self.flow(std::slice::from_ref(item), flow);
            }
        }
    }

    fn item(&mut self, item: &Node, marker: Marker, flow: &mut Flow) {
        let mut inner = Flow {
            in_item: true,
            ..Flow::default()
        };
        self.flow(&item.content, &mut inner);
        let mut body = inner.markdown;
        if let Some(due) = item.attr("dueDate") {
            let end = body.lines().next().map_or(0, |line| line.trim_end().len());
            body.insert_str(end, &format!(" (due {})", super::escape_line(due)));
        }
        let (bullet, width, kind) = match marker {
            Marker::Bullet => ("- ".to_owned(), 2, Last::Bullet),
            Marker::Todo if item.attrs["checked"] == true => ("- [x] ".to_owned(), 2, Last::Bullet),
            Marker::Todo => ("- [ ] ".to_owned(), 2, Last::Bullet),
            Marker::Number(number) => {
                let bullet = format!("{number}. ");
                let width = bullet.len();
                (bullet, width, Last::Number(number))
            }
        };
        flow.push(&indent(&body, &bullet, &" ".repeat(width)), kind);
    }

    /// Markdown has no merged cells: the text goes in the first and the others stay empty.
    fn table(&mut self, table: &Node) -> String {
        let was_in_cell = std::mem::replace(&mut self.in_cell, true);
        let mut rows: Vec<Vec<String>> = Vec::new();
        let mut covered_until: Vec<usize> = Vec::new();
        for (y, row) in table.content.iter().enumerate() {
            let mut cells = Vec::new();
            for cell in &row.content {
                while covered_until.get(cells.len()).is_some_and(|end| *end > y) {
                    cells.push(String::new());
                }
                let span = |name| cell.number(name).unwrap_or(1).clamp(1, MAX_SPAN);
                let columns = cells.len()..cells.len() + span("colspan");
                cells.push(self.cell(cell));
                cells.resize(columns.end, String::new());
                covered_until.resize(covered_until.len().max(columns.end), 0);
                covered_until[columns].fill(y + span("rowspan"));
            }
            rows.push(cells);
        }
        self.in_cell = was_in_cell;
        let width = covered_until.len();
        if width == 0 {
            return String::new();
        }
        rows.insert(1, vec!["---".to_owned(); width]);
        let line = |mut cells: Vec<String>| {
            cells.resize(width, String::new());
            format!("| {} |", cells.join(" | "))
        };
        rows.into_iter().map(line).collect::<Vec<_>>().join("\n")
    }

    fn cell(&mut self, cell: &Node) -> String {
        let markdown = self.blocks(std::slice::from_ref(cell)).replace('|', "\\|");
        let lines: Vec<_> = markdown.lines().filter(|line| !line.is_empty()).collect();
        lines.join("<br>")
    }
}

fn indent(markdown: &str, first: &str, rest: &str) -> String {
    let lines = markdown.split('\n').enumerate().map(|(index, line)| {
        let prefix = if index == 0 { first } else { rest };
        if line.is_empty() {
            prefix.trim_end().to_owned()
        } else {
            format!("{prefix}{line}")
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}
