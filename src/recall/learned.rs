//! The memories that keep being needed, which come before they are needed again.

use std::cmp::Reverse;

use super::stored;
use crate::app::Larder;
use crate::error::Result;
use crate::search::Found;
use crate::store::opening::Need;

/// So many open every conversation, and up to [`MAX`] do where the block has room to spare.
pub const MIN: usize = 4;
pub const MAX: usize = 8;
const MIN_CONVERSATIONS: u32 = 2;
const MAX_READ: usize = 50;
/// Taken as conversations without need, so that early luck does not hold a place for good.
const UNSEEN_CONVERSATIONS: u32 = 40;

/// Returns the memories that most conversations needed, and of equals the one needed last first.
/// Rules come last, since they have a place of their own.
pub fn memories(larder: &Larder) -> Result<Vec<Found>> {
    let mut all = Vec::new();
    for (kind, store) in stored::stores(larder) {
        let db = store.reader()?;
        for need in db.needs(MIN_CONVERSATIONS, MAX_READ)? {
            let found = stored::read(&db, kind, need.number)?;
            all.extend(found.map(|found| (need, found)));
        }
    }
    all.sort_by_key(|(need, _)| Reverse((times_needed(need), need.last_fired_at)));
    let is_rule = |found: &Found| {
        let fields = &found.memory.fields;
        fields.is_pinned() || fields.kind == "preference"
    };
    all.sort_by_key(|(_, found)| is_rule(found));
    // One that gives up a sure place to another still comes before any newcomer.
    if let Some(rest) = all.get_mut(MIN..) {
        rest.sort_by_key(|(need, _)| !need.is_learned);
    }
    Ok(all.into_iter().map(|(_, found)| found).collect())
}

/// A memory that works keeps its trigger quiet. So the quiet conversations that it opened count at
/// the rate at which it fired in the others, but for the first firing, which may be chance.
fn times_needed(need: &Need) -> u32 {
    let others = need.conversations.saturating_sub(need.quiet);
    need.fired + need.quiet * (need.fired - 1) / (others + UNSEEN_CONVERSATIONS)
}
