use super::Larder;
use crate::error::Result;
use crate::model::Check;
use crate::sources::Source;

/// A server calls this on a background thread every few seconds, and again at once while it
/// answers that more is left.
pub(super) fn upkeep(_larder: &Larder) -> Result<bool> {
    Ok(false)
}

/// Merged into the entry of this source in `memory_stats`, beside `name` and `notes`.
pub(super) fn stats(
    _larder: &Larder,
    _source: &str,
) -> Result<serde_json::Map<String, serde_json::Value>> {
    Ok(Default::default())
}
