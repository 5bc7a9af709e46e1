//! Where a note holds code, in which a `#` is no tag.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// Fenced blocks and spans within one line, in order. Bear has no indented code.
pub(super) struct Code(Vec<Range<usize>>);

impl Code {
    pub fn of(text: &str) -> Self {
        if !text.contains('`') && !text.contains("~~~") {
            return Self(Vec::new());
        }
        let events = Parser::new(text).into_offset_iter();
        let ranges = events.filter_map(|(event, range)| match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => Some(range),
            Event::Code(_) if !text[range.clone()].contains('\n') => Some(range),
            _ => None,
        });
        Self(ranges.collect())
    }

    pub fn covers(&self, position: usize) -> bool {
        let next = self.0.partition_point(|range| range.end <= position);
        self.0
            .get(next)
            .is_some_and(|range| range.start <= position)
    }
}

/// The fence that would swallow whatever is written below `text`.
pub fn open_fence(text: &str) -> Option<String> {
    let probe = format!("{text}\n\nx");
    let last = Code::of(&probe).0.pop()?;
    let opening = probe[last.clone()].trim_start();
    let mark = opening.chars().next().filter(|_| last.end == probe.len())?;
    Some(opening.chars().take_while(|c| *c == mark).collect())
}

/// `text` in a block that nothing in it can close.
pub(super) fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max();
    let fence = "`".repeat(longest_run.unwrap_or(0).max(2) + 1);
    let text = text.strip_suffix('\n').unwrap_or(text);
    format!("{fence}\n{text}\n{fence}")
}
