use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a thing with an id is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    #[serde(rename = "card")]
    Note,
    Journal,
    Pdf,
    Media,
    Web,
    Highlight,
    Whiteboard,
    Section,
    Text,
    MindMapNode,
    /// Anything else on a whiteboard: a picture, or a kind that is newer than this reader.
    Element,
}

impl Kind {
    /// Every kind, in the order of the numbers that caches hold. The cards come first.
    pub const ALL: [Self; 11] = [
        Self::Note,
        Self::Journal,
        Self::Pdf,
        Self::Media,
        Self::Web,
        Self::Highlight,
        Self::Whiteboard,
        Self::Section,
        Self::Text,
        Self::MindMapNode,
        Self::Element,
    ];
    /// The kinds that live in the card library rather than on one whiteboard.
    pub const CARDS: &[Self] = Self::ALL.split_at(Self::Whiteboard as usize).0;

    pub fn uri(self, id: &str) -> String {
        match self {
            Self::Whiteboard => format!("heptabase://whiteboard/{id}"),
            _ => format!("heptabase://card/{id}"),
        }
    }

    /// Returns the address that opens an object in Heptabase. It needs the space, which early
    /// backups lack.
    pub fn url(self, id: &str, space: Option<&str>) -> String {
        let page = if self == Self::Whiteboard {
            "whiteboard"
        } else {
            "card"
        };
        match space {
            Some(space) => format!("https://app.heptabase.com/{space}/{page}/{id}"),
            None => self.uri(id),
        }
    }
}

pub fn or_untitled(title: &str) -> &str {
    if title.trim().is_empty() {
        "Untitled"
    } else {
        title
    }
}
