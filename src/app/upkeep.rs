//! What a server does between requests.

use super::{Larder, meaning};
use crate::error::{Result, catch_panic};
use crate::model::StoreKind;
use crate::sources::Scrub;
use crate::store::Store;

/// Copying a store larger than this would keep the client waiting for the server to exit.
const MAX_PARTING_SNAPSHOT: u64 = 64 << 20;
const KINDS: [StoreKind; 2] = [StoreKind::Project, StoreKind::Global];

impl Larder {
    /// Runs one round of every chore. Each says whether it has more to do at once.
    pub fn upkeep(&self) -> Vec<Result<bool>> {
        self.catch_up_counts();
        let chores = [
            maintain_stores,
            |larder: &Larder| larder.sources.upkeep().map(|()| false),
            Larder::upkeep_staleness,
            meaning::upkeep,
        ];
        chores
            .iter()
            .map(|chore| catch_panic(|| chore(self)))
            .collect()
    }

    /// Takes the last snapshots and closes the stores, before a server exits.
    pub fn wind_down(&self) -> Result<()> {
        if let Err(error) = self.sources.scrub(Scrub::BeforeExit) {
            tracing::warn!("deleted notes may linger in the cache: {error}");
        }
        let is_small = |store: &Store| {
            store
                .path()
                .metadata()
                .is_ok_and(|file| file.len() <= MAX_PARTING_SNAPSHOT)
        };
        let taken = KINDS.map(|kind| match self.stores.existing(kind) {
            Ok(Some(store)) if is_small(&store) => {
                if let Ok(writer) = self.writer() {
                    writer.edit(&store).merge_small_index();
                }
                self.stores.backups(kind)?.take(&store)
            }
            _ => Ok(()),
        });
        self.stores.close();
        taken.into_iter().collect()
    }

    /// Returns the warnings about the stores that belong in every reply.
    pub fn standing_warnings(&self) -> Result<Vec<String>> {
        let mut warnings = self.settings.warnings.clone();
        warnings.extend(
            self.settings
                .default_project()
                .and_then(|project| project.warning.clone()),
        );
        warnings.extend(self.store_faults());
        Ok(warnings)
    }
}

fn maintain_stores(larder: &Larder) -> Result<bool> {
    let maintain = |kind| {
        let (Some(store), Ok(writer)) = (larder.stores.existing(kind)?, larder.writer()) else {
            return Ok(());
        };
        if !store.is_read_only() && store.read(|db| db.scrub_is_overdue())? {
            writer.scrub(kind)?;
        }
        larder.stores.backups(kind)?.take_if_due(&store)
    };
    // A fault in one store must not cost the other its snapshot.
    KINDS
        .map(maintain)
        .into_iter()
        .collect::<Result<()>>()
        .map(|()| false)
}
