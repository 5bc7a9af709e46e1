//! The opening block: what a conversation should know before there is a task to search for.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::block::outline::{self, Rank, Section};
use super::block::{Block, Entry, label, length};
use super::{Answer, Reason, Recalled, learned, stored};
use crate::activity::Cause;
use crate::app::Larder;
use crate::app::notes::files::OpeningNotes;
use crate::error::Result;
use crate::model::{Memory, Timestamp};
use crate::search::Found;
use crate::store::opening::{MAX_COUNTED, Selection};
use crate::store::{Db, Filter};
use crate::text::{Query, counted};

/// The usual length of the block, in characters.
pub const DEFAULT_MAX_CHARS: usize = 4000;
/// A hook's block grows to this for the user's rules. Clients put a longer one in a file.
pub const MAX_HOOK_CHARS: usize = 8000;
/// A task that nobody has written or confirmed for this long is no longer taken to be open.
const TASK_DAYS: f64 = 14.0;
const DECISION_DAYS: f64 = 30.0;
/// The most tasks, and the most decisions, that are shown with their text.
const MAX_RECENT: usize = 5;
/// The most titles of other memories, and how many are read in each order to choose them.
const MAX_TITLES: usize = 30;
/// The most notes of the `files` source that are read, of preferences and of others.
pub const MAX_NOTES: usize = 40;
/// About what the frame and the last lines take.
const FRAME_CHARS: usize = 250;
/// No entry is shorter, so the budget bounds how many are worth reading.
const MIN_ENTRY_CHARS: usize = 40;
/// Counting the scopes reads every memory, so larger stores go without.
const MAX_COUNTED_FOR_SCOPES: usize = 5000;

const PINS: Selection = Selection::Pinned { shared: false };
const PREFERENCES: Selection = Selection::Preferences { shared: false };
const SHARED_RULES: [Selection; 2] = [
    Selection::Pinned { shared: true },
    Selection::Preferences { shared: true },
];

/// What an opening block may hold.
pub struct Opening<'a> {
    pub scope: Option<String>,
    pub limit: Option<usize>,
    /// Its usual length, and the length that it may take for what comes before any title.
    pub chars: RangeInclusive<usize>,
    /// A subagent has one task, and gets only what holds for any.
    pub is_for_subagent: bool,
    pub notes: &'a OpeningNotes,
    /// The ids that the conversation has seen. They are left out, and nothing takes their place.
    pub known: &'a HashSet<String>,
}

/// Reads memories for one block, and gives each text out only once.
struct Picker<'a> {
    larder: &'a Larder,
    notes: &'a OpeningNotes,
    filter: Filter,
    now: Timestamp,
    taken: HashSet<String>,
    recalled: Vec<Recalled>,
}

/// Returns the user's rules, what keeps being needed, open tasks, and then the rest as room allows.
pub fn block(larder: &Larder, opening: &Opening) -> Result<(Block, Answer)> {
    // A note has no scope.
    let no_notes = OpeningNotes::default();
    let notes = opening.scope.as_ref().map_or(opening.notes, |_| &no_notes);
    let mut picker = Picker {
        larder,
        notes,
        filter: Filter {
            scope: opening.scope.clone(),
            ..Filter::default()
        },
        now: Timestamp::now(),
        taken: HashSet::new(),
        recalled: Vec::new(),
    };
    let mut sections = picker.for_any_task(opening.chars.end() / MIN_ENTRY_CHARS + 1)?;
    let (usual, often_needed) = (*opening.chars.start(), sections.len() - 1);
    if !opening.is_for_subagent {
        sections.extend(picker.state_of_work()?);
    }
    while sections[often_needed].entries.len() > learned::MIN
        && outline::wanted_length(&sections, usual) + FRAME_CHARS > usual
    {
        sections[often_needed].entries.pop();
    }
    // Titles are a guess at what a conversation needs, and one that is told much already can do without.
    let is_for_hook = *opening.chars.end() > usual;
    if is_for_hook && outline::wanted_length(&sections, usual) > usual * 2 / 3 {
        sections.retain(|section| matches!(section.rank, Rank::Rules | Rank::Needed));
    }
    let mut wanted = opening.limit.unwrap_or(usize::MAX);
    for section in &mut sections {
        section.entries.truncate(wanted);
        wanted -= section.entries.len();
    }
    let total = picker.count(|db, filter| db.count_current(filter))?;
    let pins = picker.count(|db, filter| db.count_selected(PINS, filter))?;
    let preferences = picker.count(|db, filter| db.count_selected(PREFERENCES, filter))?
        + picker.preferring_notes(false).count();
    let for_scopes = usual.min(2000) / 5;
    let has_room = outline::wanted_length(&sections, usual) + 2 * for_scopes <= usual;
    let scopes = if has_room && total <= MAX_COUNTED_FOR_SCOPES && !opening.is_for_subagent {
        scope_line(larder, &picker.filter, for_scopes).unwrap_or_default()
    } else {
        String::new()
    };
    let footer = |shown: &[usize]| {
        // A note may have been imported, so the two counts are not added.
        let rest = total.max(notes.total).saturating_sub(shown.iter().sum());
        let among = [
            left_out(pins, shown[0], "pin"),
            left_out(preferences, shown[1], "preference"),
        ];
        left_out_line(rest, among.into_iter().flatten().collect()) + &scopes
    };
    let mut block = outline::render(&sections, &opening.chars, footer);
    if !opening.known.is_empty() {
        let is_new = |entry: &Entry| {
            let id = &entry.full_id;
            (block.shown.contains(id) || block.listed.contains(id)) && !opening.known.contains(id)
        };
        for section in &mut sections {
            section.entries.retain(is_new);
        }
        block = outline::render(&sections, &opening.chars, |_| String::new());
    }
    let mut answer = Answer::of(&block, Vec::new());
    if total == 0 && opening.scope.is_some() {
        let warning = larder.unknown_scope_warning(&picker.filter, None)?;
        answer.warnings.extend(warning);
    }
    answer.memories = picker.recalled;
    answer.memories.retain(|one| block.shown.contains(&one.id));
    Ok((block, answer))
}

