//! Which memories are used enough to deserve a note. Review lists them, and promotion writes them.

use crate::app::Larder;
use crate::model::{Memory, Timestamp};

/// The use that makes a memory a candidate for promotion.
pub struct Thresholds {
    pub min_uses: u32,
    /// One of the `min_uses` must be this recent.
    pub used_since: Timestamp,
    /// A memory of importance 1 needs only this many uses, however old.
    pub pinned_min_uses: u32,
}

impl Larder {
    /// Returns the thresholds that the settings give as of now.
    pub fn promotion_thresholds(&self) -> Thresholds {
        let settings = &self.settings.notes.promotion;
        Thresholds {
            min_uses: settings.min_uses,
            used_since: Timestamp::now().plus_days(-settings.recent_days),
            pinned_min_uses: settings.pinned_min_uses,
        }
    }

    /// Returns why the memory is a candidate for promotion, or `None` if it is not one.
    pub fn candidacy(&self, memory: &Memory) -> Option<String> {
        let (thresholds, uses) = (self.promotion_thresholds(), memory.use_count);
        if !memory.is_current() {
            None
        } else if uses >= thresholds.min_uses && memory.last_used_at >= thresholds.used_since {
            let last = memory.last_used_at.date();
            Some(format!("{uses} uses, the last on {last}"))
        } else if memory.fields.importance >= 1.0 && uses >= thresholds.pinned_min_uses {
            Some(format!("importance 1, with {uses} uses"))
        } else {
            None
        }
    }
}
