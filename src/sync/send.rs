//! Carries out the folder's half of a plan.

use super::file::{OtherKeys, render};
use super::folder::{Folder, TOMBSTONE_SUFFIX};
use super::report::{Change, SyncReport};
use super::state::{Base, Presence};
use super::step::{Step, SyncAction};
use crate::error::Result;
use crate::model::digest;
use crate::progress::{Progress, Unwatched};
use crate::store::Store;

/// Files written between two records of what was written.
const FILES_AT_A_TIME: usize = 1000;
const WRITERS: usize = 16;

/// Changes the files as planned, and reports those that cannot be changed.
/// A base is saved only once its file is on disk.
pub fn send(
    store: &Store,
    folder: &Folder,
    steps: &[Step],
    report: &mut SyncReport,
    progress: &dyn Progress,
) -> Result<()> {
    let due: Vec<_> = steps
        .iter()
        .filter(|step| step.file_change().is_some())
        .collect();
    let mut done = 0;
    for some in due.chunks(FILES_AT_A_TIME) {
        let mut bases = Vec::new();
        for (step, changed) in some.iter().zip(change_files(folder, some)) {
            match changed {
                Ok(base) => {
                    report.sent.add(step.file_change());
                    bases.extend(base.map(|base| (&step.id, base)));
                }
                Err(error) => report.skip(&step.path(), error),
            }
        }
        folder.flush();
        store.in_batches(bases, &Unwatched, |tx, (id, base)| {
            tx.save_sync_base(&folder.name, id, &base)
        })?;
        done += some.len() as u64;
        progress.report(done, Some(due.len() as u64))?;
    }
    Ok(())
}

/// Each file waits for the disk, which flushes many at once in the time of one.
fn change_files(folder: &Folder, steps: &[&Step]) -> Vec<Result<Option<Base>>> {
    let change_all =
        |some: &[&Step]| Vec::from_iter(some.iter().map(|step| change_file(folder, step)));
    std::thread::scope(|scope| {
        let shares = steps.chunks(steps.len().div_ceil(WRITERS));
        let writers: Vec<_> = shares
            .map(|some| scope.spawn(move || change_all(some)))
            .collect();
        let finished = writers.into_iter().map(|writer| writer.join());
        finished
            .flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn change_file(folder: &Folder, step: &Step) -> Result<Option<Base>> {
    let (path, file) = (step.path(), step.file.as_ref());
    if let SyncAction::Shared(entry) = &step.action {
        let no_keys = OtherKeys::new();
        let text = render(
            &step.id,
            entry,
            file.map_or(&no_keys, |file| &file.other_keys),
        );
        let seen = file.map(|file| file.digest.as_str());
        match file.and_then(|file| file.old_path.as_deref()).zip(seen) {
            Some((old_path, seen)) => {
                folder.write(&path, &text, None)?;
                folder.remove(old_path, seen)?;
            }
            None => folder.write(&path, &text, seen)?,
        }
        return Ok(Some(Base::of(&path, entry)));
    }
    let Some(file) = file else {
        return Ok(None);
    };
    folder.remove(file.old_path.as_ref().unwrap_or(&path), &file.digest)?;
    // A file that only repeated another never became a memory, and needs no record.
    let fresh = || step.ours.as_ref().map(|_| Base::of(&path, &file.entry));
    let base = step.base.as_deref().cloned().or_else(fresh);
    Ok(base.map(|base| Base {
        presence: Presence::Deleted,
        ..base
    }))
}

/// Writes or removes the tombstones.
///
/// An empty folder deletes nothing elsewhere, so the last deletions are spelt out in it.
/// Any memory's file makes that needless.
pub fn update_tombstones(
    folder: &Folder,
    steps: &[Step],
    existing: &[String],
    report: &mut SyncReport,
) {
    let is_removed = |step: &&Step| step.file_change() == Some(Change::Delete);
    let has_file = |step: &Step| {
        matches!(step.action, SyncAction::Shared(_)) || (step.file.is_some() && !is_removed(&step))
    };
    let is_empty = !steps.iter().any(has_file);
    let ids: Vec<_> = if is_empty {
        steps
            .iter()
            .filter(is_removed)
            .map(|step| &step.id)
            .filter(|id| !existing.contains(id))
            .collect()
    } else {
        existing.iter().collect()
    };
    for id in ids {
        let path = format!("{id}{TOMBSTONE_SUFFIX}");
        let done = if is_empty {
            folder.write(&path, "", None)
        } else {
            folder.remove(&path, &digest(""))
        };
        done.unwrap_or_else(|error| report.skip(&path, error));
    }
}
