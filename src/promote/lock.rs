//! One process at a time promotes from a store to a target.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::config::notes::Target;
use crate::error::{Error, Result};
use crate::{files, platform};

/// The system lets go of the lock when the file is dropped or its process dies, so a dead
/// process's claim is taken over at once.
pub(super) fn claim(store: &Path, target: Target, wait: Duration) -> Result<File> {
    let store = dunce::canonicalize(store).map_err(Error::io("find", store))?;
    let path = files::with_suffix(&store, &format!(".promote-{}.lock", target.name()));
    let file = platform::private_file().create(true).open(&path);
    let file = file.map_err(Error::io("create", &path))?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(Error::io("lock", &path)(error)),
            Err(TryLockError::WouldBlock) if started.elapsed() < wait => {
                std::thread::sleep(Duration::from_millis(20));
            }
            Err(TryLockError::WouldBlock) => {
                return Err(Error::Conflict(
                    "another Larder process is promoting from this store. Try again later".into(),
                ));
            }
        }
    }
}
