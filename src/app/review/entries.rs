//! The entries of the review queue, each with the commands that would settle it.

use serde::Serialize;

use super::noisy::Noise;
use super::{OutdatedNote, PromotionRule};
use crate::app::Larder;
use crate::model::{Memory, StoreKind, Timestamp, short_id};
use crate::staleness::{FileChange, Staleness};
use crate::text::{one_line, shorten};

const EXCERPT_CHARS: usize = 200;
const CONTENT_CHARS: usize = 1000;

#[derive(Debug, Serialize)]
pub struct ReviewEntry {
    pub id: String,
    pub store: StoreKind,
    pub scope: String,
    pub title: String,
    /// The text, shortened if it is long.
    pub content: String,
    pub revision: u32,
    pub updated_at: Timestamp,
    pub confirmed_at: Timestamp,
    pub last_used_at: Timestamp,
    pub use_count: u32,
    pub strength: f64,
}

#[derive(Debug, Serialize)]
pub struct Suggestion {
    pub purpose: &'static str,
    /// The command line, quoted for a POSIX shell.
    pub command: String,
}

#[derive(Debug, Serialize)]
pub struct Stale {
    #[serde(flatten)]
    pub entry: ReviewEntry,
    pub stale: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub likely_wrong: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cites: Vec<String>,
    pub changes: Vec<FileChange>,
    /// Whether confirming would keep every tie, rather than ask for new lines.
    pub can_confirm: bool,
    /// All of its files that are still there, changed or not.
    pub present_files: Vec<String>,
    pub commands: Vec<Suggestion>,
}

#[derive(Debug, Serialize)]
pub struct Duplicate {
    pub newer: DuplicateSide,
    pub older: DuplicateSide,
    pub commands: Vec<Suggestion>,
}

#[derive(Debug, Serialize)]
pub struct DuplicateSide {
    #[serde(flatten)]
    pub entry: ReviewEntry,
    /// The text around the first place where the two differ.
    pub excerpt: String,
    pub can_supersede: bool,
}

/// An entry that says why it is listed.
#[derive(Debug, Serialize)]
pub struct WithReason {
    #[serde(flatten)]
    pub entry: ReviewEntry,
    pub reason: String,
    pub commands: Vec<Suggestion>,
}

#[derive(Debug, Serialize)]
pub struct Faded {
    #[serde(flatten)]
    pub entry: ReviewEntry,
    pub commands: Vec<Suggestion>,
}

#[derive(Debug, Serialize)]
pub struct Noisy {
    #[serde(flatten)]
    pub entry: ReviewEntry,
    /// The trigger whose stops are overridden. Without one, it is a file that brings the memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
    pub reason: String,
    pub commands: Vec<Suggestion>,
}

type Stored = (StoreKind, Memory);

pub(super) struct Describer<'a> {
    pub larder: &'a Larder,
    pub store_flags: &'a [String],
}

