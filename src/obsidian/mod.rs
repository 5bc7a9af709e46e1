//! Obsidian: its vault is searched, and receives promoted notes.

mod drawing;
mod exclusions;
mod sink;
mod source;
mod vault;

use std::path::PathBuf;

use sink::ObsidianSink;
use source::ObsidianSource;
use vault::Vault;

use crate::config::Settings;
use crate::error::{Error, Result};
use crate::model::Check;
use crate::notes::sink::Sink;
use crate::notes::stamp::Watcher;

/// One user's vault, if one is set up.
pub struct Obsidian {
    root: Option<PathBuf>,
    /// Where in the vault promoted notes go.
    folder: PathBuf,
    excluded: Vec<String>,
}

impl Obsidian {
    pub fn new(settings: &Settings) -> Self {
        Self {
            root: settings.notes.vault.clone(),
            folder: settings.notes.vault_folder.clone(),
            excluded: settings.notes.vault_excluded.clone(),
        }
    }

    /// Returns the vault's notes for the search, or `None` when no vault is set up.
    pub fn source(&self) -> Option<ObsidianSource> {
        Some(ObsidianSource::new(self.vault()?, self.excluded.clone()))
    }

    /// Returns the place for one batch of promotions.
    pub fn sink(&self) -> Result<impl Sink + use<>> {
        let vault = self.vault().ok_or_else(|| {
            Error::Invalid(
                "no Obsidian vault is set up. Set LARDER_OBSIDIAN_VAULT to its folder".into(),
            )
        })?;
        Ok(ObsidianSink::new(vault, self.folder.clone()))
    }

    /// Checks for `larder doctor` that the vault can be read.
    pub fn checks(&self) -> Vec<Check> {
        const NAME: &str = "obsidian";
        let (Some(root), Some(source)) = (&self.root, self.source()) else {
            return Vec::new();
        };
        vec![match source.list(&mut Watcher::default()) {
            Err(error) => Check::fail(NAME, error),
            Ok((_, warnings)) if !warnings.is_empty() => Check::warn(NAME, warnings.join(". ")),
            Ok((listing, _)) => match listing.unreadable.first() {
                Some((_, cause)) => Check::warn(NAME, cause).with_fix("change its permissions"),
                None => {
                    let (count, root) = (listing.notes.len(), root.display());
                    Check::ok(NAME, format!("{count} notes in {root}"))
                }
            },
        }]
    }

    fn vault(&self) -> Option<Vault> {
        self.root.as_deref().map(Vault::new)
    }
}
