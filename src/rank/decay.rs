use crate::model::fields::PINNED_IMPORTANCE;
use crate::model::{Memory, Timestamp};

/// What a memory's strength depends on.
#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub use_count: u32,
    pub last_used_at: Timestamp,
    pub importance: f64,
}

impl Usage {
    pub fn of(memory: &Memory) -> Self {
        Self {
            use_count: memory.use_count,
            last_used_at: memory.last_used_at,
            importance: memory.fields.importance,
        }
    }

    pub fn strength(self, now: Timestamp, half_life_days: f64) -> f64 {
        let half_lives = now.days_since(self.last_used_at) / half_life_days;
        let fading = if self.importance >= PINNED_IMPORTANCE {
            1.0
        } else {
            (-half_lives).exp2()
        };
        (f64::from(self.use_count) + 1.0).powf(0.6) * fading * (0.5 + self.importance)
    }
}

/// Returns a factor so close to 1 that strength only reorders near-ties.
pub fn tie_break(strength: f64) -> f64 {
    1.0 + 0.04 * (strength / (1.0 + strength) - 0.5)
}
