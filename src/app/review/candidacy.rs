//! Which memories are used enough to deserve a note. Review lists them, and promotion writes them.

use std::collections::HashMap;

use crate::app::Larder;
use crate::error::Result;
use crate::model::{Memory, Timestamp};
use crate::store::Tally;
use crate::text::counted;

/// A memory that opens conversations keeps its trigger from firing, and so gains no more uses.
const MIN_OPENINGS: u32 = 10;

pub const NO_TARGET: &str = "nothing is set up to promote to. Set bear_enabled = true or \
                             obsidian_vault = \"FOLDER\" in the settings file that `larder doctor` names";

/// What makes a memory a candidate for promotion.
pub struct PromotionRule {
    pub min_uses: u32,
    /// One of the `min_uses` must be this recent.
    pub used_since: Timestamp,
    /// A memory of importance 1 needs only this many uses, however old.
    pub pinned_min_uses: u32,
    /// The memories that their triggers have put in enough opening blocks, with how many, by id.
    pub learned: HashMap<String, u32>,
}

impl Larder {
    /// Returns the rule as the settings and the stores give it now.
    pub fn promotion_rule(&self) -> Result<PromotionRule> {
        let settings = &self.settings.notes.promotion;
        let used_since = Timestamp::now().plus_days(-settings.recent_days);
        let mut learned = HashMap::new();
        for (_, store) in self.stores.all()? {
            let opened = store.read(|db| db.tallied(Tally::Learned, MIN_OPENINGS))?;
            let recent = opened.into_iter().filter(|one| one.last_at >= used_since);
            learned.extend(recent.map(|one| (one.id, one.conversations)));
        }
        Ok(PromotionRule {
            min_uses: settings.min_uses,
            used_since,
            pinned_min_uses: settings.pinned_min_uses,
            learned,
        })
    }

    pub fn has_promotion_target(&self) -> bool {
        self.settings.notes.has_bear() || self.settings.notes.has_obsidian()
    }
}

impl PromotionRule {
    /// Returns why the memory is a candidate for promotion, or `None` if it is not one.
    pub fn candidacy(&self, memory: &Memory) -> Option<String> {
        let uses = memory.use_count;
        let by_use = if uses >= self.min_uses && memory.last_used_at >= self.used_since {
            let last = memory.last_used_at.date();
            Some(format!("{uses} uses, the last on {last}"))
        } else if memory.fields.is_pinned() && uses >= self.pinned_min_uses {
            Some(format!("importance 1, with {uses} uses"))
        } else {
            None
        };
        let by_triggers = self.learned.get(&memory.id).map(|count| {
            format!("its triggers kept firing, so it has opened {count} conversations")
        });
        let reasons: Vec<String> = by_use.into_iter().chain(by_triggers).collect();
        (memory.is_current() && !reasons.is_empty()).then(|| reasons.join("; "))
    }

    /// Says how far a memory that is no candidate is from being one.
    pub fn shortfall(&self, memory: &Memory) -> String {
        let needed = if memory.fields.is_pinned() {
            self.pinned_min_uses.min(self.min_uses)
        } else {
            self.min_uses
        };
        let (uses, last) = (memory.use_count, memory.last_used_at.date());
        match needed.saturating_sub(uses) {
            0 => format!("it has not been used since {last}, and needs one more use"),
            more => format!("it has {}, and needs {more} more", counted(uses, "use")),
        }
    }
}
