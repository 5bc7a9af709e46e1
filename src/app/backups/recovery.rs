//! Noticing that a project's store has gone, and bringing it back from a snapshot.

use std::fs;

use super::snapshots::{OPTIONS, Snapshot, Snapshots};
use crate::app::{Larder, stores};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Fields, Memory, StoreKind, Timestamp, fields};
use crate::progress::Unwatched;
use crate::store::{Db, Filter, Order, Status, Store, Tx};

impl Larder {
    /// Says so while there are snapshots of a project store that is no longer there.
    pub fn gone_store_warning(&self) -> Result<Option<String>> {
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
    pub fn restore_gone_stores(&self) -> Result<()> {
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
    let history = old.history(number)?;
    if let Some(mut known) = tx.by_id(&memory.id)? {
        merge(
            &mut known,
            &memory,
            history.into_iter().map(|old| old.fields).collect(),
            tx,
        )?;
        memory.number = known.number;
    } else {
        if let Some(key) = &mut memory.fields.key
            && tx.by_key(&memory.fields.scope, key)?.is_some()
        {
            *key = fields::spare_key(key, &memory.id);
        }
        tx.insert(&mut memory)?;
        history
            .iter()
            .try_for_each(|revision| tx.add_revision(memory.number, revision))?;
    }
    old.aliases(number)?
        .iter()
        .try_for_each(|alias| tx.add_alias(memory.number, alias))?;
    old.relations(&memory.id)?
        .iter()
        .try_for_each(|relation| tx.relate(relation).map(drop))
}

/// A sync or an import has brought the memory back, perhaps in an older state. Every text of
/// the snapshot becomes a revision, and a text that the snapshot never had stays on top.
fn merge(known: &mut Memory, saved: &Memory, mut texts: Vec<Fields>, tx: &Tx) -> Result<()> {
    let present = known.fields.clone();
    texts.push(saved.fields.clone());
    if !texts.contains(&present) {
        texts.push(present.clone());
    }
    known.use_count = known.use_count.max(saved.use_count);
    known.last_used_at = known.last_used_at.max(saved.last_used_at);
    for (target, link) in &saved.promoted_to {
        known
            .promoted_to
            .entry(target.clone())
            .or_insert_with(|| link.clone());
    }
    for text in texts {
        known.fields = Fields {
            scope: present.scope.clone(),
            key: present.key.clone(),
            ..text
        };
        tx.save(known, Timestamp::now())?;
    }
    Ok(())
}
