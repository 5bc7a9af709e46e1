//! Copies of a default project store in the user's data folder, where `git clean` cannot reach.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::files;
use crate::model::{Memory, Timestamp, digest};
use crate::store::{Options, Purpose, Store};

const FOLDER: &str = "snapshots";
const KEPT: usize = 3;
const MILLIS_PER_HOUR: i64 = 3_600_000;
/// A server waits this long per megabyte between snapshots, so that they stay a small cost.
const MILLIS_PER_MEGABYTE: i64 = 3000;
pub const OPTIONS: Options = Options {
    purpose: Purpose::Memories,
    fts: true,
};

pub struct Snapshots {
    folder: PathBuf,
}

/// Named `<store id>.<time>.<changes>.db`. The id keeps a new store at the same path from
/// rotating out the snapshots of one that has gone.
pub struct Snapshot {
    pub path: PathBuf,
    pub store_id: String,
    pub taken_at: i64,
    changes: i64,
}

impl Snapshots {
    pub fn new(data_dir: &Path, store: &Path) -> Self {
        let name = digest(store.as_os_str().as_encoded_bytes());
        Self {
            folder: data_dir.join(FOLDER).join(name),
        }
    }

    /// Does nothing when the newest snapshot is up to date.
    pub fn take(&self, store: &Arc<Store>) -> Result<()> {
        let (store_id, changes) = store.state()?;
        let is_taken = || {
            self.of_store(&store_id)
                .first()
                .is_some_and(|newest| newest.changes == changes)
        };
        if changes == 0 || is_taken() {
            return Ok(());
        }
        let _turn = self.lock()?;
        if is_taken() {
            return Ok(());
        }
        self.remove_leftovers();
        let now = Timestamp::now().millis();
        let path = self.folder.join(format!("{store_id}.{now}.{changes}.db"));
        store.copy_to(&path)?;
        // One an hour is kept, so that a mistake is not at once in all of them.
        let mut hours = vec![now / MILLIS_PER_HOUR];
        for older in self
            .of_store(&store_id)
            .into_iter()
            .filter(|older| older.path != path)
        {
            let hour = older.taken_at / MILLIS_PER_HOUR;
            if hours.len() < KEPT && !hours.contains(&hour) {
                hours.push(hour)
            } else {
                older.remove()?
            }
        }
        Ok(())
    }

    pub fn take_if_due(&self, store: &Arc<Store>) -> Result<()> {
        let megabytes = fs::metadata(store.path()).map_or(0, |file| file.len() >> 20) as i64;
        let last = self
            .of_store(&store.state()?.0)
            .first()
            .map_or(0, |newest| newest.taken_at);
        let is_due = (Timestamp::now().millis() - last).abs() >= megabytes * MILLIS_PER_MEGABYTE;
        if is_due { self.take(store) } else { Ok(()) }
    }

    /// Leaves no snapshot with erased memories in it.
    pub fn purge(&self, store: &Arc<Store>, erased: &[Memory]) -> Result<()> {
        if !self.folder.exists() {
            return Ok(());
        }
        let turn = self.lock()?;
        self.remove_leftovers();
        let store_id = store.state()?.0;
        let (own, of_gone_stores): (Vec<_>, Vec<_>) = self
            .list()
            .into_iter()
            .partition(|found| found.store_id == store_id);
        own.iter().try_for_each(Snapshot::remove)?;
        of_gone_stores
            .iter()
            .try_for_each(|snapshot| snapshot.erase(erased))?;
        drop(turn);
        if own.is_empty() {
            Ok(())
        } else {
            self.take(store)
        }
    }

    /// Newest first.
    pub fn list(&self) -> Vec<Snapshot> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut all: Vec<_> = entries
            .filter_map(|entry| Snapshot::named(entry.path()))
            .collect();
        all.sort_by_key(|snapshot| std::cmp::Reverse(snapshot.taken_at));
        all
    }

    pub fn of_store(&self, store_id: &str) -> Vec<Snapshot> {
        let mut all = self.list();
        all.retain(|snapshot| snapshot.store_id == store_id);
        all
    }

    fn lock(&self) -> Result<File> {
        files::lock(&self.folder.join("lock"))
    }

    /// Copies that a killed process left half made.
    fn remove_leftovers(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(".larder-") {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// A store has snapshots under another path when its project was renamed, or it is named with
/// `--db`. They are kept, since a copy of the project has the same store id.
pub fn erase_under_other_paths(
    data_dir: &Path,
    own: Option<&Snapshots>,
    store: &Arc<Store>,
    erased: &[Memory],
) -> Result<()> {
    let store_id = store.state()?.0;
    for entry in fs::read_dir(data_dir.join(FOLDER))
        .into_iter()
        .flatten()
        .flatten()
    {
        let other = Snapshots {
            folder: entry.path(),
        };
        if own.is_none_or(|own| own.folder != other.folder) && !other.of_store(&store_id).is_empty()
        {
            let _turn = other.lock()?;
            other
                .of_store(&store_id)
                .iter()
                .try_for_each(|snapshot| snapshot.erase(erased))?;
        }
    }
    Ok(())
}

impl Snapshot {
    fn named(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_str()?.strip_suffix(".db")?;
        let mut parts = name.split('.');
        let store_id = parts.next()?.to_owned();
        let (taken_at, changes) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Self {
            path,
            store_id,
            taken_at,
            changes,
        })
    }

    fn erase(&self, erased: &[Memory]) -> Result<()> {
        if erased.is_empty() {
            return Ok(());
        }
        let copy = Store::open(&self.path, OPTIONS)?;
        copy.write(|tx| {
            for memory in erased {
                let same = tx.by_id(&memory.id)?.or(tx.same_as(&memory.fields)?);
                same.map_or(Ok(()), |same| tx.erase(same.number))?;
            }
            Ok(())
        })?;
        copy.scrub(|| Ok(())).map(drop)
    }

    pub fn remove(&self) -> Result<()> {
        files::remove_logs(&self.path);
        fs::remove_file(&self.path).map_err(Error::io("remove", &self.path))
    }
}
