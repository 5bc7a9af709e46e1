use super::Larder;
use crate::error::Result;
use crate::model::Check;
use crate::sources::Source;

use crate::config::Settings;

/// Points a store that names another tool's database at `<name>.larder.db` beside it.
pub(super) fn redirect(_settings: &mut Settings) -> Result<()> {
    Ok(())
}

/// Imports another tool's database on first use.
pub(super) fn take_in(_larder: &Larder) -> Result<()> {
    Ok(())
}

/// For `larder doctor`.
pub(super) fn checks(_larder: &Larder) -> Vec<Check> {
    Vec::new()
}
