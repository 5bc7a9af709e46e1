//! Decides what becomes of each memory, changing nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::duplicates;
use super::file::{Entry, Link};
use super::incoming::Incoming;
use super::merge::merge;
use super::report::SyncReport;
use super::state::{Base, Presence};
use super::step::{Ours, Step, SyncAction};
use crate::error::Result;
use crate::model::fields::spare_key;
use crate::model::{Fields, Memory, Timestamp, fields, new_id, short_id};
use crate::store::{Db, Filter, Status};

const CONFLICT_RELATION: &str = "conflicts_with";

pub struct Planner<'a> {
    /// `None` while there is no store.
    pub db: Option<&'a Db>,
    /// `None` when everything is shared.
    pub scope: Option<&'a str>,
    pub tombstones: &'a [String],
    pub now: Timestamp,
}

impl Planner<'_> {
    pub fn plan(
        &self,
        bases: BTreeMap<String, Base>,
        mut incoming: Incoming,
        report: &mut SyncReport,
    ) -> Result<Vec<Step>> {
        let is_emptied = is_emptied(&bases, &incoming);
        let held = std::mem::take(&mut incoming.held);
        let mut steps = Vec::new();
        for mut step in self.gather(bases, incoming)? {
            step.is_missing =
                is_emptied && step.was(Presence::Present) && !self.tombstones.contains(&step.id);
            if !held.contains(&step.id) && self.concerns(&step) {
                match step.file {
                    // First, so that a sync that is cut short saves our text before replacing it.
                    Some(_) => steps.extend(self.with_file(&mut step, report)?),
                    None => self.without_file(&mut step),
                }
            }
            steps.push(step);
        }
        if steps
            .iter()
            .any(|step| step.is_missing && step.file_change().is_some())
        {
            report.warnings.push(
                "the folder has none of the files that it had, as after a switch of branch. \
                 Nothing is deleted for that, and they are written again"
                    .into(),
            );
        }
        duplicates::merge_duplicates(&mut steps, report);
        duplicates::settle_keys(&mut steps);
        Ok(steps)
    }

    fn gather(&self, bases: BTreeMap<String, Base>, incoming: Incoming) -> Result<Vec<Step>> {
        let mut steps: BTreeMap<String, Step> = BTreeMap::new();
        for (id, base) in bases {
            steps.entry(id).or_default().base = Some(base.into());
        }
        for (id, file) in incoming.files {
            steps.entry(id).or_default().file = Some(file.into());
        }
        if let Some(db) = self.db {
            let mut memories = Vec::new();
            db.each_memory(&Filter::with_status(Status::Any), |memory| {
                memories.push(memory);
                Ok(())
            })?;
            let shared = memories
                .iter()
                .filter(|memory| memory.deleted_at.is_none() && self.covers(&memory.fields));
            let shared: HashSet<String> = shared.map(|memory| memory.id.clone()).collect();
            let mut links = db.outgoing_links()?;
            for memory in memories {
                let links = links.remove(&memory.id).unwrap_or_default();
                let step = steps.entry(memory.id.clone()).or_default();
                let entry = entry_of(&memory, links, step, &shared);
                step.ours = Some(Ours { memory, entry }.into());
            }
        }
        Ok(steps
            .into_iter()
            .map(|(id, step)| Step { id, ..step })
            .collect())
    }

    fn covers(&self, memory: &Fields) -> bool {
        self.scope
            .is_none_or(|scope| fields::scope_covers(scope, &memory.scope))
    }

    fn concerns(&self, step: &Step) -> bool {
        let ours = step.ours.as_ref().map(|ours| &ours.entry);
        let theirs = step.file.as_ref().map(|file| &file.entry);
        ours.into_iter()
            .chain(theirs)
            .any(|entry| self.covers(&entry.fields))
    }

    fn without_file(&self, step: &mut Step) {
        let Some(ours) = step.live() else {
            step.action = SyncAction::Deleted;
            return;
        };
        let mut entry = ours.entry.clone();
        let has_vanished = step.was(Presence::Present) && !step.is_missing;
        if has_vanished && step.base_entry() == Some(&entry) {
            step.action = SyncAction::Deleted;
            return;
        }
        if has_vanished || step.was(Presence::Deleted) {
            entry.restored_at = Some(self.now);
        }
        step.action = SyncAction::Shared(entry);
        if has_vanished {
            step.report_conflict(
                "edited here and deleted in the folder. The edit is kept",
                None,
            );
        }
    }

    /// Returns the step that saves our text, when it cannot be merged with the file's.
    fn with_file(&self, step: &mut Step, report: &mut SyncReport) -> Result<Option<Step>> {
        let Some(file) = &step.file else {
            return Ok(None);
        };
        let theirs = &file.entry;
        let Some(ours) = &step.ours else {
            match &step.base {
                None => step.action = SyncAction::Shared(theirs.clone()),
                Some(erased) if erased.held(theirs) => step.action = SyncAction::Deleted,
                Some(_) => report.skip(
                    &file.path,
                    "its memory was erased here, and the file has changed since. \
                     Remove the file, or its id line to take it in as a new memory",
                ),
            }
            return Ok(None);
        };
        let vanished_at = step.base.as_ref().and_then(|base| base.vanished_at);
        // A deletion that came from the folder, as by a switch of branch, is the folder's to undo.
        let deleted_here = ours.memory.deleted_at.filter(|at| Some(*at) != vanished_at);
        let mut overrules_deletion = false;
        if let Some(deleted_at) = deleted_here {
            let since = step
                .base_entry()
                .map_or(Some(deleted_at), |base| base.restored_at);
            let is_as_synced = step
                .base_entry()
                .is_some_and(|base| base.fields == theirs.fields);
            overrules_deletion = !is_as_synced && !self.once_said(&ours.memory, &theirs.fields)?;
            if !overrules_deletion && theirs.restored_at <= since {
                step.action = SyncAction::Deleted;
                return Ok(None);
            }
        }
        let guessed = match step.base_entry() {
            None => self.guess_base(ours, theirs)?,
            Some(_) => None,
        };
        let merged = merge(step.base_entry().or(guessed.as_ref()), &ours.entry, theirs);
        let copy = merged.drops_our_text().then(|| self.copy_of(ours));
        step.action = self.live_action(merged.entry);
        if overrules_deletion {
            step.report_conflict(
                "deleted here and edited in the folder. The edit is kept",
                None,
            );
        }
        if !merged.clashes.is_empty() {
            let kept = copy.as_ref().map_or("in its history".into(), |copy| {
                format!("memory {}", short_id(&copy.id))
            });
            let reason = format!(
                "both sides changed its {}. It has the folder's version, and this store's is {kept}",
                merged.clashes.join(" and ")
            );
            step.report_conflict(reason, copy.as_ref().map(|copy| copy.id.clone()));
        }
        Ok(copy)
    }

    fn live_action(&self, entry: Entry) -> SyncAction {
        if self.covers(&entry.fields) {
            SyncAction::Shared(entry)
        } else {
            SyncAction::Unshared(entry)
        }
    }

    /// Guesses a base where a folder meets a memory for the first time, as in a new worktree.
    fn guess_base(&self, ours: &Ours, theirs: &Entry) -> Result<Option<Entry>> {
        let memory = &ours.memory;
        let fields = if self.once_said(memory, &theirs.fields)? {
            &theirs.fields
        } else if memory.revision == 1 && !memory.shared {
            // Written here and never changed: whatever the file says grew out of this.
            &memory.fields
        } else {
            return Ok(None);
        };
        Ok(Some(Entry {
            fields: fields.clone(),
            ..Entry::default()
        }))
    }

    fn once_said(&self, memory: &Memory, fields: &Fields) -> Result<bool> {
        if memory.fields == *fields {
            return Ok(true);
        }
        let history = self.db.map(|db| db.history(memory.number)).transpose()?;
        Ok(history.iter().flatten().any(|old| old.fields == *fields))
    }

    fn copy_of(&self, ours: &Ours) -> Step {
        let id = new_id();
        let mut entry = ours.entry.clone();
        entry.fields.key = entry.fields.key.map(|key| spare_key(&key, &id));
        entry.created_at = Some(self.now);
        entry.restored_at = None;
        entry.links = BTreeSet::from([Link {
            rel: CONFLICT_RELATION.into(),
            to: ours.memory.id.clone(),
        }]);
        Step {
            id,
            action: self.live_action(entry),
            is_own_text: !ours.memory.shared,
            ..Step::default()
        }
    }
}

