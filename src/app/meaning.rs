use super::Larder;
use crate::error::Result;
use crate::model::Check;
use crate::sources::Source;

#[derive(Default)]
pub(super) struct State {}

/// For `larder doctor`.
pub(super) fn checks(_larder: &Larder) -> Vec<Check> {
    Vec::new()
}

/// A server calls this on a background thread every few seconds, and again at once while it
/// answers that more is left.
pub(super) fn upkeep(_larder: &Larder) -> Result<bool> {
    Ok(false)
}

/// The `model` field of `memory_stats`.
pub(super) fn stats(_larder: &Larder) -> Result<Option<serde_json::Value>> {
    Ok(None)
}