fn scope_line(larder: &Larder, filter: &Filter, max_chars: usize) -> Result<String> {
    let mut scopes = larder.scope_counts(filter)?;
    scopes.sort_by_key(|scope| Reverse(scope.count));
    let (mut names, mut fitting) = (Vec::new(), String::new());
    for scope in &scopes {
        names.push(label(&format!("{} ({})", scope.scope, scope.count)));
        let more = match scopes.len() - names.len() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        let line = format!("\nScopes: {}{more}\n", names.join(", "));
        if length(&line) > max_chars {
            break;
        }
        fitting = line;
    }
    Ok(fitting)
}

impl Picker<'_> {
    /// Returns the pins first, the preferences second and what is often needed last.
    fn for_any_task(&mut self, max_rules: usize) -> Result<Vec<Section>> {
        let mut learned = learned::memories(self.larder)?;
        learned.retain(|found| self.is_in_scope(&found.memory));
        let needed: HashSet<String> = learned.iter().map(Found::id).collect();
        let plan = [
            ("Pinned", Rank::Rules, &[PINS][..]),
            ("The user's preferences", Rank::Rules, &[PREFERENCES]),
            (
                "From the repository or a teammate",
                Rank::Needed,
                &SHARED_RULES,
            ),
        ];
        let mut sections = Vec::new();
        for (heading, rank, selections) in plan {
            let mut found = self.read(selections, max_rules)?;
            for selection in selections {
                if let Selection::Preferences { shared } = selection {
                    found.extend(self.preferring_notes(*shared).cloned());
                }
            }
            // Where not all fit, those that keep being needed are the last to give way.
            found.sort_by_key(|one| {
                let is_pinned = one.memory.fields.is_pinned();
                Reverse((
                    is_pinned,
                    needed.contains(&one.id()),
                    one.memory.confirmed_at,
                ))
            });
            let entries = bare(self.take(&found, max_rules, true, Cause::Opening));
            sections.push(Section {
                heading,
                rank,
                entries,
            });
        }
        learned.retain(|found| !found.memory.fields.is_closed_task());
        sections.push(Section {
            heading: "Often needed here",
            rank: Rank::Needed,
            entries: bare(self.take(&learned, learned::MAX, false, Cause::Learned)),
        });
        Ok(sections)
    }

    /// Returns the open tasks, the recent decisions and the titles of the strongest others.
    fn state_of_work(&mut self) -> Result<Vec<Section>> {
        let (now, mut sections) = (self.now, Vec::new());
        let plan = [
            ("Open tasks", Rank::Needed, "task", TASK_DAYS),
            ("Recent decisions", Rank::Spare, "decision", DECISION_DAYS),
        ];
        for (heading, rank, kind, days) in plan {
            // Spare ones stand in for those that are wrong or closed.
            let recent = Selection::OfKind(kind, Some(now.plus_days(-days)));
            let mut found = self.read(&[recent], MAX_TITLES)?;
            found.retain(|found| !found.memory.fields.is_closed_task());
            found.sort_by_key(|found| Reverse(found.memory.confirmed_at));
            sections.push(Section {
                heading,
                rank,
                entries: self.take(&found, MAX_RECENT, false, Cause::Opening),
            });
        }
        let orders = [
            Selection::MostImportant,
            Selection::LastUsed,
            Selection::Newest,
        ];
        let mut found = self.read(&orders, 2 * MAX_TITLES)?;
        found.extend(self.notes.others.iter().cloned());
        let is_old_task = |memory: &Memory| {
            memory.fields.kind == "task" && now.days_since(memory.confirmed_at) > TASK_DAYS
        };
        found.retain(|found| !found.memory.fields.is_closed_task() && !is_old_task(&found.memory));
        let strength = |found: &Found| self.larder.strength(&found.memory, now);
        found.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
        let mut entries = self.take(&found, MAX_TITLES, false, Cause::Opening);
        entries.extend(self.take(&found, MAX_TITLES - entries.len(), true, Cause::Opening));
        sections.push(Section {
            heading: "Also stored (memory_get has the text)",
            rank: Rank::TitlesOnly,
            entries,
        });
        Ok(sections)
    }

    fn preferring_notes(&self, shared: bool) -> impl Iterator<Item = &Found> {
        let notes = self.notes.preferences.iter();
        notes.filter(move |note| note.memory.shared == shared)
    }

    fn is_in_scope(&self, memory: &Memory) -> bool {
        self.filter.scope.as_ref().is_none_or(|scope| {
            let rest = memory.fields.scope.strip_prefix(scope.as_str());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    }

    /// Reads the first `limit` memories of each selection in each store.
    fn read(&self, selections: &[Selection], limit: usize) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for (kind, store) in stored::stores(self.larder) {
            let (db, mut seen) = (store.reader()?, HashSet::new());
            for selection in selections {
                for number in db.select(*selection, &self.filter, limit)? {
                    if seen.insert(number) {
                        found.extend(stored::read(&db, kind, number)?);
                    }
                }
            }
        }
        Ok(found)
    }

    /// Takes the first `limit` that are not taken yet. Those that are likely wrong come last, and
    /// only `with_wrong`.
    fn take(
        &mut self,
        found: &[Found],
        limit: usize,
        with_wrong: bool,
        cause: Cause,
    ) -> Vec<Entry> {
        let mut entries = Vec::new();
        for found in found {
            if entries.len() == limit {
                break;
            }
            let fields = &found.memory.fields;
            let text = if fields.content.is_empty() {
                found.id()
            } else {
                fields.content_hash()
            };
            if self.taken.contains(&text) {
                continue;
            }
            let entry = Entry::new(
                self.larder,
                found,
                &self.larder.staleness(&found.memory),
                &Query::default(),
            );
            if with_wrong || !entry.is_likely_wrong {
                self.taken.insert(text);
                entries.push(entry);
                let reason = Reason::new(cause, "");
                self.recalled.push(Recalled::new(found, reason));
            }
        }
        entries.sort_by_key(|entry| entry.is_likely_wrong);
        entries
    }

    fn count(&self, count: impl Fn(&Db, &Filter) -> Result<u64>) -> Result<usize> {
        let stores = stored::stores(self.larder).into_iter();
        let counts = stores.map(|(_, store)| store.read(|db| count(db, &self.filter)));
        Ok(counts.sum::<Result<u64>>()? as usize)
    }
}

fn bare(entries: Vec<Entry>) -> Vec<Entry> {
    let bare = |entry: Entry| entry.without_scope().without_date();
    entries.into_iter().map(bare).collect()
}

fn left_out(total: usize, shown: usize, noun: &str) -> Option<String> {
    let at_least = if total >= MAX_COUNTED {
        "at least "
    } else {
        ""
    };
    (total > shown).then(|| format!("{at_least}{}", counted(total - shown, noun)))
}

fn left_out_line(count: usize, parts: Vec<String>) -> String {
    if count == 0 {
        return String::new();
    }

    let among = if parts.is_empty() {
        String::new()
    } else {
        format!(", including {}", parts.join(" and "))
    };
    format!("\nNot shown: {count} more{among}. memory_search finds them.\n")
}
