//! The memories whose title quotes a command that was run.

use super::{Candidate, Findings};
use crate::activity::Cause;
use crate::app::Larder;
use crate::calls::shell;
use crate::error::Result;
use crate::recall::{Event, Reason, Tool};
use crate::search::{CANDIDATES, Found, Search};
use crate::triggers::CommandLine;

const LIMIT: usize = 2;
const MAX_COMMANDS: usize = 8;
/// A command is searched for by this many of its first words.
const SEARCHED_WORDS: usize = 3;
const MAX_WORD_BYTES: usize = 40;
/// After one of these, it is the next word that says what a command does.
const GROUPS: &str = "run exec x dlx tool -m compose mod pr issue repo";

pub fn find(larder: &Larder, event: &Event) -> Result<Findings> {
    let Event::AfterTool(Tool::Command { line, .. }) = event else {
        return Ok(Findings::default());
    };
    let line = CommandLine::parse(line);
    let commands = Vec::from_iter(line.commands().take(MAX_COMMANDS).map(|words| {
        let arguments = words[1..].iter().map(String::as_str);
        Vec::from_iter([shell::program(words)].into_iter().chain(arguments))
    }));
    let heads = commands.iter().flat_map(|words| {
        let head = words.iter().copied().take(SEARCHED_WORDS);
        head.take_while(|word| word.len() <= MAX_WORD_BYTES && !word.contains(['/', ' ', '"']))
    });
    let query = Vec::from_iter(heads.map(|word| word.trim_start_matches('-'))).join(" ");
    if !query.contains(char::is_alphabetic) {
        return Ok(Findings::default());
    }
    let page = larder.candidates(&Search::unasked(&query, 2 * CANDIDATES))?;
    let candidate = |found: Found| {
        let title = found.memory.fields.shown_title();
        let quoted = commands.iter().find_map(|words| quotation(&title, words))?;
        let reason = Reason::new(Cause::Command, quoted);
        Some(Candidate { found, reason })
    };
    let mut candidates = Vec::from_iter(page.found.into_iter().filter_map(candidate));
    candidates.sort_by_key(|one| std::cmp::Reverse(one.reason.detail.len()));
    Ok(Findings {
        candidates,
        limit: LIMIT,
        ..Findings::default()
    })
}

/// Returns the part of a title that quotes the command. Backticks say where a quotation ends.
/// Without them it takes a program and what it is to do, and each option that the title adds.
fn quotation(title: &str, command: &[&str]) -> Option<String> {
    let is_option = |word: &&str| word.starts_with('-') && word.contains(char::is_alphabetic);
    title.split('`').enumerate().find_map(|(index, part)| {
        let words = part.split_whitespace();
        let words = words.map(|word| word.trim_matches(|c| ",.:;\"'()".contains(c)));
        let words = Vec::from_iter(words.map(|word| word.trim_start_matches('/')));
        let is_in_backticks = index % 2 == 1;
        (0..words.len()).find_map(|start| {
            let words = &words[start..];
            let pairs = words.iter().zip(command);
            let shared = pairs.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
            let options = Vec::from_iter(words[shared..].iter().copied().take_while(is_option));
            let length = shared + options.len();
            let is_whole = if is_in_backticks && start == 0 {
                length == words.len()
            } else {
                length > 1 && !shell::is_among(words[length - 1], GROUPS)
            };
            let has_options = options.iter().all(|option| command.contains(option));
            (shared > 0 && is_whole && has_options).then(|| words[..length].join(" "))
        })
    })
}
