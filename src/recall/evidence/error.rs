//! The memory that knows a command's error.
//!
//! Most of a failure's output is stack frames and paths, which match every memory about those
//! files. So only the lines that state an error are searched for, and a memory must know one of
//! them: by quoting it, or by having most of its words.

use super::{Candidate, Findings};
use crate::activity::Cause;
use crate::app::Larder;
use crate::calls::shell;
use crate::error::Result;
use crate::recall::{Event, Reason, Tool};
use crate::search::{Found, Search};
use crate::text::errors::{Word, error_lines, subject, words};
use crate::text::{fold, rarity_in_language};
use crate::triggers::CommandLine;

const LIMIT: usize = 3;
/// How much of a memory's text and of its payload is read for a quotation.
const MAX_READ_BYTES: usize = 64 << 10;
const CANDIDATES: usize = 12;
/// What a memory shares with a line must weigh as much as one rare word and a half.
const MIN_SHARED_WEIGHT: f64 = 1.5;
/// A quotation this long needs no word of failure in it.
const LONG_QUOTATION_WORDS: usize = 5;

/// The whole message of a line is telling from this many words and this weight on.
const MIN_MESSAGE_WORDS: usize = 3;
const MIN_MESSAGE_WEIGHT: f64 = 1.0;
/// The system says these of any file or program, so it takes a rare word beside them to tell which.
const STOCK_MESSAGES: [&str; 4] = [
    "no such file or directory",
    "permission denied",
    "operation not permitted",
    "command not found",
];
const STOCK_MESSAGE_WEIGHT: f64 = 0.5;

pub fn find(larder: &Larder, event: &Event) -> Result<Findings> {
    let lines = match event {
        Event::AfterTool(tool) => lines_of(tool),
        _ => Vec::new(),
    };
    if lines.is_empty() {
        return Ok(Findings::default());
    }
    let subjects: Vec<String> = lines.iter().map(|line| subject(line)).collect();
    let page =
        larder.candidates(&Search::unasked(&subjects.join("\n"), CANDIDATES).with_files())?;
    let candidate = |found: &Found| {
        let text = words_of(found);
        let plain = spelt(&text);
        let (line, _) = lines.iter().zip(&subjects).find(|(line, subject)| {
            quotes(&text, &words(line)).unwrap_or_else(|| {
                message(line).is_some_and(|message| plain.contains(&message))
                    || codes(subject).any(|code| found.memory.fields.content.contains(code))
                    || page.is_relevant_to(found, subject)
            })
        })?;
        Some(Candidate {
            found: found.clone(),
            reason: Reason::new(Cause::Error, line),
        })
    };
    Ok(Findings {
        candidates: page.found.iter().filter_map(candidate).collect(),
        limit: LIMIT,
        ..Findings::default()
    })
}

/// Returns the lines in which a command states an error of its own.
pub fn lines_of(tool: &Tool) -> Vec<String> {
    let Tool::Command {
        line,
        output,
        failed,
        ..
    } = tool
    else {
        return Vec::new();
    };
    let output = shell::own_output(&CommandLine::parse(line), output, *failed);
    error_lines(&output, *failed == Some(true))
}

/// Says why a command's output does not bring a memory.
pub fn miss(tool: &Tool) -> String {
    match lines_of(tool).first() {
        Some(line) => {
            format!("it quotes no line of the error, and has too few of their words: {line}")
        }
        None => "the output states no error, or the command only reads or searches".into(),
    }
}

fn words_of(found: &Found) -> Vec<Word> {
    let fields = &found.memory.fields;
    let texts = [
        fields.title.as_ref(),
        Some(&fields.content),
        fields.data.as_ref(),
    ];
    let texts = texts.into_iter().flatten();
    texts
        .flat_map(|text| words(&text[..text.floor_char_boundary(MAX_READ_BYTES)]))
        .collect()
}

/// Returns whether `text` quotes the line. It is `Some(false)` when it quotes the same message
/// about another name, and `None` when it has no quotation.
fn quotes(text: &[Word], line: &[Word]) -> Option<bool> {
    let mut verdict = None;
    for (start, first) in line.iter().enumerate() {
        let places = (0..text.len()).filter(|at| text[*at].text == first.text);
        // A run that began at an earlier word has been judged already.
        let begins =
            |at: &usize| start == 0 || *at == 0 || text[at - 1].text != line[start - 1].text;
        for at in places.filter(begins) {
            let pairs = line[start..].iter().zip(&text[at..]);
            let length = pairs.take_while(|(a, b)| a.text == b.text).count();
            let run = &line[start..start + length];
            let is_telling = length > 1
                && !run.iter().all(|word| word.is_in_path)
                && (length >= LONG_QUOTATION_WORDS || run.iter().any(Word::is_failure));
            if !is_telling {
                continue;
            }
            let next = [line.get(start + length), text.get(at + length)];
            if next
                .iter()
                .all(|word| word.is_some_and(|word| word.is_name))
            {
                verdict = Some(false);
            } else if weight_of(run) >= MIN_SHARED_WEIGHT {
                return Some(true);
            }
        }
    }
    verdict
}

/// Returns what a line says after its last colon or bracket, if that tells one error from others.
fn message(line: &str) -> Option<String> {
    let message = words(line.rsplit([':', ']']).next()?);
    let is_telling = message.len() >= MIN_MESSAGE_WORDS
        && message.iter().any(Word::is_failure)
        && weight_of(&message) >= MIN_MESSAGE_WEIGHT;
    is_telling.then(|| spelt(&message))
}

fn weight_of(run: &[Word]) -> f64 {
    let rarity = |words: &[Word]| words.iter().map(Word::rarity).sum::<f64>();
    let text = spelt(run);
    match STOCK_MESSAGES.iter().find(|stock| text.contains(**stock)) {
        Some(stock) => STOCK_MESSAGE_WEIGHT + rarity(&words(&text.replace(stock, " "))),
        None => rarity(run),
    }
}

/// Writes words with a space on each side of each.
fn spelt(words: &[Word]) -> String {
    words
        .iter()
        .fold(String::from(" "), |text, word| text + &word.text + " ")
}

/// Finds codes such as `ECONNREFUSED`, `E0502` and `TS2345`.
fn codes(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| {
        let is_named = word.starts_with("ERR_") || (word.starts_with('E') && !word.contains('_'));
        let is_numbered =
            word.starts_with(char::is_uppercase) && word.matches(char::is_numeric).count() >= 4;
        word.len() >= 5
            && (is_named || is_numbered)
            && !word.contains(char::is_lowercase)
            && rarity_in_language(&fold(word)) == 1.0
    })
}
