use std::ops::Range;

use serde::Serialize;

/// Plain and marked text in turns, starting with plain. The page needs no offsets, which JavaScript
/// counts differently, and no markup.
#[derive(Debug, Serialize)]
pub struct Marked(Vec<String>);

impl Marked {
    /// Marks byte ranges, given in order. Those that overlap or have only spaces between are one.
    pub fn new(text: &str, marks: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut parts: Vec<String> = Vec::new();
        let mut done = 0;
        for mark in marks {
            if mark.is_empty() || mark.end <= done {
                continue;
            }
            let between = &text[done..mark.start.max(done)];
            match parts.last_mut() {
                Some(last) if between.trim().is_empty() => last.push_str(&text[done..mark.end]),
                _ => parts.extend([between.to_owned(), text[mark.clone()].to_owned()]),
            }
            done = mark.end;
        }
        parts.push(text[done..].to_owned());
        Self(parts)
    }
}
