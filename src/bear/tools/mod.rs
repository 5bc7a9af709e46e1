//! Reading and writing Bear, and the set-up of Bear and Obsidian.

mod read;
pub mod write;

use std::path::PathBuf;
use std::sync::Mutex;

pub use super::doctor::{checks, roundtrip};
pub use write::Status;

use super::source::BearSource;
use super::{Database, Opener, Writer};
use crate::app::Larder;
use crate::bear;
use crate::error::{Error, Result};
use crate::notes::source::Source;
use crate::obsidian::Vault;
use crate::obsidian::source::{ObsidianSource, VaultStamp};

#[derive(Default)]
pub struct State {
    last_vault_look: Mutex<Option<VaultStamp>>,
}

/// The sources that are set up. One that cannot be read fails in its methods, not here.
pub fn sources(larder: &Larder) -> Vec<Box<dyn Source + '_>> {
    let notes = &larder.settings.notes;
    let mut sources: Vec<Box<dyn Source>> = Vec::new();
    if notes.has_bear() {
        sources.push(Box::new(BearSource {
            database: notes.bear.database.clone(),
            home: larder.settings.home.clone(),
        }));
    }
    if let Some(root) = &notes.vault {
        sources.push(Box::new(ObsidianSource {
            vault: Vault::new(root),
            last_look: &larder.bear.last_vault_look,
        }));
    }
    sources
}

impl Larder {
    pub fn bear_path(&self) -> Result<PathBuf> {
        let settings = &self.settings.notes.bear;
        if !settings.enabled {
            return Err(Error::Invalid(
                "Bear is off. Set LARDER_BEAR_ENABLED=true to turn it on".into(),
            ));
        }
        bear::locate(settings.database.as_deref(), self.settings.home.as_deref())
    }

    pub fn bear_database(&self) -> Result<Database> {
        Database::open(&self.bear_path()?)
    }

    pub fn bear_opener(&self) -> Opener {
        Opener::new(self.settings.notes.bear.opener.as_deref())
    }

    /// One that only reads needs no opener.
    pub fn bear_writer(&self, will_write: bool) -> Result<Writer> {
        let (path, opener) = (self.bear_path()?, self.bear_opener());
        if will_write {
            opener.check()?;
        }
        Ok(Writer::new(path, opener, self.settings.notes.bear.timeout))
    }
}
