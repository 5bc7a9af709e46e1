//! `larder doctor`: what is set up, what is wrong, and the fix.

use std::sync::Arc;

use super::{Larder, meaning};
use crate::error::Result;
use crate::model::{Check, StoreKind};
use crate::progress::Progress;
use crate::store::{FORMAT_VERSION, Filter, Status, Store};
use crate::text::counted;
use crate::{files, platform};

const REPAIR: &str = "larder doctor --repair";

impl Larder {
    /// Checks the settings, stores and sources. With `repair`, it first mends what it can.
    pub fn doctor(&self, repair: bool, progress: &dyn Progress) -> Vec<Check> {
        let mut checks = vec![self.check_settings()];
        checks.extend(self.check_snapshots(repair));
        for kind in [StoreKind::Project, StoreKind::Global] {
            let name = format!("{kind} store");
            if let Err(error) = self.check_store(kind, &name, repair, progress, &mut checks) {
                checks.push(Check::fail(name, error));
            }
        }
        if repair {
            self.discard_damaged_note_caches();
        }
        checks.extend(self.source_checks());
        checks.extend(self.heptabase.checks());
        checks.extend(meaning::checks(self));
        checks
    }

    /// Says whether a store is there that cannot be opened.
    pub fn has_unusable_store(&self) -> bool {
        self.stores.all().is_err() || self.stores.global_fault().is_some()
    }

    fn check_settings(&self) -> Check {
        let file = self.settings.config_file.display();
        match self.settings.unknown_keys.as_slice() {
            [] if self.settings.config_file.is_file() => Check::ok("settings", file),
            [] => Check::ok(
                "settings",
                format!("defaults and variables; there is no {file}"),
            ),
            keys => Check::warn(
                "settings",
                format!("{file} has keys that mean nothing: {}", keys.join(", ")),
            )
            .with_fix("correct or remove them"),
        }
    }

    fn check_snapshots(&self, repair: bool) -> Option<Check> {
        let warning = self.gone_store_warning().ok()??;
        Some(match repair.then(|| self.restore_gone_stores()) {
            None => Check::fail("snapshots", warning).with_fix(REPAIR),
            Some(Ok(())) => Check::ok(
                "snapshots",
                "restored the project's store from its newest snapshot",
            ),
            Some(Err(error)) => Check::fail(
                "snapshots",
                format!("cannot restore the project's store: {error}"),
            ),
        })
    }

    fn check_store(
        &self,
        kind: StoreKind,
        name: &str,
        repair: bool,
        progress: &dyn Progress,
        checks: &mut Vec<Check>,
    ) -> Result<()> {
        let Some(path) = self.stores.path(kind) else {
            checks.push(Check::ok(name, "none in use"));
            return Ok(());
        };
        let Some(store) = self.stores.existing(kind)? else {
            checks.push(Check::ok(
                name,
                format!("{} will be made by the first write", path.display()),
            ));
            return Ok(());
        };
        let damage = store
            .read(|db| db.damage())
            .unwrap_or_else(|error| vec![error.to_string()]);
        if let Some(first) = damage.first() {
            let fix = format!(
                "save what `larder export` can still read, and move the file away. Then put a backup in its \
                 place, or let `{REPAIR}` restore a snapshot of a project's store"
            );
            checks.push(
                Check::fail(name, format!("{} is damaged: {first}", path.display())).with_fix(fix),
            );
            return Ok(());
        }
        let count = store.read(|db| db.count(&Filter::with_status(Status::NotDeleted)))?;
        checks.push(Check::ok(
            name,
            format!(
                "{}: {}, format version {FORMAT_VERSION}",
                path.display(),
                counted(count, "memory")
            ),
        ));
        checks.push(check_index(
            &store,
            &format!("{kind} index"),
            repair,
            progress,
        )?);
        checks.extend(check_mount(&store, name)?);
        if store.read(|db| db.needs_scrub())? && !(repair && self.scrub(kind)?.is_empty()) {
            let detail = "a hard delete was cut short, so traces of its text may remain";
            checks.push(
                Check::warn(name, detail)
                    .with_fix(format!("close other programs on the store, then {REPAIR}")),
            );
        }
        Ok(())
    }
}

fn check_index(
    store: &Arc<Store>,
    name: &str,
    repair: bool,
    progress: &dyn Progress,
) -> Result<Check> {
    Ok(match store.index_fault()? {
        None => Check::ok(name, "sound"),
        Some(fault) if !repair => {
            Check::fail(name, format!("the search index is damaged: {fault}")).with_fix(REPAIR)
        }
        Some(_) => {
            store.rebuild_index(progress)?;
            Check::ok(name, "rebuilt")
        }
    })
}

fn check_mount(store: &Arc<Store>, name: &str) -> Result<Option<Check>> {
    let Some(mount) = platform::shared_mount(files::folder_of(store.path())) else {
        return Ok(None);
    };
    let journal = if store.read(|db| db.uses_log())? {
        "its write-ahead log is unsafe if two machines or a container and its host use it"
    } else {
        "it uses a slower rollback journal"
    };
    let detail = format!("it is on a {mount} mount, where {journal}");
    Ok(Some(Check::warn(name, detail).with_fix(
        "keep the store on a local disk or a named volume",
    )))
}
