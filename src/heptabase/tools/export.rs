//! A whiteboard as one text.

use std::collections::HashSet;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Answer;
use super::boards::{Connection, Contents, Placed, Whiteboard, find_whiteboard};
use super::paging::{Page, PageRequest, ReplySize};
use crate::error::Result;
use crate::heptabase::Heptabase;
use crate::heptabase::format::board::{Board, Item};
use crate::heptabase::format::content::{demote_headings, escape_line, link, without_images};
use crate::heptabase::format::diagram::{Diagram, MERMAID_MAX_EDGES};
use crate::heptabase::format::{Kind, or_untitled};
use crate::heptabase::index::{Object, ParsedBackup};
use crate::progress::Progress;

/// An export is asked for to be read whole, so it gets more room than a list.
const TEXT_SIZE: ReplySize = ReplySize {
    whole: 100_000,
    page: 32_000,
};
/// Mermaid draws no chart of more than 50,000 characters.
const CHART_SIZE: ReplySize = ReplySize {
    whole: 48_000,
    ..TEXT_SIZE
};
const DEFAULT_ITEMS: usize = 1_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    #[default]
    Markdown,
    Json,
    Mermaid,
    Graphviz,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExportBoardRequest {
    /// Its id, or its exact name.
    pub whiteboard_id: String,
    /// Default markdown.
    #[serde(default)]
    pub format: ExportFormat,
    /// Link to images. Otherwise they are only named.
    #[serde(default)]
    pub include_images: bool,
    #[serde(flatten)]
    pub paging: PageRequest,
}

/// The text, under its format's name.
#[derive(Debug, Serialize)]
#[serde(rename_all = "lowercase")]
enum Text {
    Markdown(String),
    Json(String),
    Mermaid(String),
    Graphviz(String),
}

#[derive(Debug, Serialize)]
pub struct Export {
    #[serde(flatten)]
    text: Text,
    /// How many things are on the whiteboard, which is what pages count.
    total: usize,
    #[serde(skip)]
    lines: usize,
}

impl Export {
    pub fn text(&self) -> &str {
        let (Text::Markdown(text) | Text::Json(text) | Text::Mermaid(text) | Text::Graphviz(text)) =
            &self.text;
        text
    }
}

struct Exporter<'a> {
    parsed: &'a ParsedBackup,
    whiteboard: Object,
    board: Board,
    include_images: bool,
}

impl Heptabase {
    /// Writes a whiteboard as a document or a diagram.
    pub fn export_whiteboard(
        &self,
        request: ExportBoardRequest,
        progress: &dyn Progress,
    ) -> Result<Answer<Page<Export>>> {
        let mut answer = self.read_current(progress, |parsed| {
            let whiteboard = find_whiteboard(parsed, &request.whiteboard_id)?;
            let exporter = Exporter {
                board: parsed.board(&whiteboard.id)?,
                parsed,
                whiteboard,
                include_images: request.include_images,
            };
            let total = exporter.board.items.len();
            let (room, usual) = match request.format {
                ExportFormat::Mermaid => (CHART_SIZE, exporter.items_for_one_chart(request.paging)),
                _ => (TEXT_SIZE, DEFAULT_ITEMS),
            };
            request.paging.within(room, usual, |range| {
                let range = range.start.min(total)..range.end.min(total);
                let drawing = Diagram::of(&exporter.board, range.clone());
                let text = match request.format {
                    ExportFormat::Markdown => Text::Markdown(exporter.markdown(range, &drawing)?),
                    ExportFormat::Json => Text::Json(exporter.json(range, &drawing)?),
                    ExportFormat::Mermaid => Text::Mermaid(drawing.mermaid()),
                    ExportFormat::Graphviz => {
                        Text::Graphviz(drawing.graphviz(&exporter.whiteboard.title))
                    }
                };
                Ok((
                    Export {
                        text,
                        total,
                        lines: drawing.lines.len(),
                    },
                    total,
                ))
            })
        })?;
        let lines = answer.body.body.lines;
        if request.format == ExportFormat::Mermaid && lines > MERMAID_MAX_EDGES {
            answer.warnings.push(format!(
                "this chart has {lines} edges, and Mermaid draws {MERMAID_MAX_EDGES} unless its maxEdges is raised. Graphviz has no such limit"
            ));
        }
        Ok(answer)
    }
}

