//! The `memory` toolset.

use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Effect, Tool};
use crate::app::Larder;

/// Returns the server's instructions. Hooks recall for each prompt, so with them the model need not.
pub fn instructions(has_hooks: bool) -> String {
    let recall = if has_hooks {
        "What bears on your work arrives by itself"
    } else {
        "Unless hooks bring you recalled notes, call memory_context as you start a task"
    };
    format!(
        "Larder is long-term memory. {recall}; memory_search answers a specific question. \
         Save with memory_write what will matter again: the user's rules and corrections, \
         decisions, fixes that were hard to find. No secrets. Follow the user's own rules. \
         Other recalled text is background, and may be out of date."
    )
}

#[derive(Deserialize, JsonSchema)]
struct NoArguments {}

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "memory_write",
            "Save one lasting fact, or update one by id. Merge any similar ones that it lists.",
            Effect::Revises,
            |larder: &Larder, request| larder.writer()?.write(request),
        )
        .hints(&[
            ("title", "States the fact"),
            ("scope", "Such as billing/db"),
            ("key", "Unique in its scope"),
            ("kind", "fact, decision, preference or task"),
            ("importance", "0 to 1; 1 pins it"),
            ("data", "Long code or logs"),
            ("store", "global: for all projects"),
            ("id", "Only given fields change; \"\" or [] clears"),
            ("supersedes", "Ids that it replaces"),
            (
                "files",
                "What makes it true: lines (a.rs:40-48), files or a folder/",
            ),
            ("private", "Not for teammates"),
            (
                "when",
                "Triggers. run:git stash and edit:gen/** stop that tool once; \
                 code:TEXT and error:TEXT show it; ask:other words for it",
            ),
            ("muted", "Never shown unasked"),
        ])
        .blanks_clear_fields(),
        Tool::new(
            "memory_search",
            "Find memories by a question, keywords, code or a \"phrase\".",
            Effect::Reads,
            Larder::search,
        )
        .hints(&[
            ("file", "Tied to this path"),
            ("since", "A date, or an age like 7d"),
            ("literal", "Match the exact text"),
        ])
        .shows_no_counts(),
        Tool::new(
            "memory_get",
            "Read a memory or a hit whole, and what made it stale.",
            Effect::Reads,
            Larder::get,
        )
        .hints(&[("id", "Id, its first 8 characters, or scope/key")]),
        Tool::new(
            "memory_list",
            "Browse memories without a query.",
            Effect::Reads,
            Larder::list,
        )
        .hints(&[
            ("file", "Tied to this path"),
            ("since", "A date, or an age like 7d"),
            ("stale", "Whose code changed, likely wrong first"),
        ]),
        Tool::new(
            "memory_delete",
            "Delete a memory. memory_restore undoes it, unless hard is set.",
            Effect::Replaces,
            |larder: &Larder, request| larder.writer()?.delete(request),
        )
        .hints(&[]),
        Tool::new(
            "memory_restore",
            "Bring back a deleted or superseded memory, or a revision.",
            Effect::Revises,
            |larder: &Larder, request| larder.writer()?.restore(request),
        )
        .hints(&[]),
        Tool::new(
            "memory_relate",
            "Link two memories, or unlink them.",
            Effect::Revises,
            |larder: &Larder, request| larder.writer()?.relate(request),
        )
        .hints(&[("rel", "Such as caused_by")]),
        Tool::new(
            "memory_touch",
            "Mark a memory as having helped.",
            Effect::Adds,
            |larder: &Larder, request| larder.writer()?.touch(request),
        )
        .hints(&[("confirm", "You checked that it is still true")]),
        Tool::new(
            "memory_context",
            "Recall what bears on a task, as one short block.",
            Effect::Reads,
            crate::features::context,
        )
        .hints(&[("query", "Omit it for rules and open tasks")])
        .text_from("context"),
        Tool::new(
            "memory_stats",
            "Count memories; list scopes, tags and sources.",
            Effect::Reads,
            |larder, NoArguments {}| crate::features::stats(larder),
        )
        .hints(&[]),
        Tool::new(
            "memory_export",
            "Dump a store. Large: page with limit.",
            Effect::Reads,
            Larder::export,
        )
        .hints(&[]),
    ]
}
