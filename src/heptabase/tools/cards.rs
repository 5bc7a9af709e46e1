//! One card, whole.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Answer;
use super::paging::{Page, PageRequest, slice};
use crate::error::{Error, Result};
use crate::heptabase::Heptabase;
use crate::heptabase::format::Kind;
use crate::heptabase::format::board::{Area, Direction};
use crate::heptabase::format::content::to_html;
use crate::heptabase::index::{Edge, EdgeKind, Object, ParsedBackup};
use crate::model::Timestamp;
use crate::progress::Progress;
use crate::text::shorten;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CardFormat {
    #[default]
    Json,
    Markdown,
    Html,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CardRequest {
    /// A card's id, or a journal's date.
    card_id: String,
    /// json (the default) is the Markdown with dates and places.
    #[serde(default)]
    format: CardFormat,
    /// List what it is connected or linked to. Only this list is paged.
    #[serde(default)]
    include_related: bool,
    #[serde(flatten)]
    paging: PageRequest,
}

#[derive(Debug, Serialize)]
pub struct WholeCard {
    id: String,
    #[serde(rename = "type")]
    kind: Kind,
    title: String,
    content: String,
    url: String,
    tags: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    properties: BTreeMap<String, String>,
    #[serde(flatten)]
    details: Option<Details>,
    #[serde(flatten)]
    related: Option<Page<RelatedList>>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    created_time: Option<Timestamp>,
    last_edited_time: Option<Timestamp>,
    instances: Vec<Instance>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Instance {
    whiteboard_id: String,
    whiteboard_name: String,
    #[serde(flatten)]
    area: Area,
}

#[derive(Debug, Serialize)]
struct RelatedList {
    related: Vec<RelatedCard>,
}

#[derive(Debug, Serialize)]
struct RelatedCard {
    id: String,
    #[serde(rename = "type")]
    kind: Kind,
    title: String,
    relationship: EdgeKind,
    /// The direction as seen from the card that was asked for.
    direction: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    label: String,
}

impl Heptabase {
    /// Reads one card or journal.
    pub fn get_card(
        &self,
        request: CardRequest,
        progress: &dyn Progress,
    ) -> Result<Answer<WholeCard>> {
        self.read_current(progress, |parsed| {
            let card = parsed.card(find_card(parsed, &request.card_id)?)?;
            let markdown = card.titled_markdown();
            let object = card.object;
            Ok(WholeCard {
                content: if request.format == CardFormat::Html {
                    to_html(&markdown)
                } else {
                    markdown
                },
                details: (request.format == CardFormat::Json)
                    .then(|| details(parsed, &object))
                    .transpose()?,
                related: request
                    .include_related
                    .then(|| related(parsed, &object, request.paging))
                    .transpose()?,
                url: object.url(),
                id: object.id,
                kind: object.kind,
                title: object.title,
                tags: card.tags,
                properties: card.properties,
            })
        })
    }
}

/// Returns the id in any of the forms in which results and links give one.
pub(super) fn bare_id(typed: &str) -> &str {
    let prefixes = ["heptabase://card/", "heptabase://whiteboard/", "heptabase:"];
    let typed = typed.trim();
    prefixes
        .iter()
        .find_map(|prefix| typed.strip_prefix(prefix))
        .unwrap_or(typed)
}

pub(super) fn find_card(parsed: &ParsedBackup, typed: &str) -> Result<Object> {
    let shown = shorten(typed, 200);
    match parsed.object(bare_id(typed))? {
        Some(object) if object.kind != Kind::Whiteboard => Ok(object),
        Some(_) => Err(Error::Invalid(format!(
            "{shown:?} is a whiteboard. Use getWhiteboard"
        ))),
        None => Err(Error::NotFound(format!(
            "card {shown:?} was not found in this backup, or is in the trash. searchCards gives the ids"
        ))),
    }
}

fn details(parsed: &ParsedBackup, object: &Object) -> Result<Details> {
    let instance = |(whiteboard, area): (Object, Area)| Instance {
        whiteboard_id: whiteboard.id,
        whiteboard_name: whiteboard.title,
        area,
    };
    Ok(Details {
        created_time: object.created,
        last_edited_time: object.edited,
        instances: parsed
            .places(&object.id)?
            .into_iter()
            .map(instance)
            .collect(),
    })
}

fn related(
    parsed: &ParsedBackup,
    object: &Object,
    paging: PageRequest,
) -> Result<Page<RelatedList>> {
    let edges = parsed.edges(Some(object.number))?;
    let describe = |edge: &Edge| {
        let starts_here = edge.from == object.number;
        let other = parsed.numbered(if starts_here { edge.to } else { edge.from })?;
        Ok(RelatedCard {
            id: other.id,
            kind: other.kind,
            title: other.title,
            relationship: edge.kind,
            direction: match edge.direction {
                Direction::Forward if starts_here => "outgoing",
                Direction::Forward => "incoming",
                Direction::Both => "both",
                Direction::None => "none",
            },
            label: edge.label.clone(),
        })
    };
    paging.list(50, |range| {
        let related = slice(&edges, &range)
            .iter()
            .map(describe)
            .collect::<Result<_>>()?;
        Ok((RelatedList { related }, edges.len()))
    })
}
