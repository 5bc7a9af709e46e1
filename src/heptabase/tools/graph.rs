//! The graph of connections and links in text.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Answer;
use super::boards::find_whiteboard;
use super::cards::find_card;
use super::paging::{Page, PageRequest, slice};
use crate::error::Result;
use crate::heptabase::Heptabase;
use crate::heptabase::format::Kind;
use crate::heptabase::format::board::Direction;
use crate::heptabase::index::{CardFilter, Edge, EdgeKind, ParsedBackup};
use crate::paging::at_least;
use crate::progress::Progress;
use crate::text::non_blank;

const DEFAULT_DEPTH: usize = 2;
const DEFAULT_NODES: usize = 100;
const MAX_HUBS: usize = 5;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AnalyzeRequest {
    /// Without it, everything that has an edge.
    start_card_id: Option<String>,
    /// Steps from the start, along edges in either direction. Default 2.
    max_depth: Option<i64>,
    /// connection (drawn) or link (in the text). Default both.
    #[serde(default)]
    relationship_types: Vec<EdgeKind>,
    /// Stay on this whiteboard.
    whiteboard_id: Option<String>,
    #[serde(flatten)]
    paging: PageRequest,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CardGraph {
    nodes: Vec<NodeView>,
    /// Each edge is on the page of the later of its two nodes.
    edges: Vec<EdgeView>,
    hubs: Vec<NodeView>,
    node_count: usize,
    edge_count: usize,
}

#[derive(Debug, Serialize)]
struct NodeView {
    id: String,
    #[serde(rename = "type")]
    kind: Kind,
    title: String,
    /// How many other nodes of this graph it touches.
    degree: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    depth: Option<usize>,
}

#[derive(Debug, Serialize)]
struct EdgeView {
    from: String,
    to: String,
    #[serde(rename = "type")]
    kind: EdgeKind,
    /// The direction is left out for a link, which has only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    direction: Option<Direction>,
    #[serde(skip_serializing_if = "String::is_empty")]
    label: String,
}

/// A node by its number in the parsed backup.
#[derive(Clone, Copy)]
struct Reached {
    number: i64,
    depth: Option<usize>,
    degree: usize,
}

impl Heptabase {
    /// Follows connections and links, and names the hubs.
    pub fn analyze_graph(
        &self,
        request: AnalyzeRequest,
        progress: &dyn Progress,
    ) -> Result<Answer<Page<CardGraph>>> {
        let max_depth = at_least(0, "maxDepth", request.max_depth)?.unwrap_or(DEFAULT_DEPTH);
        self.read_current(progress, |parsed| {
            let start = non_blank(&request.start_card_id)
                .map(|id| find_card(parsed, id))
                .transpose()?;
            let edges = wanted_edges(parsed, &request)?;
            let nodes = reach(&edges, start.map(|start| start.number), max_depth);
            let places: HashMap<i64, usize> =
                nodes.iter().map(|node| node.number).zip(0..).collect();
            let with_later_end =
                |edge: Edge| Some((*places.get(&edge.from)?.max(places.get(&edge.to)?), edge));
            let edges: Vec<_> = edges.into_iter().filter_map(with_later_end).collect();
            let mut hubs: Vec<_> = nodes
                .iter()
                .filter(|node| node.degree > 0)
                .copied()
                .collect();
            hubs.sort_by_key(|node| Reverse(node.degree));
            // A leaf is no hub, unless there are only leaves.
            let least = hubs.first().map_or(0, |top| top.degree.min(2));
            hubs.truncate(
                hubs.partition_point(|node| node.degree >= least)
                    .min(MAX_HUBS),
            );

            request.paging.list(DEFAULT_NODES, |range| {
                let on_page = edges.iter().filter(|(place, _)| range.contains(place));
                let graph = CardGraph {
                    nodes: describe(parsed, slice(&nodes, &range))?,
                    edges: on_page
                        .map(|(_, edge)| view(parsed, edge))
                        .collect::<Result<_>>()?,
                    hubs: describe(parsed, &hubs)?,
                    node_count: nodes.len(),
                    edge_count: edges.len(),
                };
                Ok((graph, nodes.len()))
            })
        })
    }
}

fn wanted_edges(parsed: &ParsedBackup, request: &AnalyzeRequest) -> Result<Vec<Edge>> {
    let types = &request.relationship_types;
    let mut edges = parsed.edges(None)?;
    edges.retain(|edge| types.is_empty() || types.contains(&edge.kind));
    if let Some(typed) = non_blank(&request.whiteboard_id) {
        let whiteboard = find_whiteboard(parsed, typed)?;
        let filter = CardFilter {
            kinds: &Kind::ALL,
            whiteboard: Some(&whiteboard.id),
            ..CardFilter::default()
        };
        let placed = parsed.find_cards(&filter, 0..i32::MAX as usize)?;
        let placed: BTreeSet<_> = placed.iter().map(|object| object.number).collect();
        edges.retain(|edge| placed.contains(&edge.from) && placed.contains(&edge.to));
    }
    Ok(edges)
}

/// Returns the nodes in reach: nearest to the start first, and among equals the best connected.
fn reach(edges: &[Edge], start: Option<i64>, max_depth: usize) -> Vec<Reached> {
    let mut neighbours: HashMap<i64, BTreeSet<i64>> = HashMap::new();
    for edge in edges {
        neighbours.entry(edge.from).or_default().insert(edge.to);
        neighbours.entry(edge.to).or_default().insert(edge.from);
    }
    let around = |number: i64| {
        neighbours
            .get(&number)
            .into_iter()
            .flatten()
            .copied()
            .filter(move |other| *other != number)
    };
    let mut depths: HashMap<i64, Option<usize>> = match start {
        Some(start) => HashMap::from([(start, Some(0))]),
        None => neighbours.keys().map(|number| (*number, None)).collect(),
    };
    let mut frontier = Vec::from_iter(start);
    for depth in 1..=max_depth {
        let next = frontier
            .into_iter()
            .flat_map(around)
            .filter(|next| !depths.contains_key(next));
        frontier = Vec::from_iter(next.collect::<BTreeSet<_>>());
        if frontier.is_empty() {
            break;
        }
        depths.extend(frontier.iter().map(|number| (*number, Some(depth))));
    }
    let reached = |(&number, &depth)| Reached {
        number,
        depth,
        degree: around(number)
            .filter(|other| depths.contains_key(other))
            .count(),
    };
    let mut nodes: Vec<_> = depths.iter().map(reached).collect();
    nodes.sort_by_key(|node| (node.depth, Reverse(node.degree), node.number));
    nodes
}

fn describe(parsed: &ParsedBackup, nodes: &[Reached]) -> Result<Vec<NodeView>> {
    let node = |reached: &Reached| {
        let object = parsed.numbered(reached.number)?;
        Ok(NodeView {
            id: object.id,
            kind: object.kind,
            title: object.title,
            degree: reached.degree,
            depth: reached.depth,
        })
    };
    nodes.iter().map(node).collect()
}

fn view(parsed: &ParsedBackup, edge: &Edge) -> Result<EdgeView> {
    Ok(EdgeView {
        from: parsed.numbered(edge.from)?.id,
        to: parsed.numbered(edge.to)?.id,
        kind: edge.kind,
        direction: (edge.kind == EdgeKind::Connection).then_some(edge.direction),
        label: edge.label.clone(),
    })
}
