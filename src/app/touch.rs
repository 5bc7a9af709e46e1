//! Counting uses, which is what keeps a memory from fading.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Larder;
use crate::error::Result;
use crate::model::{Memory, Timestamp};
use crate::rank::Usage;
use crate::store::Store;

#[derive(Debug, Deserialize, JsonSchema, clap::Args)]
pub struct TouchRequest {
    #[arg(help = super::get::ID_HELP)]
    pub id: String,
}

#[derive(Debug, Serialize)]
pub struct TouchReply {
    pub id: String,
    pub use_count: u32,
    pub strength: f64,
}

impl Larder {
    /// Counts a use of a memory.
    pub fn touch(&self, request: TouchRequest) -> Result<TouchReply> {
        self.refuse_if_read_only()?;
        let (located, now) = (self.locate(&request.id)?, Timestamp::now());
        let memory = located.store.write(|tx| {
            let mut memory = located.reread(tx)?;
            if memory.deleted_at.is_some() {
                return Err(located.deleted_error());
            }
            memory.use_count = memory.use_count.saturating_add(1);
            memory.last_used_at = now;
            tx.save(&mut memory, now).map(|()| memory)
        })?;
        Ok(TouchReply {
            strength: self.strength(&memory, now),
            id: memory.id,
            use_count: memory.use_count,
        })
    }

    /// Returns the memory's strength, rounded for display.
    pub fn strength(&self, memory: &Memory, now: Timestamp) -> f64 {
        let strength = Usage::of(memory).strength(now, self.settings.half_life_days);
        (strength * 1e6).round() / 1e6
    }

    /// Counts a read as a use, at most once an hour, and only if that takes no waiting.
    pub fn count_read(&self, store: &Store, memory: &mut Memory, now: Timestamp) {
        let was_counted = memory.use_count > 0
            && now.days_since(memory.last_used_at) < Memory::DAYS_BETWEEN_COUNTED_USES;
        if was_counted || self.settings.read_only || memory.deleted_at.is_some() {
            return;
        }
        if store.write_if_free(|tx| tx.count_hourly_use(memory.number, now)) == Some(true) {
            memory.use_count = memory.use_count.saturating_add(1);
            memory.last_used_at = now;
        }
    }
}
