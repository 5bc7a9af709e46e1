use super::Larder;
use crate::error::Result;
use crate::model::Check;
use crate::sources::Source;

#[derive(Default)]
pub(super) struct State {}

/// The sources that are set up. One that cannot be read fails in its methods, not here.
pub(super) fn sources(_larder: &Larder) -> Vec<Box<dyn Source + '_>> {
    Vec::new()
}

/// For `larder doctor`.
pub(super) fn checks(_larder: &Larder) -> Vec<Check> {
    Vec::new()
}

/// A server calls this on a background thread every few seconds, and again at once while it
/// answers that more is left.
pub(super) fn upkeep(_larder: &Larder) -> Result<bool> {
    Ok(false)
}
