//! The sources of notes that can be searched beside the memories.

use std::fmt;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Settings, Toolset};
use crate::error::Error;

/// Every `match` on this names each kind, so that the compiler lists what a new one must decide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, ValueEnum)]
pub enum SourceKind {
    Bear,
    #[value(alias = "ltm")]
    Obsidian,
    Heptabase,
}

impl SourceKind {
    /// Returns every kind, in the order in which they are listed to users.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// Returns the kind that a user named, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name.trim(), true).ok()
    }

    /// Returns its name in requests and results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bear => "bear",
            Self::Obsidian => "obsidian",
            Self::Heptabase => "heptabase",
        }
    }

    /// Returns the id that `memory_get` takes for one of its documents.
    pub fn id(self, document_id: &str) -> String {
        format!("{}:{document_id}", self.name())
    }

    /// Splits an id such as `bear:…` into its source and the document's id there.
    pub fn split_id(id: &str) -> Option<(Self, &str)> {
        Self::all().find_map(|kind| Some((kind, id.strip_prefix(&kind.id(""))?)))
    }

    /// Returns the error for a request to this source while it is off.
    pub fn not_set_up(self) -> Error {
        let setting = match self {
            Self::Bear => "LARDER_BEAR_ENABLED=on",
            Self::Obsidian => "LARDER_OBSIDIAN_VAULT",
            Self::Heptabase => "LARDER_HEPTABASE_PATH",
        };
        Error::Invalid(format!("{self} is not set up. Set {setting}"))
    }

    /// Tells whether indexing can take so long that a memory tool must not wait for it.
    pub fn is_slow_to_index(self) -> bool {
        match self {
            Self::Bear | Self::Obsidian => false,
            Self::Heptabase => true,
        }
    }

    /// Tells whether the settings turn it on.
    pub fn is_on(self, settings: &Settings) -> bool {
        match self {
            Self::Bear => settings.notes.has_bear(),
            Self::Obsidian => settings.notes.has_obsidian(),
            Self::Heptabase => settings.heptabase.is_set_up(),
        }
    }

    /// Turns it off for an HTTP server, unless one of the server's named toolsets serves it.
    pub(super) fn keep_private(self, settings: &mut Settings, named: &[Toolset]) {
        let is_served = |own: Toolset| named.contains(&Toolset::Notes) || named.contains(&own);
        match self {
            Self::Bear => settings.notes.bear.enabled &= is_served(Toolset::Bear),
            Self::Obsidian => drop(settings.notes.vault.take_if(|_| !is_served(Toolset::Notes))),
            Self::Heptabase => {
                let path = &mut settings.heptabase.path;
                path.take_if(|_| !is_served(Toolset::Heptabase));
            }
        }
    }
}

impl fmt::Display for SourceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

// The weights that a search may give. A doc comment here would become part of the tool's schema.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct SourceWeights {
    /// Weight of Obsidian notes
    ltm_weight: Option<f64>,
    bear_weight: Option<f64>,
    heptabase_weight: Option<f64>,
}

impl SourceWeights {
    /// Returns the weight that was given to a source.
    pub fn of(&self, kind: SourceKind) -> Option<f64> {
        match kind {
            SourceKind::Bear => self.bear_weight,
            SourceKind::Obsidian => self.ltm_weight,
            SourceKind::Heptabase => self.heptabase_weight,
        }
    }
}
