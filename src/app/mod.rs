//! The use cases, as methods of [`Larder`].

pub mod adopt;
pub mod bear;
pub mod browse;
pub mod heptabase;
pub mod hook;
pub mod import;
pub mod kb;
pub mod meaning;
pub mod promote;
pub mod review;
pub mod sync;

use crate::config::Settings;
use crate::error::Result;

/// Shared between threads: every method takes `&self`.
pub struct Larder {
    pub settings: Settings,
    bear: bear::State,
    heptabase: heptabase::State,
    meaning: meaning::State,
}

impl Larder {
    pub fn open(mut settings: Settings) -> Result<Self> {
        adopt::redirect(&mut settings)?;
        let larder = Self {
            settings,
            bear: Default::default(),
            heptabase: Default::default(),
            meaning: Default::default(),
        };
        adopt::take_in(&larder)?;
        Ok(larder)
    }
}
