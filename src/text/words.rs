//! Splitting prose, code and unspaced scripts into folded words.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use super::fold::search_form;
use super::stem::without_prefixes;

/// Longer runs are hashes and encoded bytes, of which the start is enough.
const MAX_WORD: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A word, or a part of an identifier, in reading order.
    Plain,
    /// An identifier's parts joined: `getuserbyid`.
    Whole,
    /// The letters or the digits of a word such as `sha256`, or a word without its prefix.
    Piece,
    /// Two neighbouring characters of a script that has no spaces.
    Pair,
    /// The last character of such a run, which starts no pair.
    RunEnd,
}

#[derive(Debug, Clone)]
pub struct Word<'a> {
    pub text: Cow<'a, str>,
    pub span: Range<usize>,
    pub role: Role,
}

/// Visits the words of a text in reading order.
pub fn each_word<'a>(text: &'a str, mut visit: impl FnMut(Word<'a>)) {
    let mut rest = 0;
    while let Some(offset) = text[rest..].find(char::is_alphanumeric) {
        let start = rest + offset;
        // Most words are plain ASCII, and need no splitting and little folding.
        let bytes = &text.as_bytes()[start..];
        let length = 1 + bytes[1..]
            .iter()
            .take_while(|c| c.is_ascii_lowercase())
            .count();
        let ends_there = |c: &u8| c.is_ascii() && !c.is_ascii_alphanumeric() && *c != b'_';
        if bytes[0].is_ascii() && length <= MAX_WORD && bytes.get(length).is_none_or(ends_there) {
            rest = start + length;
            let word = &text[start..rest];
            visit(Word {
                text: if bytes[0].is_ascii_uppercase() {
                    word.to_ascii_lowercase().into()
                } else {
                    word.into()
                },
                span: start..rest,
                role: Role::Plain,
            });
            continue;
        }
        let is_unspaced_run = text[start..].starts_with(is_unspaced);
        let continues = |c: char| match c {
            '_' => !is_unspaced_run,
            _ if c.is_ascii() => !is_unspaced_run && c.is_ascii_alphanumeric(),
            _ => is_combining_mark(c) || (c.is_alphanumeric() && is_unspaced(c) == is_unspaced_run),
        };
        rest = text[start..]
            .find(|c| !continues(c))
            .map_or(text.len(), |end| start + end);
        if is_unspaced_run {
            split_into_pairs(text, start..rest, &mut visit)
        } else {
            split_identifier(text, start..rest, &mut visit)
        }
    }
}

pub fn words(text: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    each_word(text, |word| words.push(word));
    words
}

/// Tells whether a letter is of a script that is indexed by pairs of characters:
/// Chinese, Japanese, Korean, Thai, Lao, Myanmar and Khmer.
pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0E00}'..='\u{0EFF}' | '\u{1000}'..='\u{109F}' | '\u{1100}'..='\u{11FF}'
        | '\u{1780}'..='\u{17FF}' | '\u{2E80}'..='\u{2FDF}' | '\u{3005}'..='\u{3007}'
        | '\u{3040}'..='\u{31FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7FF}'
        | '\u{F900}'..='\u{FAFF}' | '\u{FF66}'..='\u{FFDC}' | '\u{20000}'..='\u{323AF}')
}

fn split_into_pairs<'a>(text: &str, span: Range<usize>, visit: &mut impl FnMut(Word<'a>)) {
    let run = &text[span.clone()];
    let mut folded = search_form(run);
    folded.retain(|c| !c.is_ascii());
    let is_unchanged = folded == run;
    let starts: Vec<usize> = folded.char_indices().map(|(start, _)| start).collect();
    for (index, &start) in starts.iter().enumerate() {
        let end = starts.get(index + 2).copied().unwrap_or(folded.len());
        visit(Word {
            text: folded[start..end].to_owned().into(),
            span: if is_unchanged {
                span.start + start..span.start + end
            } else {
                span.clone()
            },
            role: if index + 1 < starts.len() {
                Role::Pair
            } else {
                Role::RunEnd
            },
        });
    }
}

