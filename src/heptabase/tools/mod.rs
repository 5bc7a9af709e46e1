//! Heptabase backups: choosing one, and answering from it.

pub mod backups;
pub mod boards;
pub mod cards;
pub mod compare;
pub mod export;
pub mod graph;
mod library;
pub mod paging;
mod rate;
pub mod resources;
pub mod search;
mod source;
pub mod summary;

use std::sync::Mutex;

pub use library::Answer;

use super::format::Backup;
use crate::app::Larder;
use crate::error::Result;
use crate::model::Check;
use crate::notes::source::Source;
use crate::progress::Unwatched;

#[derive(Default)]
pub struct State {
    session: Mutex<library::Session>,
    rate: rate::Limiter,
}

/// The sources that are set up. One that cannot be read fails in its methods, not here.
pub fn sources(larder: &Larder) -> Vec<Box<dyn Source + '_>> {
    let is_set_up =
        larder.heptabase_settings().is_set_up() || larder.heptabase_session().pin.is_some();
    let source = is_set_up.then(|| Box::new(source::Cards(larder)) as Box<dyn Source>);
    source.into_iter().collect()
}

/// For `larder doctor`.
pub fn checks(larder: &Larder) -> Vec<Check> {
    const NAME: &str = "heptabase";
    const FIX: &str =
        "turn on backups in Heptabase's settings, and set LARDER_HEPTABASE_PATH to their folder";
    let Some(path) = larder.heptabase_settings().path else {
        return Vec::new();
    };
    if Backup::list(&path).is_ok_and(|backups| backups.is_empty()) {
        return vec![Check::warn(NAME, format!("no backups in {}", path.display())).with_fix(FIX)];
    }
    match larder.current_backup(&Unwatched) {
        Err(error) => vec![Check::fail(NAME, error).with_fix(FIX)],
        Ok(current) => {
            let counts = &current.snapshot.summary.counts;
            let found = format!(
                "{}: {} cards, {} whiteboards",
                current.backup.id, counts.cards, counts.whiteboards
            );
            let warnings = current
                .warnings()
                .into_iter()
                .map(|warning| Check::warn(NAME, warning));
            std::iter::once(Check::ok(NAME, found))
                .chain(warnings)
                .collect()
        }
    }
}

/// A server calls this on a background thread every few seconds, and again at once while it
/// answers that more is left.
pub fn upkeep(larder: &Larder) -> Result<bool> {
    // Reads a new backup before it is asked for. What goes wrong is told to whoever asks next.
    let is_in_use = larder.heptabase_session().is_in_use;
    if is_in_use && larder.heptabase_settings().watch {
        let _ = larder.current_backup(&Unwatched);
    }
    Ok(false)
}
