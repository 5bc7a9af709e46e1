//! Copies of a default project store in the user's data folder, where `git clean` cannot reach.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Larder, stores};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Memory, StoreKind, Timestamp, digest, short_id};
use crate::progress::Unwatched;
use crate::store::{Db, Filter, Options, Order, Purpose, Status, Store, Tx};

const KEPT: usize = 3;
const MILLIS_PER_HOUR: i64 = 3_600_000;
/// A server waits this long per megabyte between snapshots, so that they stay a small cost.
const MILLIS_PER_MEGABYTE: i64 = 3000;
const OPTIONS: Options = Options {
    purpose: Purpose::Memories,
    fts: true,
};

pub struct Snapshots {
    folder: PathBuf,
}

/// Named `<store id>.<time>.<changes>.db`. The id keeps a new store at the same path from
/// rotating out the snapshots of one that has gone.
struct Snapshot {
    path: PathBuf,
    store_id: String,
    taken_at: i64,
    changes: i64,
}

impl Snapshots {
    pub(super) fn new(data_dir: &Path, store: &Path) -> Self {
        let name = digest(store.as_os_str().as_encoded_bytes());
        Self {
            folder: data_dir.join("snapshots").join(name),
        }
    }

    /// Does nothing when the newest snapshot is up to date.
    pub(super) fn take(&self, store: &Arc<Store>) -> Result<()> {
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
            match hours.len() < KEPT && !hours.contains(&hour) {
                true => hours.push(hour),
                false => older.remove()?,
            }
        }
        Ok(())
    }

    pub(super) fn take_if_due(&self, store: &Arc<Store>) -> Result<()> {
        let megabytes = fs::metadata(store.path()).map_or(0, |file| file.len() >> 20) as i64;
        let last = self
            .of_store(&store.state()?.0)
            .first()
            .map_or(0, |newest| newest.taken_at);
        let is_due = (Timestamp::now().millis() - last).abs() >= megabytes * MILLIS_PER_MEGABYTE;
        if is_due { self.take(store) } else { Ok(()) }
    }

    /// Leaves no snapshot with erased memories in it.
    pub(super) fn purge(&self, store: &Arc<Store>, erased: &[Memory]) -> Result<()> {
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
        for snapshot in of_gone_stores.iter().filter(|_| !erased.is_empty()) {
            let copy = Store::open(&snapshot.path, OPTIONS)?;
            copy.write(|tx| {
                for memory in erased {
                    let same = tx.by_id(&memory.id)?.or(tx.same_as(&memory.fields)?);
                    same.map_or(Ok(()), |same| tx.erase(same.number))?;
                }
                Ok(())
            })?;
            copy.scrub()?;
        }
        drop(turn);
        if own.is_empty() {
            Ok(())
        } else {
            self.take(store)
        }
    }

    /// Newest first.
    fn list(&self) -> Vec<Snapshot> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut all: Vec<_> = entries
            .filter_map(|entry| Snapshot::named(entry.path()))
            .collect();
        all.sort_by_key(|snapshot| std::cmp::Reverse(snapshot.taken_at));
        all
    }

    fn of_store(&self, store_id: &str) -> Vec<Snapshot> {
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

    fn remove(&self) -> Result<()> {
        files::remove_logs(&self.path);
        fs::remove_file(&self.path).map_err(Error::io("remove", &self.path))
    }
}

impl Larder {
    /// Says so while there are snapshots of a project store that is no longer there.
    pub(super) fn gone_store_warning(&self) -> Result<Option<String>> {
        let Some(newest) = self.snapshots_of_gone_stores()?.into_iter().next() else {
            return Ok(None);
        };
        Ok(Some(format!(
            "this project's store has gone, perhaps by `git clean`. Run `larder doctor --repair` to \
             restore it from the snapshot of {}, or delete {} to do without it",
            Timestamp::from_millis(newest.taken_at),
            files::folder_of(&newest.path).display()
        )))
    }

    /// Puts a gone store back, or merges it into the one that has been made since.
    pub(super) fn restore_gone_stores(&self) -> Result<()> {
        let (Some(snapshots), Some(path)) =
            (&self.stores.snapshots, self.stores.path(StoreKind::Project))
        else {
            return Ok(());
        };
        while let Some(newest) = self.snapshots_of_gone_stores()?.into_iter().next() {
            let copy = Store::open(&newest.path, OPTIONS)?;
            let Some(store) = self.stores.existing(StoreKind::Project)? else {
                fs::create_dir_all(files::folder_of(path))
                    .map_err(Error::io("create the folder of", path))?;
                files::remove_logs(path);
                copy.copy_to(path)?;
                stores::write_gitignore(path);
                continue;
            };
            copy.read(|old| {
                let numbers =
                    old.numbers(&Filter::with_status(Status::Any), Order::Stored, usize::MAX)?;
                store.in_batches(numbers, &Unwatched, |tx, number| {
                    copy_memory(old, number, tx)
                })
            })?;
            drop(copy);
            snapshots.take(&store)?;
            snapshots
                .of_store(&newest.store_id)
                .iter()
                .try_for_each(Snapshot::remove)?;
        }
        Ok(())
    }

    fn snapshots_of_gone_stores(&self) -> Result<Vec<Snapshot>> {
        // Looking for the store comes first: that is when a deleted one gets its last snapshot.
        let store = self.stores.existing(StoreKind::Project)?;
        let mut all = self
            .stores
            .snapshots
            .as_ref()
            .map_or_else(Vec::new, Snapshots::list);
        if let Some(store) = store.filter(|_| !all.is_empty()) {
            let store_id = store.state()?.0;
            all.retain(|snapshot| snapshot.store_id != store_id);
        }
        Ok(all)
    }
}

fn copy_memory(old: &Db, number: i64, tx: &Tx) -> Result<()> {
    let Some(mut memory) = old.memory(number)? else {
        return Ok(());
    };
    if !tx.has_id(&memory.id)? {
        if let Some(key) = &mut memory.fields.key
            && tx.by_key(&memory.fields.scope, key)?.is_some()
        {
            *key = format!("{key}-{}", short_id(&memory.id));
        }
        tx.insert(&mut memory)?;
        old.history(number)?
            .iter()
            .try_for_each(|revision| tx.add_revision(memory.number, revision))?;
        old.aliases(number)?
            .iter()
            .try_for_each(|alias| tx.add_alias(memory.number, alias))?;
    }
    old.relations(&memory.id)?
        .iter()
        .try_for_each(|relation| tx.relate(relation).map(drop))
}
