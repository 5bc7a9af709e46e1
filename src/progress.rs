//! How long work reports to whoever is waiting for it.

use crate::error::Result;

pub trait Progress: Sync {
    /// Fails with `Error::Cancelled` once the caller has given up. Cheap enough to call often.
    fn report(&self, done: u64, total: Option<u64>) -> Result<()>;
}

/// For work that nobody watches.
pub struct Unwatched;

impl Progress for Unwatched {
    fn report(&self, _done: u64, _total: Option<u64>) -> Result<()> {
        Ok(())
    }
}
