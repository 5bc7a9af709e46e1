use super::{Flags, Layers};
use crate::error::Result;

#[derive(Debug, Clone)]
pub struct NotesSettings {}

impl NotesSettings {
    pub(super) fn resolve(_layers: &Layers, _home: Option<&std::path::Path>) -> Result<Self> {
        Ok(Self {})
    }
    pub fn has_bear(&self) -> bool {
        false
    }
    pub fn has_obsidian(&self) -> bool {
        false
    }
}
