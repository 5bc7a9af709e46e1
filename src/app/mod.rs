//! The use cases, as methods of [`Larder`]. Defaults, limits and checks live here.

pub mod adopt;
pub mod bear;
pub mod browse;
pub mod context;
mod doctor;
pub mod export;
pub mod forget;
pub mod heptabase;
pub mod hook;
pub mod import;
pub mod kb;
pub mod list;
mod locate;
pub mod meaning;
mod notes;
mod paging;
mod project_files;
pub mod promote;
pub mod recall;
mod recovery;
pub mod relate;
pub mod remember;
pub mod review;
mod screen;
pub mod search;
pub mod selftest;
mod similar;
mod snapshots;
pub mod stats;
mod stores;
pub mod summary;
pub mod sync;
mod upkeep;
pub mod uses;

pub use locate::Located;
pub use paging::Paging;

use crate::config::Settings;
use crate::error::{Error, Result};

/// Shared between threads: every method takes `&self`.
pub struct Larder {
    pub settings: Settings,
    stores: stores::Stores,
    note_caches: notes::Caches,
    file_hashes: project_files::Hashes,
    bear: bear::State,
    heptabase: heptabase::State,
    meaning: meaning::State,
}

impl Larder {
    pub fn open(settings: Settings) -> Result<Self> {
        let larder = Self::open_as_is(settings)?;
        adopt::take_in(&larder)?;
        Ok(larder)
    }

    /// Without taking in another tool's database, for work that must write nothing.
    pub fn open_as_is(mut settings: Settings) -> Result<Self> {
        adopt::redirect(&mut settings)?;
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

    fn refuse_if_read_only(&self) -> Result<()> {
        match self.settings.read_only {
            true => Err(Error::Invalid(
                "Larder is read-only. Start it without --read-only to change anything".into(),
            )),
            false => Ok(()),
        }
    }
}
