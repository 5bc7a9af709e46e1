//! Which memories are promoted, and why.

use std::sync::Arc;

use super::outbox::{self, Candidate, Promotion};
use super::{HeldBack, Promoted};
use crate::app::Larder;
use crate::config::notes::Target;
use crate::error::{Error, Result};
use crate::model::{Memory, StoreKind, short_id};
use crate::notes::Status;
use crate::store::Store;
use crate::text::one_line;

pub(super) struct Chosen {
    pub kind: StoreKind,
    pub store: Arc<Store>,
    pub memory: Memory,
    pub reason: String,
}

impl Chosen {
    pub fn promotion(&self, target: Target) -> Result<Option<Promotion>> {
        let number = self.memory.number;
        self.store
            .read(|db| outbox::promotion(db, number, target.name()))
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
    if let Some(why) = hold(larder, &memory).filter(|_| !force) {
        let error = Some(format!(
            "not a candidate: {why}. Use force to promote it anyway"
        ));
        return Ok(Err(Promoted::new(&memory, Status::Failed, error).into()));
    }
    let has_note = memory.promoted_to.contains_key(target.name())
        || (store.read(|db| outbox::promotion(db, memory.number, target.name())))?.is_some();
    let rule = larder.promotion_rule()?;
    let reason = rule
        .candidacy(&memory)
        .or_else(|| has_note.then(|| ALREADY_PROMOTED.into()))
        .or_else(|| force.then(|| "forced".into()));
    let Some(reason) = reason else {
        let error = Some(format!(
            "not a candidate: {}. Use force to promote it anyway",
            rule.shortfall(&memory)
        ));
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

/// Chooses the candidates, and the promoted memories whose notes are unfinished or behind. Those
/// that may no longer be true are returned apart.
pub(super) fn all(
    larder: &Larder,
    target: Target,
    mut is_wanted: impl FnMut(&Candidate) -> bool,
) -> Result<(Vec<Chosen>, Vec<HeldBack>)> {
    let rule = larder.promotion_rule()?;
    let (mut chosen, mut held) = (Vec::new(), Vec::new());
    for (kind, store) in larder.stores().all()? {
        let candidates = store.read(|db| outbox::promotion_candidates(db, target.name(), &rule))?;
        for candidate in candidates.iter().filter(|candidate| is_wanted(candidate)) {
            let Some(mut memory) = store.read(|db| db.memory(candidate.number))? else {
                continue;
            };
            match hold(larder, &memory) {
                Some(reason) => {
                    larder.redact(&mut memory.fields);
                    held.push(HeldBack {
                        title: memory.fields.shown_title(),
                        memory_id: memory.id,
                        revision: memory.revision,
                        reason,
                    });
                }
                None => chosen.push(Chosen {
                    kind,
                    store: store.clone(),
                    reason: rule
                        .candidacy(&memory)
                        .unwrap_or_else(|| ALREADY_PROMOTED.into()),
                    memory,
                }),
            }
        }
    }
    Ok((chosen, held))
}

/// Returns why a memory must not be written to a note unless that is forced.
fn hold(larder: &Larder, memory: &Memory) -> Option<String> {
    if let Some(newer) = &memory.superseded_by {
        return Some(format!("it is superseded by {}", short_id(newer)));
    }
    if larder.find_secrets(&memory.fields).is_some() {
        let id = short_id(&memory.id);
        return Some(format!("it holds a secret. Run `larder redact {id}` first"));
    }
    let stale = larder.tracer().check(memory).stale_files();
    (!stale.is_empty()).then(|| {
        format!(
            "it is stale, since {} changed. Confirm or correct it first",
            one_line(&stale.join(", "))
        )
    })
}
