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

/// For `larder doctor --bear-roundtrip`.
pub(super) fn roundtrip(_larder: &Larder) -> Vec<Check> {
    Vec::new()
}
