//! Whether a memory, or a note of the `files` source, already says what is suggested.

use super::Suggestion;
use crate::app::Larder;
use crate::error::Result;
use crate::search::{CANDIDATES, Found, Search};
use crate::text::corrections::subject_words;
use crate::text::errors::subject;
use crate::text::{fold, one_line};
use crate::triggers::{Act, CommandLine};

/// Of the wordings of one suggestion, so many are looked up.
const MAX_WORDINGS: usize = 4;
const MAX_QUERY_WORDS: usize = 40;

/// A correction is covered by a memory on its subject, or one that stops the call it refused.
pub fn has_correction(larder: &Larder, correction: &Suggestion) -> Result<bool> {
    let refused = correction.command.as_deref().map(CommandLine::parse);
    if let Some(line) = &refused
        && fires(larder, Act::Run(line))?
    {
        return Ok(true);
    }
    for text in wordings(correction) {
        let words = subject_words(text).into_values().take(MAX_QUERY_WORDS);
        if is_known(larder, &Vec::from_iter(words).join(" "), text)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// An error is covered by a memory whose trigger fires on it, or that has its message.
pub fn has_error(larder: &Larder, error: &Suggestion) -> Result<bool> {
    for line in wordings(error) {
        if fires(larder, Act::Error(line))? || is_known(larder, &subject(line), line)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn wordings(suggestion: &Suggestion) -> impl Iterator<Item = &String> {
    let all = [&suggestion.text].into_iter().chain(&suggestion.also);
    all.take(MAX_WORDINGS)
}

fn fires(larder: &Larder, act: Act) -> Result<bool> {
    for (_, store) in larder.stores().all()? {
        if !store.read(|db| db.triggered_by(act))?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Tells whether a memory is about `query` by the strictest measure, or has `text` word for word.
fn is_known(larder: &Larder, query: &str, text: &str) -> Result<bool> {
    if query.is_empty() {
        return Ok(false);
    }
    let page = larder.candidates(&Search::unasked(query, CANDIDATES).with_files())?;
    let plain = |text: &str| fold(&one_line(text));
    let quotes = |found: &Found| plain(&found.memory.fields.content).contains(&plain(text));
    let mut hits = page.found.iter();
    Ok(hits.any(|found| page.is_relevant_to(found, query) || quotes(found)))
}
