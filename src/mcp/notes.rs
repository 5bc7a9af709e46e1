//! The `notes` toolset: one search over everything, suggestions, and promotion.

use super::tool::{Effect, Tool};
use crate::app::Larder;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "search_unified",
            "Search memories and all sources: the user's notes, agents' files, past conversations, \
             other projects.",
            Effect::Reads,
            Larder::search_unified,
        )
        .hints(&[
            (
                "sources",
                "memory, bear, obsidian, heptabase, files, conversations, projects",
            ),
            ("stm_weight", "Of memories; default 1"),
            ("ltm_weight", "Of Obsidian"),
        ])
        .shows_no_counts(),
        Tool::with_progress(
            "memory_suggest",
            "List the user's corrections and the recurring errors in past conversations \
             that no memory covers.",
            Effect::Reads,
            crate::suggest::with_progress,
        )
        .hints(&[]),
        Tool::with_progress(
            "promote_memory",
            "Make a much-used memory a note in Bear or Obsidian. Safe to repeat.",
            Effect::Sets,
            crate::promote::promote,
        )
        .hints(&[
            ("auto_detect", "Every candidate, in place of memory_id"),
            ("force", "Even if little used or stale"),
        ])
        .alias("id", "memory_id"),
    ]
}
