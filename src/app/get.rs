//! `memory_get`: one memory or note, whole.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::relate::Link;
use super::{Larder, Located};
use crate::error::Result;
use crate::model::{Fields, Revision, StoreKind, Timestamp};

pub const ID_HELP: &str = "A memory's id, its first 8 or more characters, or scope/key";

#[derive(Debug, Default, Deserialize, JsonSchema, clap::Args)]
pub struct GetRequest {
    /// Id, its first 8 characters, or scope/key
    pub id: String,
    #[serde(default)]
    #[arg(long, aliases = ["data", "include_data"], help = "Also show its payload")]
    pub include_data: bool,
    #[serde(default)]
    #[arg(long, aliases = ["history", "include_history"], help = "Also show its earlier revisions")]
    pub include_history: bool,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum GetReply {
    Memory(Box<MemoryView>),
    Note(Box<NoteView>),
}

#[derive(Debug, Serialize)]
pub struct MemoryView {
    pub id: String,
    pub store: StoreKind,
    #[serde(flatten)]
    pub fields: Fields,
    /// Whether there is a payload, which `include_data` would show.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_data: bool,
    pub revision: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub confirmed_at: Timestamp,
    pub last_used_at: Timestamp,
    pub use_count: u32,
    pub strength: f64,
    pub deleted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
    pub promoted_to: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<String>,
    pub relations: Vec<Link>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<Vec<Revision>>,
}

#[derive(Debug, Serialize)]
pub struct NoteView {
    pub id: String,
    pub source: &'static str,
    pub title: String,
    pub content: String,
    pub tags: Vec<String>,
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Timestamp>,
    #[serde(flatten)]
    pub details: crate::model::Details,
}

impl Larder {
    /// Returns a memory or a note, and counts a use of a memory.
    pub fn get(&self, request: GetRequest) -> Result<GetReply> {
        self.look_up(request, true)
    }

    /// Returns a memory or a note without counting a use, for a person who is browsing.
    pub fn peek(&self, request: GetRequest) -> Result<GetReply> {
        self.look_up(request, false)
    }

    fn look_up(&self, request: GetRequest, counts_use: bool) -> Result<GetReply> {
        let mut located = match self.locate(&request.id) {
            Ok(located) => located,
            Err(error) => {
                return self
                    .note(request.id.trim())?
                    .map(|note| GetReply::Note(Box::new(note)))
                    .ok_or(error);
            }
        };
        if counts_use {
            self.count_read(&located.store, &mut located.memory, Timestamp::now());
        }
        let view = self.view(located, request.include_data, request.include_history)?;
        Ok(GetReply::Memory(Box::new(view)))
    }

    /// Builds the whole view of a memory, with its relations.
    pub fn view(
        &self,
        located: Located,
        with_data: bool,
        with_history: bool,
    ) -> Result<MemoryView> {
        let Located {
            kind,
            store,
            memory,
        } = located;
        let shown = |fields: Fields| Fields {
            title: Some(fields.shown_title()),
            data: fields.data.filter(|_| with_data),
            ..fields
        };
        let history = with_history
            .then(|| store.read(|db| db.history(memory.number)))
            .transpose()?;
        let show_all = |history: Vec<Revision>| {
            history
                .into_iter()
                .map(|old| Revision {
                    fields: shown(old.fields),
                    ..old
                })
                .collect()
        };
        Ok(MemoryView {
            relations: self.links_of(&memory.id)?,
            strength: self.strength(&memory, Timestamp::now()),
            stale: self.stale_files(&memory),
            history: history.map(show_all),
            id: memory.id,
            store: kind,
            has_data: memory.fields.data.is_some(),
            fields: shown(memory.fields),
            revision: memory.revision,
            created_at: memory.created_at,
            updated_at: memory.updated_at,
            last_used_at: memory.last_used_at,
            use_count: memory.use_count,
            deleted: memory.deleted_at.is_some(),
            superseded_by: memory.superseded_by,
            shared: memory.shared,
            private: memory.private,
            confirmed_at: memory.confirmed_at,
            promoted_to: memory.promoted_to,
            files: memory.files.into_keys().collect(),
        })
    }
}
