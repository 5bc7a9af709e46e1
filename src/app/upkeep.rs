//! What a server does between requests.

use super::{Larder, meaning};
use crate::error::{Result, catch_panic};
use crate::model::StoreKind;

/// Copying a store larger than this would keep the client waiting for the server to exit.
const MAX_PARTING_SNAPSHOT: u64 = 64 << 20;

impl Larder {
    /// Runs one round of every chore. Each says whether it has more to do at once.
    pub fn upkeep(&self) -> Vec<Result<bool>> {
        let chores = [
            maintain_stores,
            |larder: &Larder| larder.heptabase.upkeep(),
            |larder: &Larder| larder.scrub_note_caches(false).map(|()| false),
            meaning::upkeep,
        ];
        chores
            .iter()
            .map(|chore| catch_panic(|| chore(self)))
            .collect()
    }

    /// Takes the last snapshot before a server exits.
    pub fn wind_down(&self) -> Result<()> {
        if let Err(error) = self.scrub_note_caches(true) {
            tracing::warn!("deleted notes may linger in the cache: {error}");
        }
        let (Some(snapshots), Some(store)) = (
            &self.stores.snapshots,
            self.stores.existing(StoreKind::Project)?,
        ) else {
            return Ok(());
        };
        let is_small = store
            .path()
            .metadata()
            .is_ok_and(|file| file.len() <= MAX_PARTING_SNAPSHOT);
        if is_small {
            snapshots.take(&store)
        } else {
            Ok(())
        }
    }

    /// Returns the warnings about the stores that belong in every reply.
    pub fn standing_warnings(&self) -> Result<Vec<String>> {
        let left_out = self
            .stores
            .global_fault()
            .map(|fault| format!("the global store is left out: {fault}"));
        Ok(self
            .gone_store_warning()?
            .into_iter()
            .chain(left_out)
            .collect())
    }
}

fn maintain_stores(larder: &Larder) -> Result<bool> {
    for (kind, store) in larder.stores.all()? {
        if !larder.settings.read_only && store.read(|db| db.scrub_is_overdue())? {
            larder.scrub(kind)?;
        }
        if let Some(snapshots) = larder
            .stores
            .snapshots
            .as_ref()
            .filter(|_| kind == StoreKind::Project)
        {
            snapshots.take_if_due(&store)?;
        }
    }
    Ok(false)
}