fn split_identifier<'a>(text: &str, span: Range<usize>, visit: &mut impl FnMut(Word<'a>)) {
    let mut emit = |span: Range<usize>, role| {
        let mut text = search_form(&text[span.clone()]);
        text.retain(|c| !c.is_ascii() || c.is_ascii_alphanumeric());
        text.truncate(text.floor_char_boundary(MAX_WORD));
        if !text.is_empty() {
            let bare: Vec<String> = without_prefixes(&text).map(str::to_owned).collect();
            let mut form = |text: String, role| {
                visit(Word {
                    text: text.into(),
                    span: span.clone(),
                    role,
                })
            };
            form(text, role);
            bare.into_iter().for_each(|text| form(text, Role::Piece));
        }
    };
    let run = &text[span.clone()];
    if run.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) {
        return emit(span, Role::Plain);
    }
    let parts = parts_of(run);
    for part in &parts {
        let (start, end) = (span.start + part.start, span.start + part.end);
        emit(start..end, Role::Plain);
        if let Some(cut) = letter_digit_boundary(&text[start..end]) {
            emit(start..start + cut, Role::Piece);
            emit(start + cut..end, Role::Piece);
        }
    }
    if parts.len() > 1 {
        emit(span, Role::Whole);
    }
}

/// Cuts at underscores, and where the case says that a word starts: `get|User`, `HTTP|Server`.
fn parts_of(run: &str) -> Vec<Range<usize>> {
    let letters: Vec<(usize, char)> = run
        .char_indices()
        .filter(|(_, c)| !is_combining_mark(*c))
        .collect();
    let is_lowercase = |index: usize| letters.get(index).is_some_and(|(_, c)| c.is_lowercase());
    let mut parts = Vec::new();
    let mut start = 0;
    for (index, &(at, c)) in letters.iter().enumerate().skip(1) {
        // Two lower-case letters must follow, so that `URLs` stays one word.
        let opens_a_word =
            is_lowercase(index + 1) && (is_lowercase(index + 2) || letters[index + 1].1 != 's');
        if c == '_' {
            parts.push(start..at);
            start = at + 1;
        } else if c.is_uppercase() && (is_lowercase(index - 1) || opens_a_word) {
            parts.push(start..at);
            start = at;
        }
    }
    parts.push(start..run.len());
    parts.retain(|part| !part.is_empty());
    parts
}

/// Finds where `sha256` or `500ms` divides. Codes such as `E0502` and hashes do not.
fn letter_digit_boundary(word: &str) -> Option<usize> {
    let is_digit = |c: char| c.is_ascii_digit();
    let starts_with_digit = word.starts_with(is_digit);
    let cut = word.find(|c| is_digit(c) != starts_with_digit)?;
    let letters = if starts_with_digit {
        word.len() - cut
    } else {
        cut
    };
    (letters >= 2
        && word[cut..]
            .chars()
            .all(|c| is_digit(c) != starts_with_digit))
    .then_some(cut)
}

#[cfg(test)]
mod tests {
    #[rstest::rstest]
    #[case("getUserById", "get user by id getuserbyid")]
    #[case("__user_id__", "user id userid")]
    #[case("HTTPServer URLs", "http server httpserver urls")]
    #[case("sha256 E0502", "sha256 sha 256 e0502")]
    #[case("MO\u{308}TE Straße", "mote strasse")]
    #[case("用Redis连接池", "用 redis 连接 接池 池")]
    #[case("हिन्दी भाषा", "हिन्दी भाषा")]
    fn splits(#[case] text: &str, #[case] expected: &str) {
        let words: Vec<_> = super::words(text)
            .into_iter()
            .map(|word| word.text)
            .collect();
        assert_eq!(words.join(" "), expected);
    }
}
