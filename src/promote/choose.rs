//! Which memories are promoted, and why.

use std::sync::Arc;

use super::Promoted;
use super::outbox::{Candidate, Promotion, Thresholds};
use crate::app::Larder;
use crate::bear::tools::Status;
use crate::config::notes::Target;
use crate::error::{Error, Result};
use crate::model::{Memory, StoreKind, Timestamp, short_id};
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

/// The inner error is the result for a memory that is not a candidate.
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
    let reason = candidacy(larder, &memory)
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

/// The candidates, and the promoted memories whose notes are unfinished or behind.
pub(super) fn all(
    larder: &Larder,
    target: Target,
    mut is_wanted: impl FnMut(&Candidate) -> bool,
) -> Result<Vec<Chosen>> {
    let thresholds = thresholds(larder);
    let mut chosen = Vec::new();
    for (kind, store) in larder.stores.all()? {
        let nominees = store.read(|db| db.nominees(target.name(), &thresholds))?;
        for nominee in nominees.iter().filter(|nominee| is_wanted(nominee)) {
            let memory = store.read(|db| db.memory(nominee.number))?;
            chosen.extend(memory.map(|memory| Chosen {
                kind,
                store: store.clone(),
                reason: candidacy(larder, &memory).unwrap_or_else(|| ALREADY_PROMOTED.into()),
                memory,
            }));
        }
    }
    Ok(chosen)
}

fn thresholds(larder: &Larder) -> Thresholds {
    let settings = &larder.settings.notes.promotion;
    Thresholds {
        min_uses: settings.min_uses,
        used_since: Timestamp::now().plus_days(-settings.recent_days),
        pinned_min_uses: settings.pinned_min_uses,
    }
}

/// Why a memory is a candidate, if it is one.
pub fn candidacy(larder: &Larder, memory: &Memory) -> Option<String> {
    let (thresholds, uses) = (thresholds(larder), memory.use_count);
    if !memory.is_current() {
        None
    } else if uses >= thresholds.min_uses && memory.last_used_at >= thresholds.used_since {
        Some(format!(
            "{uses} uses, the last on {}",
            memory.last_used_at.date()
        ))
    } else if memory.fields.importance >= 1.0 && uses >= thresholds.pinned_min_uses {
        Some(format!("importance 1, with {uses} uses"))
    } else {
        None
    }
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
