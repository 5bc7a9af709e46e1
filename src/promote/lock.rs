//! One process at a time promotes from a store to a target.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::config::notes::Target;
use crate::error::{Error, Result};
use crate::files;

/// Takes the lock for promoting from `store` to `target`. The system releases it when the file is
/// dropped or its process dies, so a dead process's claim is taken over at once.
pub(super) fn claim(store: &Path, target: Target, wait: Duration) -> Result<File> {
    let store = dunce::canonicalize(store).map_err(Error::io("find", store))?;
    let path = files::with_suffix(&store, &format!(".promote-{}.lock", target.name()));
    let started = Instant::now();
    files::lock_polling(&path, || {
        if started.elapsed() < wait {
            return Ok(());
        }
        Err(Error::Conflict(
            "another Larder process is promoting from this store. Try again later".into(),
        ))
    })
}
