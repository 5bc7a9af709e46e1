//! Which memories are promoted, and why.

use std::sync::Arc;

use super::Promoted;
use super::outbox::{Candidate, Promotion};
use crate::app::Larder;
use crate::config::notes::Target;
use crate::error::{Error, Result};
use crate::model::{Memory, StoreKind, short_id};
use crate::notes::Status;
use crate::store::Store;

pub(super) struct Chosen {
    pub kind: StoreKind,
    pub store: Arc<Store>,
    pub memory: Memory,
    pub reason: String,
}

impl Chosen {
    pub fn promotion(&self, target: Target) -> Result<Option<Promotion>> {
        let number = self.memory.number;
        self.store.read(|db| db.promotion(number, target.name()))
    }
}

/// Chooses the memory that `id` names. The inner error is the result for a memory that is not a candidate.
pub(super) fn one(
    larder: &Larder,
    id: &str,
    target: Target,
    force: bool,
) -> Result<Result<Chosen, Box<Promoted>>> {
    let located = larder.locate(id)?;
    let (kind, store, memory) = (located.kind, located.store, located.memory);
    if memory.deleted_at.is_some() {
        return Err(Error::NotFound(format!(
            "memory {} is deleted. Restore it first",
            short_id(&memory.id)
        )));
    }
    let has_note = memory.promoted_to.contains_key(target.name())
        || (store.read(|db| db.promotion(memory.number, target.name())))?.is_some();
    let reason = larder
        .candidacy(&memory)
        .or_else(|| has_note.then(|| ALREADY_PROMOTED.into()))
        .or_else(|| force.then(|| "forced".into()));
    let Some(reason) = reason else {
        let error = Some(shortfall(larder, &memory));
        return Ok(Err(Promoted::new(&memory, Status::Failed, error).into()));
    };
    Ok(Ok(Chosen {
        kind,
        store,
        memory,
        reason,
    }))
}

const ALREADY_PROMOTED: &str = "already promoted";

/// Chooses the candidates, and the promoted memories whose notes are unfinished or behind.
pub(super) fn all(
    larder: &Larder,
    target: Target,
    mut is_wanted: impl FnMut(&Candidate) -> bool,
) -> Result<Vec<Chosen>> {
    let thresholds = larder.promotion_thresholds();
    let mut chosen = Vec::new();
    for (kind, store) in larder.stores.all()? {
        let candidates = store.read(|db| db.promotion_candidates(target.name(), &thresholds))?;
        for candidate in candidates.iter().filter(|candidate| is_wanted(candidate)) {
            let memory = store.read(|db| db.memory(candidate.number))?;
            chosen.extend(memory.map(|memory| {
                Chosen {
                    kind,
                    store: store.clone(),
                    reason: larder
                        .candidacy(&memory)
                        .unwrap_or_else(|| ALREADY_PROMOTED.into()),
                    memory,
                }
            }));
        }
    }
    Ok(chosen)
}

fn shortfall(larder: &Larder, memory: &Memory) -> String {
    let settings = &larder.settings.notes.promotion;
    let why = match &memory.superseded_by {
        Some(newer) => format!("it is superseded by {}", short_id(newer)),
        None => format!(
            "its use count is {} and its last use was on {}. A candidate has {} uses, one of them \
             in the last {} days, or importance 1 and {} uses",
            memory.use_count,
            memory.last_used_at.date(),
            settings.min_uses,
            settings.recent_days,
            settings.pinned_min_uses
        ),
    };
    format!("not a candidate: {why}. Use force to promote it anyway")
}