/// Returns a memory as its file would show it. A relation is shared when its other end is, and
/// stays so once it is in the file.
fn entry_of(
    memory: &Memory,
    mut links: BTreeSet<Link>,
    step: &Step,
    shared: &HashSet<String>,
) -> Entry {
    let seen = [
        step.base_entry(),
        step.file.as_ref().map(|file| &file.entry),
    ];
    let mut seen = seen.into_iter().flatten();
    links.retain(|link| {
        shared.contains(&link.to) || seen.clone().any(|entry| entry.links.contains(link))
    });
    let before = seen.next();
    let mut fields = memory.fields.clone();
    // That a deleted memory had to give up its key is no edit to pass on.
    if let Some(key) = before.and_then(|entry| entry.fields.key.as_ref())
        && memory.deleted_at.is_some()
        && fields.key == Some(spare_key(key, &memory.id))
    {
        fields.key = Some(key.clone());
    }
    Entry {
        fields,
        created_at: before.map_or(Some(memory.created_at), |entry| entry.created_at),
        restored_at: before.and_then(|entry| entry.restored_at),
        superseded_by: memory.superseded_by.clone(),
        files: memory.files.clone(),
        links,
    }
}

/// Returns whether none of the last sync's files is left. A single one that gave way to others
/// counts as deleted.
fn is_emptied(bases: &BTreeMap<String, Base>, incoming: &Incoming) -> bool {
    let mut known = bases
        .iter()
        .filter(|(_, base)| base.presence == Presence::Present)
        .map(|(id, _)| id);
    let was_replaced = known.clone().count() == 1 && !incoming.files.is_empty();
    !was_replaced && !known.any(|id| incoming.files.contains_key(id) || incoming.held.contains(id))
}

#[cfg(test)]
mod tests;
