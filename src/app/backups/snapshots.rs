//! Copies of a store in the user's data folder, where `git clean` cannot reach.
//!
//! A snapshot is removed only for a checked copy that has every memory in it.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::folders::SnapshotFolders;
use crate::config::{Settings, StorePlace};
use crate::error::{Error, Result};
use crate::files::{self, Readers};
use crate::model::Timestamp;
use crate::platform::{self, lock};
use crate::store::{self, Store, StoreState};

const MAX_KEPT: usize = 3;
const MILLIS_PER_HOUR: i64 = 3_600_000;
/// A server waits this long per megabyte between snapshots, so that they stay a small cost.
const MILLIS_PER_MEGABYTE: i64 = 3000;
const RETRY_AFTER: Duration = Duration::from_secs(60);
/// The name of a file that is there from when damage was found until it is mended.
const DAMAGE_MARK: &str = "damaged";

/// The snapshots of one store.
pub struct Snapshots {
    pub(super) folders: SnapshotFolders,
    /// The snapshot that this process last saw to be up to date, and the state that it holds.
    current: Mutex<Option<(PathBuf, StoreState)>>,
    failed_at: Mutex<Option<Instant>>,
}

/// A file named `<store id>.<time>.<changes>[.<role>].db`.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub path: PathBuf,
    pub store_id: String,
    pub taken_at: Timestamp,
    pub changes: i64,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// An earlier state of the store.
    Regular,
    /// It has memories that the store has lost, and waits for a repair.
    Fuller,
    /// The user restored a backup over this state, so no repair uses it.
    Replaced,
}

impl Snapshots {
    pub fn new(settings: &Settings, place: &StorePlace) -> Self {
        Self {
            folders: SnapshotFolders::new(settings, place),
            current: Mutex::default(),
            failed_at: Mutex::default(),
        }
    }

    /// Lists those that a repair may use: the regular ones first, each kind by the store's counter.
    pub fn list(&self) -> Vec<Snapshot> {
        let mut all = self.list_with_replaced();
        all.retain(|snapshot| snapshot.role != Role::Replaced);
        all
    }

    pub(super) fn list_with_replaced(&self) -> Vec<Snapshot> {
        let folders = self
            .folders
            .earlier()
            .into_iter()
            .chain([self.folders.own.clone()]);
        sorted(folders.flat_map(|folder| snapshots_in(&folder)))
    }

    /// Lists a store's snapshots in any folder: it has some elsewhere if it was moved to another disk.
    pub(super) fn anywhere(&self, store_id: &str) -> Vec<Snapshot> {
        let all = self.folders.all().flat_map(|folder| snapshots_in(&folder));
        sorted(all.filter(|snapshot| snapshot.store_id == store_id))
    }

    /// Takes a snapshot unless the last one is up to date.
    pub fn take(&self, store: &Arc<Store>) -> Result<()> {
        self.take_as(store, Role::Fuller)
    }

    /// Takes a snapshot if the last one is old enough for the store's size.
    pub fn take_if_due(&self, store: &Arc<Store>) -> Result<()> {
        let state = store.state()?;
        let has_failed = lock(&self.failed_at).is_some_and(|at| at.elapsed() < RETRY_AFTER);
        if has_failed || self.is_known_current(&state) {
            return Ok(());
        }
        let megabytes = fs::metadata(store.path()).map_or(0, |file| file.len() >> 20) as i64;
        let age = |snapshot: &Snapshot| Timestamp::now().millis() - snapshot.taken_at.millis();
        let is_recent = |snapshot: &Snapshot| {
            snapshot.store_id == state.store_id
                && snapshot.changes <= state.changes
                && (0..megabytes * MILLIS_PER_MEGABYTE).contains(&age(snapshot))
        };
        if self.list().first().is_some_and(is_recent) {
            return Ok(());
        }
        self.take(store)
            .inspect_err(|_| *lock(&self.failed_at) = Some(Instant::now()))
    }

    /// Takes a snapshot, and gives the role `uncovered` to older ones that hold more than it.
    pub(super) fn take_as(&self, store: &Arc<Store>, uncovered: Role) -> Result<()> {
        let state = store.state()?;
        // After a restore a server may have been quicker, and taken the replaced states for losses.
        let may_skip = uncovered != Role::Replaced;
        if state.changes == 0 || (may_skip && self.is_known_current(&state)) {
            return Ok(());
        }
        let _turn = lock_folder(&self.folders.own)?;
        // Once the store has gone, another repository may be at its path.
        if store.is_in_place() {
            self.gather()?;
        }
        let older = sorted(snapshots_in(&self.folders.own));
        let is_current = |snapshot: &&Snapshot| {
            (snapshot.role, snapshot.changes) == (Role::Regular, state.changes)
                && store::state_of(&snapshot.path).is_ok_and(|saved| saved == state)
        };
        if let Some(current) = older.iter().find(is_current).filter(|_| may_skip) {
            *lock(&self.current) = Some((current.path.clone(), state));
            return Ok(());
        }
        let (copy, state) = store.checked_copy(&self.folders.own).inspect_err(|error| {
            if matches!(error, Error::DamagedStore(_)) && store.is_in_place() {
                self.set_damaged(true);
            }
        })?;
        let name = |time| format!("{}.{time}.{}.db", state.store_id, state.changes);
        let paths = (Timestamp::now().millis()..).map(|time| self.folders.own.join(name(time)));
        let path = copy
            .create(paths)
            .map_err(Error::io("write in", &self.folders.own))?;
        self.set_damaged(false);
        rotate(&path, &state, older, uncovered)?;
        *lock(&self.current) = Some((path, state));
        Ok(())
    }

