//! A whiteboard as a reader meets it: sections around their things, top to bottom, left to right.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::Kind;

/// Things whose tops are this close are side by side: nobody lines cards up exactly.
const ROW_TOLERANCE: f64 = 80.0;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    fn size(self) -> f64 {
        self.width * self.height
    }

    fn surrounds(self, other: Self) -> bool {
        self.size() > other.size()
            && self.x <= other.x
            && self.y <= other.y
            && other.x + other.width <= self.x + self.width
            && other.y + other.height <= self.y + self.height
    }
}

/// Where a connection has arrows. One drawn backwards is turned round when it is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Forward,
    Both,
    None,
}

impl Direction {
    pub const ALL: [Self; 3] = [Self::Forward, Self::Both, Self::None];

    pub fn sign(self) -> &'static str {
        match self {
            Self::Forward => "→",
            Self::Both => "↔",
            Self::None => "—",
        }
    }
}

/// One placement of an object.
#[derive(Debug, Clone)]
pub struct Item {
    pub placement: String,
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub area: Area,
    /// The index of the innermost section around it.
    pub section: Option<usize>,
    /// How many sections are around it.
    pub depth: usize,
}

/// A line between two placements, which `End` names.
#[derive(Debug, Clone)]
pub struct Line<End = usize> {
    pub id: String,
    pub from: End,
    pub to: End,
    pub label: String,
    pub direction: Direction,
    /// Joins a mind map's node to its parent, and is no connection that was drawn.
    pub is_branch: bool,
}

#[derive(Debug)]
pub struct Board {
    /// The items in reading order: a section comes right before what it holds.
    pub items: Vec<Item>,
    /// The lines, in the order of the items that they start at.
    pub lines: Vec<Line>,
}

impl Board {
    /// Puts a board in reading order. `members` pairs placements with their stated sections.
    pub fn arrange(
        items: Vec<Item>,
        members: &[(String, String)],
        lines: Vec<Line<String>>,
    ) -> Self {
        let parents = parents(&items, members);
        let mut children: HashMap<Option<usize>, Vec<usize>> = HashMap::new();
        for (index, parent) in parents.iter().enumerate() {
            children.entry(*parent).or_default().push(index);
        }
        let mut backwards = |parent| {
            let siblings = children.remove(&parent).unwrap_or_default();
            in_rows(siblings, &items).into_iter().rev()
        };
        let mut ordered: Vec<Item> = Vec::with_capacity(items.len());
        let mut waiting: Vec<_> = backwards(None).map(|index| (index, None)).collect();
        while let Some((index, section)) = waiting.pop() {
            let place = Some(ordered.len());
            waiting.extend(backwards(Some(index)).map(|child| (child, place)));
            ordered.push(Item {
                section,
                depth: section.map_or(0, |section: usize| ordered[section].depth + 1),
                ..items[index].clone()
            });
        }
        let places = by_placement(&ordered);
        let resolve = |line: Line<String>| {
            Some(Line {
                from: *places.get(line.from.as_str())?,
                to: *places.get(line.to.as_str())?,
                id: line.id,
                label: line.label,
                direction: line.direction,
                is_branch: line.is_branch,
            })
        };
        let mut lines: Vec<_> = lines.into_iter().filter_map(resolve).collect();
        lines.sort_by_key(|line| (line.from, line.to));
        Self {
            items: ordered,
            lines,
        }
    }

    /// Returns each object once, at its first place.
    pub fn objects(&self) -> impl Iterator<Item = &Item> {
        let mut seen = HashSet::new();
        self.items.iter().filter(move |item| seen.insert(&item.id))
    }

    pub fn connections(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| !line.is_branch)
    }

    /// Returns the sections around an item, innermost first.
    pub fn sections_around(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.items[index].section, |section| {
            self.items[*section].section
        })
    }
}

fn by_placement(items: &[Item]) -> HashMap<&str, usize> {
    items
        .iter()
        .map(|item| item.placement.as_str())
        .zip(0..)
        .collect()
}

fn parents(items: &[Item], members: &[(String, String)]) -> Vec<Option<usize>> {
    let places = by_placement(items);
    let mut stated: HashMap<usize, Vec<usize>> = HashMap::new();
    for (member, section) in members {
        if let (Some(member), Some(section)) = (places.get(&**member), places.get(&**section)) {
            stated.entry(*member).or_default().push(*section);
        }
    }
    let with_members: HashSet<usize> = stated.values().flatten().copied().collect();
    let sections: Vec<usize> = (0..items.len())
        .filter(|i| items[*i].kind == Kind::Section)
        .collect();
    let mut parents = vec![None; items.len()];
    for (index, item) in items.iter().enumerate() {
        // Early backups state no members, and later ones are known to state only cards.
        let by_position = || {
            let holds = |section: &usize| {
                (item.kind != Kind::Note || !with_members.contains(section))
                    && items[*section].area.surrounds(item.area)
            };
            sections.iter().copied().filter(holds).collect()
        };
        let makes_no_cycle = |section: &usize| {
            items[*section].kind == Kind::Section
                && std::iter::successors(Some(*section), |s| parents[*s]).all(|s| s != index)
        };
        let candidates = stated.remove(&index).unwrap_or_else(by_position);
        parents[index] = (candidates.into_iter().filter(makes_no_cycle))
            .min_by(|a, b| items[*a].area.size().total_cmp(&items[*b].area.size()));
    }
    parents
}

fn in_rows(mut siblings: Vec<usize>, items: &[Item]) -> Vec<usize> {
    siblings.sort_by(|a, b| items[*a].area.y.total_cmp(&items[*b].area.y));
    let mut rest = siblings.as_mut_slice();
    while let Some(first) = rest.first() {
        let Area { y, height, .. } = items[*first].area;
        let limit = y + (height / 2.0).clamp(0.0, ROW_TOLERANCE);
        let length = rest.partition_point(|index| items[*index].area.y <= limit);
        let (row, below) = rest.split_at_mut(length);
        row.sort_by(|a, b| items[*a].area.x.total_cmp(&items[*b].area.x));
        rest = below;
    }
    siblings
}