impl Describer<'_> {
    pub fn stale(&self, stored @ (_, memory): &Stored, staleness: &Staleness) -> Stale {
        let (larder, id) = (self.larder, self.name(memory));
        let renewed = larder.worktree.renewed_refs(memory, staleness);
        let can_confirm = renewed.is_ok_and(|refs| refs.lost.is_empty());
        // No command holds a file's name, so none depends on a folder, and no name can forge one.
        let confirm = if can_confirm {
            self.command("still true", &["touch", id, "--confirm"])
        } else {
            self.command("true, but untie", &["touch", id, "--confirm", "--untie"])
        };
        Stale {
            entry: self.entry(stored),
            stale: staleness.stale_files(),
            likely_wrong: staleness.is_likely_wrong(),
            cites: staleness.cites_now(memory),
            changes: larder.worktree.changes(memory, staleness),
            present_files: staleness.present_files(memory),
            can_confirm,
            commands: vec![confirm, self.command("no longer true", &["delete", id])],
        }
    }

    pub fn outdated(&self, mut note: OutdatedNote) -> OutdatedNote {
        if note.can_restore {
            note.commands
                .push(self.command("true after all", &["restore", &note.id]));
        }
        note
    }

    pub fn duplicate(&self, newer: &Stored, older: &Stored) -> Duplicate {
        let (new_id, old_id) = (self.name(&newer.1), self.name(&older.1));
        let (newer, older) = (
            self.duplicate_side(newer, older),
            self.duplicate_side(older, newer),
        );
        let keep = |purpose, kept, retired| self.command(purpose, &["merge", kept, retired]);
        let commands = [
            newer
                .can_supersede
                .then(|| keep("keep the newer", new_id, old_id)),
            older
                .can_supersede
                .then(|| keep("keep the older", old_id, new_id)),
            Some(self.command("both are true", &["relate", new_id, old_id])),
        ];
        Duplicate {
            newer,
            older,
            commands: commands.into_iter().flatten().collect(),
        }
    }

    pub fn with_secret(&self, stored @ (_, memory): &Stored, kinds: &[&str]) -> WithReason {
        let id = self.name(memory);
        WithReason {
            entry: self.entry(stored),
            reason: format!(
                "holds a secret ({}), so sync leaves it out",
                kinds.join(", ")
            ),
            commands: vec![
                self.command("redact", &["redact", id]),
                self.command("erase", &["delete", id, "--hard"]),
            ],
        }
    }

    pub fn faded(&self, stored @ (_, memory): &Stored) -> Faded {
        let id = self.name(memory);
        let commands = vec![
            self.command("keep", &["touch", id]),
            self.command("drop", &["delete", id]),
        ];
        Faded {
            entry: self.entry(stored),
            commands,
        }
    }

    pub fn noisy(&self, noise: Noise) -> Noisy {
        let memory = &noise.stored.1;
        let write = ["write", "--id", self.name(memory)];
        let without = |trigger: &String| {
            let others = memory.fields.when.iter().filter(|other| *other != trigger);
            let mut flags: Vec<&str> = others.flat_map(|other| ["--when", other]).collect();
            if flags.is_empty() {
                flags = vec!["--when", ""];
            }
            self.command("drop trigger", &[&write, &*flags].concat())
        };
        let mute = self.command("mute", &[&write[..], &["--muted"]].concat());
        Noisy {
            entry: self.entry(&noise.stored),
            commands: noise.trigger.iter().map(without).chain([mute]).collect(),
            trigger: noise.trigger,
            reason: noise.reason,
        }
    }

    pub fn promotable(&self, stored @ (_, memory): &Stored, rule: &PromotionRule) -> WithReason {
        WithReason {
            entry: self.entry(stored),
            reason: rule.candidacy(memory).unwrap_or_default(),
            commands: vec![self.command("promote", &["promote", self.name(memory)])],
        }
    }

    fn entry(&self, (store, memory): &Stored) -> ReviewEntry {
        ReviewEntry {
            id: memory.id.clone(),
            store: *store,
            scope: memory.fields.scope.clone(),
            title: memory.fields.shown_title(),
            content: shorten(&memory.fields.content, CONTENT_CHARS),
            confirmed_at: memory.confirmed_at,
            revision: memory.revision,
            updated_at: memory.updated_at,
            last_used_at: memory.last_used_at,
            use_count: memory.use_count,
            strength: self.larder.strength(memory, Timestamp::now()),
        }
    }

    fn duplicate_side(&self, one: &Stored, other: &Stored) -> DuplicateSide {
        DuplicateSide {
            entry: self.entry(one),
            excerpt: where_it_differs(&one.1.fields.content, &other.1.fields.content),
            // Other projects rely on a global memory.
            can_supersede: one.0 == StoreKind::Global || other.0 == StoreKind::Project,
        }
    }

    /// Returns the short id, unless that would name another memory too.
    fn name<'m>(&self, memory: &'m Memory) -> &'m str {
        let short = short_id(&memory.id);
        match self.larder.locate(short) {
            Ok(found) if found.memory.id == memory.id => short,
            _ => &memory.id,
        }
    }

    fn command(&self, purpose: &'static str, arguments: &[&str]) -> Suggestion {
        let flags = self.store_flags.iter().map(String::as_str);
        let words = ["larder"]
            .into_iter()
            .chain(flags)
            .chain(arguments.iter().copied());
        // Only a NUL cannot be quoted, and no id or path holds one.
        Suggestion {
            purpose,
            command: shlex::try_join(words).unwrap_or_default(),
        }
    }
}

fn where_it_differs(text: &str, other: &str) -> String {
    const LEAD_WORDS: usize = 12;
    let same = text
        .split_whitespace()
        .zip(other.split_whitespace())
        .take_while(|(a, b)| a == b)
        .count();
    let text = one_line(text);
    if same <= LEAD_WORDS || text.chars().count() <= EXCERPT_CHARS {
        return shorten(&text, EXCERPT_CHARS);
    }
    let rest = text
        .splitn(same - LEAD_WORDS + 1, ' ')
        .last()
        .unwrap_or_default();
    shorten(&format!("…{rest}"), EXCERPT_CHARS)
}
