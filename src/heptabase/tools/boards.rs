//! What is on a whiteboard.

use std::collections::{HashSet, VecDeque};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Answer;
use super::cards::bare_id;
use super::paging::{Page, PageRequest, slice};
use crate::error::{Error, Result};
use crate::heptabase::Heptabase;
use crate::heptabase::format::Kind;
use crate::heptabase::format::board::{Area, Board, Direction, Item, Line};
use crate::heptabase::index::{Object, ParsedBackup};
use crate::model::Timestamp;
use crate::paging::at_least;
use crate::progress::Progress;
use crate::text::shorten;

const DEFAULT_ITEMS: usize = 100;
const DEFAULT_RADIUS: f64 = 100.0;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WhiteboardRequest {
    /// Its id, or its exact name.
    whiteboard_id: String,
    /// List its cards, sections and other elements. On by default.
    include_cards: Option<bool>,
    /// On by default.
    include_connections: Option<bool>,
    /// How many levels of nested whiteboards to include, with what is on them.
    depth: Option<i64>,
    #[serde(flatten)]
    paging: PageRequest,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AreaRequest {
    whiteboard_id: String,
    x: f64,
    y: f64,
    /// How far a card's top left corner may be from the point. Default 100.
    radius: Option<f64>,
    #[serde(flatten)]
    paging: PageRequest,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Whiteboard {
    pub id: String,
    pub name: String,
    pub card_count: u32,
    created_time: Option<Timestamp>,
    last_edited_time: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    space_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_id: Option<String>,
}

impl Whiteboard {
    pub(super) fn describe(parsed: &ParsedBackup, object: Object) -> Result<Self> {
        Ok(Self {
            card_count: parsed.cards_on(&object.id)?,
            id: object.id,
            name: object.title,
            created_time: object.created,
            last_edited_time: object.edited,
            space_id: object.space,
            url: None,
            parent_id: None,
        })
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Placed {
    id: String,
    #[serde(rename = "type", skip_serializing_if = "is_note")]
    kind: Kind,
    title: String,
    #[serde(flatten)]
    area: Area,
    /// The title of the section that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    section: Option<String>,
    /// The nested whiteboard that it is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    whiteboard_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    distance: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
}

fn is_note(kind: &Kind) -> bool {
    *kind == Kind::Note
}

impl Placed {
    pub fn new(board: &Board, item: &Item) -> Self {
        Self {
            id: item.id.clone(),
            kind: item.kind,
            title: item.title.clone(),
            area: item.area,
            section: item
                .section
                .map(|section| board.items[section].title.clone()),
            whiteboard_id: None,
            distance: None,
            content: None,
        }
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Connection {
    id: String,
    from: String,
    to: String,
    from_title: String,
    to_title: String,
    direction: Direction,
    #[serde(skip_serializing_if = "String::is_empty")]
    label: String,
}

impl Connection {
    pub fn new(board: &Board, line: &Line) -> Self {
        let (from, to) = (&board.items[line.from], &board.items[line.to]);
        Self {
            id: line.id.clone(),
            from: from.id.clone(),
            to: to.id.clone(),
            from_title: from.title.clone(),
            to_title: to.title.clone(),
            direction: line.direction,
            label: line.label.clone(),
        }
    }
}

/// Lists that are paged side by side.
#[derive(Debug, Default, Serialize)]
pub(super) struct Contents {
    pub cards: Vec<Placed>,
    pub connections: Vec<Connection>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sections: Vec<Placed>,
    /// Text elements, journals, PDFs and whatever else is no note.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    elements: Vec<Placed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    whiteboards: Vec<Whiteboard>,
}

impl Contents {
    pub fn add(&mut self, placed: Placed) {
        match placed.kind {
            Kind::Note => self.cards.push(placed),
            Kind::Section => self.sections.push(placed),
            _ => self.elements.push(placed),
        }
    }

    fn counts(&self) -> ContentCounts {
        ContentCounts {
            cards: self.cards.len(),
            connections: self.connections.len(),
            sections: self.sections.len(),
            elements: self.elements.len(),
            whiteboards: self.whiteboards.len(),
        }
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
struct ContentCounts {
    cards: usize,
    connections: usize,
    sections: usize,
    elements: usize,
    whiteboards: usize,
}

#[derive(Debug, Serialize)]
pub struct WhiteboardView {
    whiteboard: Whiteboard,
    counts: ContentCounts,
    #[serde(flatten)]
    contents: Contents,
}

#[derive(Debug, Serialize)]
pub struct Nearby {
    cards: Vec<Placed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    elements: Vec<Placed>,
}

impl Heptabase {
    /// Lists what is on a whiteboard.
    pub fn get_whiteboard(
        &self,
        request: WhiteboardRequest,
        progress: &dyn Progress,
    ) -> Result<Answer<Page<WhiteboardView>>> {
        let depth = at_least(0, "depth", request.depth)?;
        self.read_current(progress, |parsed| {
            let root = find_whiteboard(parsed, &request.whiteboard_id)?;
            let mut all = gather(parsed, &root.id, depth)?;
            let counts = all.counts();
            if request.include_cards == Some(false) {
                (all.cards, all.sections, all.elements) = Default::default();
            }
            if request.include_connections == Some(false) {
                all.connections.clear();
            }
            let whiteboard = Whiteboard {
                url: Some(root.url()),
                ..Whiteboard::describe(parsed, root)?
            };
            let ContentCounts {
                cards,
                connections,
                sections,
                elements,
                whiteboards,
            } = all.counts();
            let longest = cards
                .max(connections)
                .max(sections)
                .max(elements)
                .max(whiteboards);
            request.paging.list(DEFAULT_ITEMS, |range| {
                let contents = Contents {
                    cards: slice(&all.cards, &range).to_vec(),
                    connections: slice(&all.connections, &range).to_vec(),
                    sections: slice(&all.sections, &range).to_vec(),
                    elements: slice(&all.elements, &range).to_vec(),
                    whiteboards: slice(&all.whiteboards, &range).to_vec(),
                };
                Ok((
                    WhiteboardView {
                        whiteboard: whiteboard.clone(),
                        counts,
                        contents,
                    },
                    longest,
                ))
            })
        })
    }

    /// Lists the cards around a point, nearest first.
    pub fn get_cards_by_area(
        &self,
        request: AreaRequest,
        progress: &dyn Progress,
    ) -> Result<Answer<Page<Nearby>>> {
        let radius = request.radius.unwrap_or(DEFAULT_RADIUS);
        if radius < 0.0 {
            return Err(Error::Invalid(format!(
                "radius must be 0 or more, and it is {radius}"
            )));
        }
        let distance = |item: &Item| (item.area.x - request.x).hypot(item.area.y - request.y);
        self.read_current(progress, |parsed| {
            let board = parsed.board(&find_whiteboard(parsed, &request.whiteboard_id)?.id)?;
            let mut near: Vec<_> = board
                .items
                .iter()
                .filter(|item| distance(item) <= radius)
                .collect();
            near.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            let mut seen = HashSet::new();
            near.retain(|item| seen.insert(&item.id));
            let placed = near.into_iter().map(|item| Placed {
                distance: Some((distance(item) * 100.0).round() / 100.0),
                ..Placed::new(&board, item)
            });
            let (cards, elements): (Vec<_>, Vec<_>) =
                placed.partition(|placed| is_note(&placed.kind));
            request.paging.list(DEFAULT_ITEMS, |range| {
                let nearby = Nearby {
                    cards: slice(&cards, &range).to_vec(),
                    elements: slice(&elements, &range).to_vec(),
                };
                Ok((nearby, cards.len().max(elements.len())))
            })
        })
    }
}

/// With no depth given, the whiteboards on this one are named but not opened.
fn gather(parsed: &ParsedBackup, root: &str, depth: Option<usize>) -> Result<Contents> {
    let mut all = Contents::default();
    let mut seen = HashSet::from([root.to_owned()]);
    let mut waiting = VecDeque::from([(root.to_owned(), 0)]);
    while let Some((id, level)) = waiting.pop_front() {
        let board = parsed.board(&id)?;
        all.connections.extend(
            board
                .connections()
                .map(|line| Connection::new(&board, line)),
        );
        for item in board.objects() {
            if item.kind != Kind::Whiteboard {
                all.add(Placed {
                    whiteboard_id: (level > 0).then(|| id.clone()),
                    ..Placed::new(&board, item)
                });
            } else if level < depth.unwrap_or(1) && seen.insert(item.id.clone()) {
                all.whiteboards.push(Whiteboard {
                    parent_id: Some(id.clone()),
                    ..Whiteboard::describe(parsed, find_whiteboard(parsed, &item.id)?)?
                });
                waiting.extend(depth.map(|_| (item.id.clone(), level + 1)));
            }
        }
    }
    Ok(all)
}

pub(super) fn find_whiteboard(parsed: &ParsedBackup, typed: &str) -> Result<Object> {
    if let Some(object) = parsed
        .object(bare_id(typed))?
        .filter(|found| found.kind == Kind::Whiteboard)
    {
        return Ok(object);
    }
    let shown = shorten(typed, 200);
    let mut named = parsed.whiteboards_named(typed)?;
    if named.len() > 1 {
        let ids: Vec<_> = named
            .iter()
            .take(10)
            .map(|object| object.id.as_str())
            .collect();
        return Err(Error::Invalid(format!(
            "{} whiteboards are named {shown:?}. Give the id of one: {}",
            named.len(),
            ids.join(", ")
        )));
    }
    named.pop().ok_or_else(|| {
        Error::NotFound(format!(
            "whiteboard {shown:?} was not found in this backup, or is in the trash. \
             searchWhiteboards and `larder heptabase list --whiteboards` give the ids"
        ))
    })
}
