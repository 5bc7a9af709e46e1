use crate::config::Settings;
use crate::model::Check;

/// Which clients are wired, for `larder doctor`.
pub fn checks(_settings: &Settings) -> Vec<Check> {
    Vec::new()
}