    /// Says whether the store was found damaged, and has not been found sound since.
    pub fn is_damaged(&self) -> bool {
        self.folders.own.join(DAMAGE_MARK).exists()
    }

    /// Records what a check found, for the replies of every process.
    pub fn set_damaged(&self, is_damaged: bool) {
        let mark = self.folders.own.join(DAMAGE_MARK);
        if !is_damaged {
            let _ = fs::remove_file(mark);
        } else if platform::create_private_dir(&self.folders.own).is_ok() {
            let _ = files::write_atomically(&mark, &[], Readers::Owner);
        }
    }

    fn is_known_current(&self, state: &StoreState) -> bool {
        lock(&self.current)
            .as_ref()
            .is_some_and(|(path, saved)| saved == state && path.exists())
    }

    /// Moves the store's snapshots from earlier folders into its own, where they follow a rename.
    fn gather(&self) -> Result<()> {
        for folder in self.folders.earlier() {
            for snapshot in snapshots_in(&folder) {
                let name = snapshot.path.file_name().unwrap_or_default();
                fs::rename(&snapshot.path, self.folders.own.join(name))
                    .map_err(Error::io("move", &snapshot.path))?;
            }
        }
        self.folders.link_path()
    }
}

/// Thins out the snapshots that `newest` covers, and marks those that it does not.
fn rotate(newest: &Path, state: &StoreState, older: Vec<Snapshot>, uncovered: Role) -> Result<()> {
    let mut hours = vec![Timestamp::now().millis() / MILLIS_PER_HOUR];
    let (mut fuller, mut replaced) = (Vec::<PathBuf>::new(), Vec::new());
    for snapshot in older {
        let is_ours = snapshot.store_id == state.store_id;
        if snapshot.role == Role::Replaced {
            replaced.push(snapshot);
            continue;
        }
        // Another store's wait for a repair, unless the user has just chosen a backup over them.
        if !is_ours && uncovered == Role::Fuller {
            continue;
        }
        let missing = store::count_missing(newest, &snapshot.path);
        let hour = snapshot.taken_at.millis() / MILLIS_PER_HOUR;
        let covers = |other: &PathBuf| matches!(store::count_missing(other, &snapshot.path), Ok(0));
        match missing {
            // One an hour is kept, so that a mistake is not at once in all of them.
            Ok(0)
                if is_ours
                    && snapshot.role == Role::Regular
                    && snapshot.changes <= state.changes
                    && hours.len() < MAX_KEPT
                    && !hours.contains(&hour) =>
            {
                hours.push(hour)
            }
            Ok(0) => snapshot.remove()?,
            Ok(_) if fuller.iter().any(covers) => snapshot.remove()?,
            Ok(_) => fuller.push(snapshot.with_role(uncovered)?),
            Err(error) if error.is_damage() => snapshot.remove()?,
            Err(error) => return Err(error),
        }
    }
    replaced
        .iter()
        .skip(MAX_KEPT)
        .try_for_each(Snapshot::remove)
}

/// Waits for other processes' work in a folder, and removes the copies that a killed one left.
pub(super) fn lock_folder(folder: &Path) -> Result<File> {
    let turn = files::lock(&folder.join("lock"))?;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(".larder-") {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(turn)
}

pub(super) fn snapshots_in(folder: &Path) -> impl Iterator<Item = Snapshot> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Snapshot::named(entry.path()))
}

fn sorted(snapshots: impl Iterator<Item = Snapshot>) -> Vec<Snapshot> {
    let mut all: Vec<_> = snapshots.collect();
    all.sort_by_key(|snapshot| {
        (
            snapshot.role,
            Reverse((snapshot.changes, snapshot.taken_at)),
        )
    });
    all
}

impl Snapshot {
    fn named(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_str()?.strip_suffix(".db")?;
        let mut parts = name.split('.');
        Some(Self {
            store_id: parts.next()?.to_owned(),
            taken_at: Timestamp::from_millis(parts.next()?.parse().ok()?),
            changes: parts.next()?.parse().ok()?,
            role: match parts.next() {
                None => Role::Regular,
                Some("fuller") => Role::Fuller,
                Some(_) => Role::Replaced,
            },
            path,
        })
    }

    /// Renames the file for a role, and returns its new path.
    fn with_role(&self, role: Role) -> Result<PathBuf> {
        let role = match role {
            Role::Regular => "",
            Role::Fuller => ".fuller",
            Role::Replaced => ".replaced",
        };
        let (id, time, changes) = (&self.store_id, self.taken_at.millis(), self.changes);
        let path = self
            .path
            .with_file_name(format!("{id}.{time}.{changes}{role}.db"));
        fs::rename(&self.path, &path).map_err(Error::io("rename", &self.path))?;
        Ok(path)
    }

    /// Removes the file, unless another process already has.
    pub fn remove(&self) -> Result<()> {
        files::remove_logs(&self.path);
        match fs::remove_file(&self.path) {
            Err(error) if self.path.exists() => Err(Error::io("remove", &self.path)(error)),
            _ => Ok(()),
        }
    }
}
