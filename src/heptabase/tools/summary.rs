//! A whiteboard in a few of its own words.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use super::Answer;
use super::boards::find_whiteboard;
use super::search::checked_query;
use crate::error::Result;
use crate::heptabase::Heptabase;
use crate::heptabase::format::board::{Board, Item};
use crate::heptabase::format::{Kind, or_untitled};
use crate::heptabase::index::{CardFilter, CardQuery, ParsedBackup};
use crate::paging::at_least;
use crate::progress::Progress;
use crate::text::{one_line, shorten};

const DEFAULT_LENGTH: usize = 2_000;
const MAX_LENGTH: usize = 50_000;
const SENTENCE_CHARS: usize = 160;
const CARDS_PER_FOCUS: usize = 5;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SummaryRequest {
    whiteboard_id: String,
    /// In characters. Default 2000.
    max_length: Option<i64>,
    /// Topics or section titles to put first.
    #[serde(default)]
    focus_areas: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct BoardSummary {
    summary: String,
}

/// One line: a thing's title, and a sentence from it for which there may be no room.
struct Point {
    title: String,
    sentence: String,
}

/// Text that stays within a length, as JavaScript counts it too.
struct BoundedText {
    text: String,
    room: usize,
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

impl BoundedText {
    fn add(&mut self, line: &str) {
        self.room -= length(line);
        self.text.push_str(line);
    }

    fn add_shortened(&mut self, line: &str, most: usize) {
        let most = most.min(self.room);
        let mut line = shorten(line, most);
        while length(&line) > most {
            line = shorten(&line, line.chars().count() - 1);
        }
        self.add(&line);
    }

    /// Adds as many points as fit in `share`, and the first even if it must be cut.
    fn add_part(
        &mut self,
        heading: &str,
        points: impl Iterator<Item = Result<Point>>,
        share: usize,
    ) -> Result<()> {
        const MIN_CUT: usize = 8;
        let floor = self.room.saturating_sub(share);
        for (index, point) in points.enumerate() {
            let Point { title, sentence } = point?;
            let lead = if index == 0 {
                format!("\n{heading}:\n- ")
            } else {
                "\n- ".to_owned()
            };
            let bare = format!("{lead}{}", one_line(or_untitled(&title)));
            let full = if sentence.is_empty() {
                bare.clone()
            } else {
                format!("{bare}: {sentence}")
            };
            let left = self.room.saturating_sub(floor);
            if length(&full) <= left {
                self.add(&full);
            } else if length(&bare) <= if index == 0 { self.room } else { left } {
                self.add_shortened(
                    if length(&bare) + MIN_CUT < left {
                        &full
                    } else {
                        &bare
                    },
                    left.max(length(&bare)),
                );
            } else {
                if index == 0 && self.room > length(&lead) + MIN_CUT {
                    self.add_shortened(&bare, self.room);
                }
                break;
            }
        }
        Ok(())
    }
}

impl Heptabase {
    /// Summarizes a whiteboard in its own words.
    pub fn summarize_whiteboard(
        &self,
        request: SummaryRequest,
        progress: &dyn Progress,
    ) -> Result<Answer<BoardSummary>> {
        let room = at_least(1, "maxLength", request.max_length)?
            .unwrap_or(DEFAULT_LENGTH)
            .min(MAX_LENGTH);
        let queries = request
            .focus_areas
            .iter()
            .filter_map(|area| checked_query(area).transpose());
        let queries: Vec<_> = queries.collect::<Result<_>>()?;
        self.read_current(progress, |parsed| {
            let whiteboard = find_whiteboard(parsed, &request.whiteboard_id)?;
            let board = parsed.board(&whiteboard.id)?;
            let ranked = by_connections(&board, parsed.edges_within(&whiteboard.id)?);
            let focus = in_focus(parsed, &whiteboard.id, &board, &queries)?;
            let point = |id: &str, query: Option<&CardQuery>| {
                let card = parsed.card_by_id(id)?;
                let text = card.as_ref().map_or("", |card| card.text_after_title());
                let opening = || {
                    shorten(
                        &one_line(text.unicode_sentences().next().unwrap_or("")),
                        SENTENCE_CHARS,
                    )
                };
                let sentence = query
                    .and_then(|query| query.excerpt(text, SENTENCE_CHARS))
                    .unwrap_or_else(opening);
                Ok(Point {
                    title: card.map(|card| card.object.title).unwrap_or_default(),
                    sentence,
                })
            };

            let mut draft = BoundedText {
                text: String::new(),
                room,
            };
            draft.add_shortened(
                &one_line(or_untitled(&whiteboard.title)),
                (room / 3).max(12),
            );
            let counts = format!(
                " (cards: {}, connections: {})",
                ranked.len(),
                board.connections().count()
            );
            if length(&counts) * 6 < room {
                draft.add(&counts);
            }
            let focused = focus.iter().map(|(id, query)| point(id, Some(query)));
            draft.add_part("Focus", focused, draft.room * 3 / 5)?;
            draft.add_part("Sections", sections(&board).map(Ok), draft.room * 2 / 5)?;
            let rest: Vec<_> = ranked
                .iter()
                .filter(|(card, _)| focus.iter().all(|(id, _)| *id != card.id))
                .collect();
            let (connected, alone) = rest.split_at(rest.partition_point(|(_, degree)| *degree > 0));
            for (heading, cards) in [("Most connected", connected), ("Cards", alone)] {
                draft.add_part(
                    heading,
                    cards.iter().map(|(card, _)| point(&card.id, None)),
                    draft.room,
                )?;
            }
            Ok(BoardSummary {
                summary: draft.text,
            })
        })
    }
}

/// The cards with how many connections and links each has on this whiteboard, most first.
fn by_connections(board: &Board, edges: Vec<(String, String)>) -> Vec<(&Item, usize)> {
    let mut degrees: HashMap<String, usize> = HashMap::new();
    for end in edges.into_iter().flat_map(|(from, to)| [from, to]) {
        *degrees.entry(end).or_default() += 1;
    }
    let cards = board
        .objects()
        .filter(|item| Kind::CARDS.contains(&item.kind));
    let mut ranked: Vec<_> = cards
        .map(|card| (card, degrees.get(&card.id).copied().unwrap_or(0)))
        .collect();
    ranked.sort_by_key(|(_, degree)| Reverse(*degree));
    ranked
}

/// The best matches of each focus area in turn. A section that matches brings what it holds.
fn in_focus<'a>(
    parsed: &ParsedBackup,
    whiteboard: &str,
    board: &Board,
    queries: &'a [CardQuery],
) -> Result<Vec<(String, &'a CardQuery)>> {
    let mut focus = Vec::new();
    for query in queries {
        let filter = CardFilter {
            query: Some(query),
            kinds: &Kind::ALL,
            whiteboard: Some(whiteboard),
            ..CardFilter::default()
        };
        let found = parsed.find_cards(&filter, 0..CARDS_PER_FOCUS)?;
        let ids = found.iter().flat_map(|object| {
            let is_inside = |item: &&Item| {
                item.section
                    .is_some_and(|at| board.items[at].id == object.id)
            };
            let inside = board.items.iter().filter(is_inside).take(CARDS_PER_FOCUS);
            std::iter::once(object.id.clone()).chain(inside.map(|item| item.id.clone()))
        });
        focus.extend(ids.enumerate().map(|(rank, id)| (rank, id, query)));
    }
    focus.sort_by_key(|(rank, ..)| *rank);
    let mut seen = HashSet::new();
    focus.retain(|(_, id, _)| seen.insert(id.clone()));
    Ok(focus
        .into_iter()
        .map(|(_, id, query)| (id, query))
        .collect())
}

fn sections(board: &Board) -> impl Iterator<Item = Point> {
    let sections = board
        .items
        .iter()
        .enumerate()
        .filter(|(_, item)| item.kind == Kind::Section);
    sections.map(|(index, section)| {
        let inside = board.items[index + 1..]
            .iter()
            .take_while(|item| item.depth > section.depth);
        let cards = inside
            .filter(|item| Kind::CARDS.contains(&item.kind))
            .count();
        Point {
            title: format!("{} ({cards})", or_untitled(&section.title)),
            sentence: String::new(),
        }
    })
}
