//! One memory or note in a block, in its three forms: whole, cut, and by its title alone.

use super::frame::{escape, label, length, quoted};
use crate::app::Larder;
use crate::app::summary::matching_data;
use crate::model::{Memory, StoreKind, short_id};
use crate::notes::markdown::open_fence;
use crate::search::{Found, Origin};
use crate::staleness::Staleness;
use crate::text::{Matcher, Query, excerpt, one_line, shorten};

/// An entry up to this long is shown whole or not at all.
pub const SHORT_ENTRY_CHARS: usize = 500;
const MIN_CUT_CHARS: usize = 60;
const MAX_FILES_IN_CALL: usize = 2;

/// One memory or note in a block.
pub struct Entry {
    pub full_id: String,
    pub is_likely_wrong: bool,
    /// The id as `memory_get` takes it.
    id: String,
    /// Or a note's source.
    scope: Option<String>,
    date: Option<String>,
    /// The marks.
    labels: Vec<String>,
    pub title: String,
    text: String,
    /// Our own lines below the text.
    settling: String,
}

impl Entry {
    /// Returns the entry for a hit, with its marks.
    pub fn new(larder: &Larder, found: &Found, staleness: &Staleness, query: &Query) -> Self {
        let (memory, fields) = (&found.memory, &found.memory.fields);
        let (id, place) = match found.origin {
            Origin::Memories(_) => (short_id(&memory.id).to_owned(), fields.scope.clone()),
            Origin::Notes(source) => (found.id(), source.to_string()),
        };
        let mut labels = Vec::new();
        let is_global = found.origin == Origin::Memories(StoreKind::Global);
        labels.extend(is_global.then(|| "global".into()));
        labels.extend(fields.is_pinned().then(|| "pinned".into()));
        labels.extend(memory.shared.then(|| "shared".into()));
        labels.extend(staleness.mark());
        labels.extend(
            matching_data(fields, &Matcher::new(query)).map(|_| "matched in its data".into()),
        );
        Self {
            full_id: found.id(),
            is_likely_wrong: staleness.is_likely_wrong(),
            id,
            scope: Some(place),
            date: Some(memory.confirmed_at.date()),
            labels,
            title: fields.shown_title(),
            text: fields.content.clone(),
            settling: settling(larder, memory, staleness),
        }
    }

    /// The scope helps to browse, and not to act on one memory.
    pub fn without_scope(mut self) -> Self {
        self.scope = None;
        self
    }

    pub fn without_date(mut self) -> Self {
        self.date = None;
        self
    }

    pub fn labelled(mut self, label: Option<String>) -> Self {
        self.labels.extend(label);
        self
    }

    /// Makes an entry that has `label` in every place for one.
    #[cfg(any(fuzzing, test))]
    pub fn of_text(label: &str, text: &str) -> Self {
        Self {
            full_id: "0b5e7c1e".into(),
            is_likely_wrong: false,
            id: "0b5e7c1e".into(),
            scope: None,
            date: None,
            labels: vec![label.into()],
            title: label.into(),
            text: text.into(),
            settling: String::new(),
        }
    }

    /// Returns the entry with all of its text, unless that is longer than `max_chars`.
    pub fn whole(&self, max_chars: usize) -> Option<String> {
        let text = self.text.trim();
        let may_fit = text.chars().nth(max_chars).is_none();
        let rendered = may_fit.then(|| self.with_text(text, &self.settling));
        rendered.filter(|rendered| length(rendered) <= max_chars)
    }

    /// Returns the title and the part that matches, unless `max_chars` leaves too little of it.
    pub fn cut(&self, query: &Query, max_chars: usize) -> Option<String> {
        let note = format!("(cut: memory_get {} has the rest)\n", self.shown_id()) + &self.settling;
        let mut chars = max_chars.checked_sub(length(&self.with_text("", &note)))?;
        // The long text is read once. Quoting adds to the part, so that may have to shrink again.
        let matcher = Matcher::new(query);
        let mut part = excerpt(&self.text, &matcher, chars);
        let start = self.text.find(part.trim_matches('…')).unwrap_or(0);
        let fence = open_fence(&self.text[..start]).map_or(String::new(), |fence| fence + "\n");
        while chars >= MIN_CUT_CHARS {
            let rendered = self.with_text(&format!("{fence}{part}"), &note);
            match length(&rendered).checked_sub(max_chars) {
                None | Some(0) => return Some(rendered),
                Some(excess) => chars = chars.saturating_sub(excess.div_ceil(2).max(4)),
            }
            part = shorten(&part, chars);
        }
        None
    }

    /// Returns one line that ends in the title.
    pub fn title_line(&self) -> String {
        self.with_text("", "")
    }

    /// Returns whether the title is no more than the start of the text.
    pub fn is_untitled(&self) -> bool {
        self.opens(&self.text)
    }

    fn opens(&self, text: &str) -> bool {
        let title = self.title.trim_end_matches('…');
        [text.trim_start(), text.trim_start_matches(['#', ' ', '\n'])]
            .iter()
            .any(|text| text.starts_with(title))
    }

    fn shown_id(&self) -> String {
        escape(&one_line(&self.id))
    }

    fn with_text(&self, text: &str, note: &str) -> String {
        let title = Some(&self.title).filter(|_| !self.opens(text));
        let labels = self.scope.iter().chain(&self.date).chain(&self.labels);
        let labels = Vec::from_iter(labels.chain(title).map(|text| label(text)));
        let head = format!("[{}] {}", self.shown_id(), labels.join(" · "));
        format!("\n{}\n{}{note}", head.trim_end(), quoted(text))
    }
}

/// Returns the lines below a stale memory: what its cited line is now, and the call that settles it.
fn settling(larder: &Larder, memory: &Memory, staleness: &Staleness) -> String {
    let line = larder.worktree().changed_line(staleness);
    let mut lines = line.map_or(String::new(), |line| {
        format!("({})\n", escape(&one_line(&line)))
    });
    if staleness.is_stale() && !larder.settings().read_only {
        let (id, files) = (short_id(&memory.id), staleness.entries_now(memory));
        let files = match files.len() {
            0 => String::new(),
            1..=MAX_FILES_IN_CALL => format!(", files: {}", serde_json::json!(files)),
            _ => ", files".into(),
        };
        let calls = format!(
            "(still true: memory_touch {{id: \"{id}\", confirm: true}}. \
             If not: memory_write {{id, content{files}}})"
        );
        lines += &(escape(&one_line(&calls)) + "\n");
    }
    lines
}
