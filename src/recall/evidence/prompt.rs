//! The memories that are about what a person typed.

use super::{Candidate, Findings};
use crate::activity::Cause;
use crate::app::Larder;
use crate::error::Result;
use crate::recall::{Event, Reason, typed};
use crate::search::{CANDIDATES, Search, Threshold};

const LIMIT: usize = 3;
const LONG_PROMPT_BYTES: usize = 500;
/// A reason names this many of the words that matched.
const MAX_WORDS: usize = 6;

pub fn find(larder: &Larder, event: &Event) -> Result<Findings> {
    let Event::Prompt(prompt) = event else {
        return Ok(Findings::default());
    };
    let mut findings = Findings {
        limit: LIMIT,
        // A long prompt shares some words with many a memory.
        later_limit: Some(usize::from(prompt.len() <= LONG_PROMPT_BYTES)),
        ..Findings::default()
    };
    for query in typed::queries(&typed::text(prompt)) {
        let page = larder.candidates(&Search::unasked(query, CANDIDATES).with_files())?;
        for found in page.relevant(Threshold::Unasked) {
            let mut words = page.matched_words(found);
            words.truncate(MAX_WORDS);
            findings.candidates.push(Candidate {
                found: found.clone(),
                reason: Reason::new(Cause::Prompt, words.join(" ")),
            });
        }
        findings.warnings = page.warnings;
        if !findings.candidates.is_empty() {
            break;
        }
    }
    Ok(findings)
}

/// Says why a prompt does not bring the memory `id`.
pub fn miss(larder: &Larder, prompt: &str, id: &str) -> Result<String> {
    const MAX_HITS: usize = 200;
    let typed = typed::text(prompt);
    let Some(query) = typed::queries(&typed).into_iter().next() else {
        return Ok("the prompt has nothing that a person typed".into());
    };
    let page = larder.candidates(&Search::unasked(query, MAX_HITS).with_files())?;
    let Some(place) = page.found.iter().position(|found| found.id() == id) else {
        return Ok(
            "a search for the prompt's words does not find it. An ask: cue gives it other words"
                .into(),
        );
    };
    Ok(format!(
        "it is hit {} of a search, but what it shares with the prompt ({}) is too common, \
         too little of the prompt, or much less than another memory does",
        place + 1,
        page.matched_words(&page.found[place]).join(", ")
    ))
}
