//! The project's store and the global one, opened when they are first needed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::Larder;
use super::backups::snapshots::Snapshots;
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::files;
use crate::model::StoreKind;
use crate::platform::lock;
use crate::store::{Options, Purpose, Store};

/// Everything but the sync folder, which is meant to be committed.
const GITIGNORE: &str = "/*\n!/memories/\n";

pub struct Stores {
    project: Option<StoreSlot>,
    global: Option<StoreSlot>,
    options: Options,
    /// Kept for a default project store, which `git clean` would take.
    pub snapshots: Option<Snapshots>,
}

struct StoreSlot {
    path: PathBuf,
    wants_gitignore: bool,
    /// We chose this path, inside a project.
    is_in_project: bool,
    open: Mutex<Option<Arc<Store>>>,
}

impl Stores {
    pub fn new(settings: &Settings) -> Self {
        let slot = |path: &Path, wants_gitignore, is_in_project| StoreSlot {
            path: path.to_owned(),
            wants_gitignore,
            is_in_project,
            open: Mutex::default(),
        };
        let global = settings.global_store.as_ref();
        let is_another_file = |path: &Path| global.is_none_or(|global| global.path != path);
        let project = settings
            .project_store
            .as_ref()
            .filter(|project| is_another_file(&project.path));
        let default_project = project.filter(|place| !place.named);
        Self {
            project: project.map(|place| {
                slot(
                    &place.path,
                    !place.named || settings.gitignore,
                    !place.named,
                )
            }),
            global: global.map(|place| slot(&place.path, false, false)),
            options: Options {
                purpose: Purpose::Memories,
                fts: settings.fts,
            },
            snapshots: default_project.map(|place| Snapshots::new(&settings.data_dir, &place.path)),
        }
    }

    /// Picks the store to work on: the one asked for, or else the project's if there is one.
    pub fn choose(&self, asked: Option<StoreKind>) -> Result<StoreKind> {
        let wants_project = asked != Some(StoreKind::Global) && self.project.is_some();
        let kind = if wants_project {
            StoreKind::Project
        } else {
            StoreKind::Global
        };
        self.required(kind).map(|_| kind)
    }

    pub fn path(&self, kind: StoreKind) -> Option<&Path> {
        self.slot(kind).map(|slot| slot.path.as_path())
    }

    /// Opens a store if its file exists.
    pub fn existing(&self, kind: StoreKind) -> Result<Option<Arc<Store>>> {
        self.slot(kind)
            .map_or(Ok(None), |slot| self.open(slot, false))
    }

    /// Opens the stores that exist, the project's first.
    pub fn all(&self) -> Result<Vec<(StoreKind, Arc<Store>)>> {
        self.selected(None)
    }

    /// Like `all`, or only the store asked for.
    pub fn selected(&self, only: Option<StoreKind>) -> Result<Vec<(StoreKind, Arc<Store>)>> {
        let mut stores = Vec::new();
        for kind in [StoreKind::Project, StoreKind::Global] {
            match only
                .is_none_or(|only| only == kind)
                .then(|| self.existing(kind))
            {
                // The project's memories stay in reach, and `global_fault` gives the warning.
                Some(Err(_))
                    if only.is_none() && kind == StoreKind::Global && self.project.is_some() => {}
                Some(opened) => stores.extend(opened?.map(|store| (kind, store))),
                None => {}
            }
        }
        Ok(stores)
    }

    pub fn global_fault(&self) -> Option<Error> {
        self.existing(StoreKind::Global).err()
    }

    /// Opens a store for writing, and creates it if there is none.
    pub fn writable(&self, kind: StoreKind) -> Result<Arc<Store>> {
        let store = self.open(self.required(kind)?, true)?;
        Ok(store.expect("a store that may be created is always opened"))
    }

    fn slot(&self, kind: StoreKind) -> Option<&StoreSlot> {
        match kind {
            StoreKind::Project => self.project.as_ref(),
            StoreKind::Global => self.global.as_ref(),
        }
    }

    fn required(&self, kind: StoreKind) -> Result<&StoreSlot> {
        self.slot(kind).ok_or_else(|| {
            Error::CannotOpenStore(match self.project {
                Some(_) => "the global store is off. Unset LARDER_GLOBAL_DB, or use the project's store",
                None => "there is no project here, and the global store is off or was not asked for. \
                         Name a project with --project, or a store with --db",
            }.into())
        })
    }

    fn open(&self, slot: &StoreSlot, may_create: bool) -> Result<Option<Arc<Store>>> {
        let mut open = lock(&slot.open);
        if let Some(deleted) = open.take_if(|store| !store.is_in_place()) {
            self.rescue(&deleted);
        }
        // Opened anew each time, in case its permissions have been mended.
        open.take_if(|store| store.is_read_only());
        let exists = || {
            !slot
                .path
                .metadata()
                .is_err_and(|error| error.kind() != std::io::ErrorKind::PermissionDenied)
        };
        if open.is_none() && (may_create || exists()) {
            slot.refuse_links()?;
            let is_new = !slot.path.exists();
            *open = Some(Store::open(&slot.path, self.options)?);
            if is_new && slot.wants_gitignore {
                write_gitignore(&slot.path);
            }
        }
        Ok(open.clone())
    }

    /// A deleted file can still be read through our connection, so its last writes are not lost.
    fn rescue(&self, deleted: &Arc<Store>) {
        let is_the_projects = self.path(StoreKind::Project) == Some(deleted.path());
        if let Some(snapshots) = self.snapshots.as_ref().filter(|_| is_the_projects)
            && let Err(error) = snapshots.take(deleted)
        {
            tracing::warn!(
                "{} has gone, and cannot be copied: {error}",
                deleted.path().display()
            );
        }
    }
}

impl Larder {
    /// Says whether a path leads to a store or its log, which must not be opened as a plain file.
    pub fn is_a_store(&self, path: &Path) -> bool {
        let stores = [StoreKind::Project, StoreKind::Global].map(|kind| self.stores.path(kind));
        let real_paths = stores
            .into_iter()
            .flatten()
            .filter_map(|store| store.canonicalize().ok());
        let mut its_files = real_paths.flat_map(|store| {
            ["", "-wal", "-shm", "-journal"].map(|end| files::with_suffix(&store, end))
        });
        path.canonicalize()
            .is_ok_and(|path| its_files.any(|file| file == path))
    }
}

impl StoreSlot {
    /// A cloned repository must not be able to point its store at another project's.
    fn refuse_links(&self) -> Result<()> {
        let link = self
            .path
            .ancestors()
            .take(2)
            .find(|path| self.is_in_project && path.is_symlink());
        link.map_or(Ok(()), |link| {
            Err(Error::CannotOpenStore(format!(
                "{} is a link, which could lead outside the project. Remove it, or name the store with --db",
                link.display()
            )))
        })
    }
}

pub fn write_gitignore(store: &Path) {
    let path = files::folder_of(store).join(".gitignore");
    // At the top of a repository it would hide every file. And a link of this name, which a
    // repository can bring, must not be followed.
    if !path.with_file_name(".git").exists()
        && path.symlink_metadata().is_err()
        && let Err(error) =
            files::write_atomically(&path, GITIGNORE.as_bytes(), files::Readers::Usual)
    {
        tracing::warn!("the store may be committed to git: {error}");
    }
}
