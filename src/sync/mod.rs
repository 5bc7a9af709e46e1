//! Two-way sync between a store and a folder of Markdown files, which git carries.
//!
//! A sync reads the folder, plans each memory's action against what was last synced, changes the
//! store, and then the files.

mod duplicates;
pub mod file;
mod folder;
mod incoming;
mod merge;
mod plan;
mod receive;
mod report;
mod send;
pub mod state;
mod step;

use std::path::{Path, PathBuf};

use folder::{Folder, Listing};
pub use report::{Counts, SyncReport};
use step::{Step, SyncAction};

use crate::app::Larder;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{StoreKind, Timestamp, fields};
use crate::progress::Progress;

pub struct SyncRequest {
    pub folder: Option<PathBuf>,
    /// Only this scope and those below it are exchanged.
    pub scope: Option<String>,
    pub dry_run: bool,
}

impl Larder {
    pub fn sync(&self, request: SyncRequest, progress: &dyn Progress) -> Result<SyncReport> {
        if !request.dry_run {
            self.refuse_if_read_only()?;
        }
        let kind = self.stores.choose(None)?;
        let scope = fields::scope_filter(request.scope.as_deref())?;
        let folder = self.sync_folder(kind, request.folder.as_deref())?;
        if !request.dry_run && self.stores.existing(kind)?.is_some() {
            folder.create()?;
        }
        let _turn = folder.lock();
        let mut report = SyncReport::new(kind, &folder.root, request.dry_run);
        let mut listing = folder.list()?;
        let mut steps = self.plan_sync(&folder, &mut listing, scope.as_deref(), &mut report)?;

        if request.dry_run {
            steps
                .iter()
                .for_each(|step| report.sent.add(step.file_change()));
        } else if steps
            .iter()
            .any(|step| step.is_missing || !matches!(step.action, SyncAction::Untouched))
        {
            let store = self.stores.writable(kind)?;
            receive::receive(&store, &folder.name, &mut steps, &mut report, progress)?;
            send::send(&store, &folder, &steps, &mut report, progress)?;
            send::update_tombstones(&folder, &steps, &listing.tombstones, &mut report);
        }
        for step in steps {
            report.note(step);
        }
        Ok(report)
    }

    fn plan_sync(
        &self,
        folder: &Folder,
        listing: &mut Listing,
        scope: Option<&str>,
        report: &mut SyncReport,
    ) -> Result<Vec<Step>> {
        let store = self.stores.existing(report.store)?;
        let bases = store
            .as_ref()
            .map(|store| store.read(|db| db.sync_bases(&folder.name)));
        let bases = bases.transpose()?.unwrap_or_default();
        let reader = incoming::Reader {
            larder: self,
            bases: &bases,
            default_scope: scope.unwrap_or(&self.settings.scope),
        };
        let incoming = reader.read(std::mem::take(&mut listing.files), report);
        let db = store.as_ref().map(|store| store.reader()).transpose()?;
        let planner = plan::Planner {
            db: db.as_deref(),
            scope,
            tombstones: &listing.tombstones,
            now: Timestamp::now(),
        };
        planner.plan(bases, incoming, report)
    }

    /// The global store's default is beside it, so that it never lands in a team's repository.
    fn sync_folder(&self, kind: StoreKind, named: Option<&Path>) -> Result<Folder> {
        let store = self.stores.path(kind);
        let beside_store = store.map_or(self.settings.data_dir.as_path(), files::folder_of);
        let project = self.settings.project.as_ref().map(|project| &project.root);
        let path = match (named, project) {
            (Some(named), _) => std::path::absolute(named).map_err(Error::io("find", named))?,
            (None, Some(root)) if kind == StoreKind::Project => {
                root.join(".larder").join("memories")
            }
            (None, _) => beside_store.join("memories"),
        };
        let folder = Folder::at(&path, beside_store)?;
        let climbs = path.iter().any(|part| part == "..");
        if project
            .is_some_and(|root| path.starts_with(root) && !climbs && !folder.root.starts_with(root))
        {
            return Err(Error::Usage(format!(
                "a link leads {} outside the project, to {}. Remove the link, or name that \
                 folder itself if you mean to sync with it",
                path.display(),
                folder.root.display()
            )));
        }
        Ok(folder)
    }
}
