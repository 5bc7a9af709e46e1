//! Heptabase backups: choosing one, and answering from it.

pub mod backups;
pub mod boards;
pub mod cards;
pub mod compare;
pub mod export;
pub mod graph;
pub mod paging;
mod rate;
pub mod resources;
pub mod search;
mod selection;
mod source;
pub mod summary;

use std::path::PathBuf;
use std::sync::Mutex;

pub use selection::Answer;

use super::format::Backup;
use crate::config::Settings;
use crate::config::heptabase::HeptabaseSettings;
use crate::error::Result;
use crate::model::Check;
use crate::progress::Unwatched;

/// The Heptabase tools, and which backup they read. It is shared between threads.
pub struct Heptabase {
    /// The settings at the start, which `configureBackupPath` overrides.
    initial_settings: HeptabaseSettings,
    home: Option<PathBuf>,
    config_file: PathBuf,
    cache_dir: PathBuf,
    read_only: bool,
    selection: Mutex<selection::Selection>,
    rate: rate::Limiter,
}

impl Heptabase {
    /// Takes what it needs from the settings. Nothing is read until a tool is called.
    pub fn new(settings: &Settings) -> Self {
        Self {
            initial_settings: settings.heptabase.clone(),
            home: settings.home.clone(),
            config_file: settings.config_file.clone(),
            cache_dir: settings.cache_dir.clone(),
            read_only: settings.read_only,
            selection: Mutex::default(),
            rate: rate::Limiter::default(),
        }
    }

    /// Tells whether a folder is set or a backup was loaded.
    pub fn is_set_up(&self) -> bool {
        self.settings().is_set_up() || self.selection().pin.is_some()
    }

    /// Checks the backup folder for `larder doctor`.
    pub fn checks(&self) -> Vec<Check> {
        const NAME: &str = "heptabase";
        const FIX: &str = "turn on backups in Heptabase's settings, and set LARDER_HEPTABASE_PATH to their folder";
        let Some(path) = self.settings().path else {
            return Vec::new();
        };
        if Backup::list(&path).is_ok_and(|backups| backups.is_empty()) {
            return vec![
                Check::warn(NAME, format!("no backups in {}", path.display())).with_fix(FIX),
            ];
        }
        match self.current_backup(&Unwatched) {
            Err(error) => vec![Check::fail(NAME, error).with_fix(FIX)],
            Ok(current) => {
                let counts = &current.parsed.summary.counts;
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

    /// Parses a new backup before it is asked for, and returns that no work is left. A failure
    /// is told to whoever asks next.
    pub fn upkeep(&self) -> Result<bool> {
        let is_in_use = self.selection().is_in_use;
        if is_in_use && self.settings().watch {
            let _ = self.current_backup(&Unwatched);
        }
        Ok(false)
    }
}
