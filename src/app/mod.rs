//! The use cases, as methods of [`Larder`]. Defaults, limits and checks live here.

pub mod backups;
pub mod context;
pub mod delete;
mod doctor;
pub mod export;
pub mod get;
pub mod list;
pub mod locate;
pub mod meaning;
pub mod notes;
pub mod paging;
pub mod project_files;
pub mod redact;
pub mod relate;
pub mod review;
pub mod search;
pub mod selftest;
pub mod similar;
pub mod stats;
pub mod stores;
pub mod summary;
pub mod touch;
mod upkeep;
pub mod write;

pub use locate::Located;
pub use paging::Paging;

use crate::config::Settings;
use crate::error::{Error, Result};

/// Shared between threads: every method takes `&self`.
pub struct Larder {
    pub settings: Settings,
    pub stores: stores::Stores,
    note_caches: notes::Caches,
    file_hashes: project_files::Hashes,
    pub bear: crate::bear::tools::State,
    pub heptabase: crate::heptabase::tools::State,
    meaning: meaning::State,
}

impl Larder {
    pub fn open(settings: Settings) -> Result<Self> {
        let larder = Self::open_as_is(settings)?;
        crate::import::first_use::take_in(&larder)?;
        Ok(larder)
    }

    /// Without taking in another tool's database, for work that must write nothing.
    pub fn open_as_is(mut settings: Settings) -> Result<Self> {
        crate::import::first_use::redirect(&mut settings)?;
        Ok(Self {
            stores: stores::Stores::new(&settings),
            settings,
            note_caches: Default::default(),
            file_hashes: Default::default(),
            bear: Default::default(),
            heptabase: Default::default(),
            meaning: Default::default(),
        })
    }

    pub fn refuse_if_read_only(&self) -> Result<()> {
        if self.settings.read_only {
            Err(Error::Invalid(
                "Larder is read-only. Start it without --read-only to change anything".into(),
            ))
        } else {
            Ok(())
        }
    }
}