impl Exporter<'_> {
    /// How many items from the page's start have no more lines than Mermaid draws.
    fn items_for_one_chart(&self, paging: PageRequest) -> usize {
        let start = usize::try_from(paging.offset.unwrap_or(0)).unwrap_or(0);
        let mut lines = self.board.lines.iter().filter(|line| line.from >= start);
        let one_too_many = lines.nth(MERMAID_MAX_EDGES);
        one_too_many.map_or(DEFAULT_ITEMS, |line| {
            (line.from - start).clamp(1, DEFAULT_ITEMS)
        })
    }

    /// The items in `range`, without those that an earlier placement has shown.
    fn items(&self, range: Range<usize>) -> impl Iterator<Item = &Item> {
        let mut seen: HashSet<_> = self.board.items[..range.start]
            .iter()
            .map(|item| &item.id)
            .collect();
        self.board.items[range]
            .iter()
            .filter(move |item| seen.insert(&item.id))
    }

    fn content(&self, item: &Item) -> Result<String> {
        let Some(card) = self.parsed.card_by_id(&item.id)? else {
            return Ok(String::new());
        };
        let markdown = if Kind::CARDS.contains(&item.kind) {
            card.headed_markdown()
        } else if card.markdown.is_empty() {
            escape_line(&item.title)
        } else {
            card.markdown
        };
        Ok(if self.include_images {
            markdown
        } else {
            without_images(&markdown)
        })
    }

    fn markdown(&self, range: Range<usize>, drawing: &Diagram) -> Result<String> {
        let title = |title| escape_line(or_untitled(title));
        let mut blocks = vec![format!("# {}", title(&self.whiteboard.title))];
        for item in self.items(range) {
            let level = (item.depth + 2).min(6);
            let hashes = "#".repeat(level);
            blocks.push(match item.kind {
                Kind::Section => format!("{hashes} Section: {}", title(&item.title)),
                Kind::Whiteboard => {
                    format!(
                        "{hashes} Whiteboard: {}",
                        link(or_untitled(&item.title), &item.kind.uri(&item.id))
                    )
                }
                Kind::Text | Kind::MindMapNode | Kind::Element => {
                    // Quoted, so that it does not read as the end of the card before it.
                    let content = self.content(item)?;
                    let quoted = content.lines().map(|line| format!("> {line}"));
                    quoted.collect::<Vec<_>>().join("\n")
                }
                _ => demote_headings(&self.content(item)?, level - 1),
            });
        }
        if !drawing.lines.is_empty() {
            let lines = drawing.lines.iter().map(|line| {
                let [from, to] =
                    [line.from, line.to].map(|end| title(&self.board.items[end].title));
                let label = match line.label.trim() {
                    "" => String::new(),
                    label => format!(": {}", escape_line(label)),
                };
                format!("- {from} {} {to}{label}", line.direction.sign())
            });
            blocks.push(format!(
                "## Connections\n\n{}",
                lines.collect::<Vec<_>>().join("\n")
            ));
        }
        blocks.retain(|block| !block.is_empty());
        Ok(blocks.join("\n\n") + "\n")
    }

    fn json(&self, range: Range<usize>, drawing: &Diagram) -> Result<String> {
        #[derive(Serialize)]
        struct Whole {
            whiteboard: Whiteboard,
            #[serde(flatten)]
            contents: Contents,
        }
        let mut contents = Contents::default();
        for item in self.items(range) {
            let mut placed = Placed::new(&self.board, item);
            if !matches!(item.kind, Kind::Section | Kind::Whiteboard) {
                placed.content = Some(self.content(item)?);
            }
            contents.add(placed);
        }
        let drawn = drawing.lines.iter().filter(|line| !line.is_branch);
        contents.connections = drawn
            .map(|line| Connection::new(&self.board, line))
            .collect();
        let whiteboard = Whiteboard::describe(self.parsed, self.whiteboard.clone())?;
        Ok(serde_json::json!(Whole {
            whiteboard,
            contents
        })
        .to_string())
    }
}
