//! Finding cited lines in a file that has changed, from a fingerprint alone.
//!
//! A file is read as a run of tokens, without what a formatter changes: white space, commas,
//! semicolons, the kind of quote, and the parentheses that only wrap a long line. Stores and sync
//! files hold fingerprints, so a change to the tokens needs a new `VERSION`.

use std::fmt;
use std::ops::Range;

use crate::model::digest;

const VERSION: &str = "1";
/// This many tokens on each side tell one copy of the lines from another.
const CONTEXT_TOKENS: usize = 8;
/// Bounds the work in a file so uniform that most places have the right checksum.
const MAX_COMPARED_TOKENS: usize = 20_000_000;

/// The first and the last of some lines, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// A file's text, split into lines and tokens.
pub struct Code {
    pub text: String,
    line_starts: Vec<usize>,
    tokens: Vec<Token>,
}

struct Token {
    bytes: Range<u32>,
    line: u32,
}

/// What is needed to recognise some lines, and nothing from which to read them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fingerprint {
    pub length: usize,
    /// The sum of the tokens' bytes, which rules out most places at little cost.
    checksum: u32,
    /// How often the same tokens stood in the file.
    copies: usize,
    pub before: u32,
    pub after: u32,
    digest: String,
}

impl Code {
    pub fn new(text: String) -> Self {
        let (mut line_starts, mut tokens) = (Vec::new(), Vec::new());
        // The indents of the open lines that ended in a wrapping parenthesis.
        let mut wrapped = Vec::new();
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            line_starts.push(offset);
            let (indent, end) = (line.len() - line.trim_start().len(), line.trim_end().len());
            let mut letters = line.char_indices().peekable();
            while let Some((start, letter)) = letters.next() {
                let mut stop = start + letter.len_utf8();
                while is_word(letter) && letters.next_if(|(_, next)| is_word(*next)).is_some() {
                    stop += 1;
                }
                let is_layout = match letter {
                    ',' => true,
                    // At the start of a line, a semicolon begins a comment in some languages.
                    ';' => start > indent,
                    '\\' => stop == end,
                    '(' if stop == end && line[..start].ends_with([' ', '\t']) => {
                        wrapped.push(indent);
                        true
                    }
                    ')' if start == indent => wrapped.pop_if(|open| *open == indent).is_some(),
                    _ => letter.is_whitespace(),
                };
                if !is_layout {
                    tokens.push(Token {
                        bytes: (offset + start) as u32..(offset + stop) as u32,
                        line: line_starts.len() as u32,
                    });
                }
            }
            offset += line.len();
        }
        Self {
            text,
            line_starts,
            tokens,
        }
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    pub fn token_count(&self) -> usize {
        self.tokens.len()
    }

    /// Returns where the lines are in `text`, without the last line end.
    pub fn bytes_of(&self, span: Span) -> Range<usize> {
        let start_of = |line: u32| {
            *self
                .line_starts
                .get(line as usize)
                .unwrap_or(&self.text.len())
        };
        let start = start_of(span.start.saturating_sub(1));
        start
            ..start
                + self.text[start..start_of(span.end).max(start)]
                    .trim_end()
                    .len()
    }

    /// Returns the indexes of the tokens on these lines.
    pub fn tokens_of(&self, span: Span) -> Range<usize> {
        let start = self.tokens.partition_point(|token| token.line < span.start);
        start..self.tokens.partition_point(|token| token.line <= span.end)
    }

    /// Returns the lines that a run of tokens stands on. The run must not be empty.
    pub fn span_of(&self, run: &Range<usize>) -> Span {
        Span {
            start: self.tokens[run.start].line,
            end: self.tokens[run.end - 1].line,
        }
    }

    pub fn token(&self, index: usize) -> &str {
        let bytes = &self.tokens[index].bytes;
        match &self.text[bytes.start as usize..bytes.end as usize] {
            "'" | "`" => "\"",
            token => token,
        }
    }

    /// Takes the fingerprint of some lines. Blank lines have none.
    pub fn fingerprint(&self, span: Span) -> Option<Fingerprint> {
        let run = Some(self.tokens_of(span)).filter(|run| !run.is_empty())?;
        let mut print = Fingerprint {
            length: run.len(),
            checksum: run
                .clone()
                .fold(0, |sum, at| sum.wrapping_add(self.checksum(at))),
            copies: 1,
            before: self.context_before(run.start),
            after: self.context_after(run.end),
            digest: self.digest(run),
        };
        print.copies = self.copies(&print).len();
        Some(print)
    }

    /// Finds the lines again. Of several copies it takes the one with the old surroundings, or else
    /// the one nearest to the line `near`.
    pub fn find(&self, print: &Fingerprint, near: u32) -> Option<Span> {
        let copies = self.copies(print);
        // When a copy has gone, only its surroundings show that it was not the cited one.
        let sides_needed = if copies.len() < print.copies { 2 } else { 0 };
        let placed = copies
            .iter()
            .map(|run| (self.same_sides(print, run), self.span_of(run)));
        placed
            .filter(|(sides, _)| *sides >= sides_needed)
            .min_by_key(|(sides, span)| (2 - sides, span.start.abs_diff(near)))
            .map(|(_, span)| span)
    }

    /// Counts the sides of a run that have the tokens which the cited lines had there.
    pub fn same_sides(&self, print: &Fingerprint, run: &Range<usize>) -> u8 {
        u8::from(self.context_before(run.start) == print.before)
            + u8::from(self.context_after(run.end) == print.after)
    }

    pub fn context_before(&self, at: usize) -> u32 {
        self.short_hash(at.saturating_sub(CONTEXT_TOKENS)..at)
    }

    pub fn context_after(&self, at: usize) -> u32 {
        self.short_hash(at..self.tokens.len().min(at + CONTEXT_TOKENS))
    }

    fn copies(&self, print: &Fingerprint) -> Vec<Range<usize>> {
        let (mut copies, mut sum, mut compared) = (Vec::new(), 0u32, 0);
        for last in 0..self.tokens.len() {
            sum = sum.wrapping_add(self.checksum(last));
            let Some(first) = (last + 1).checked_sub(print.length) else {
                continue;
            };
            let run = first..last + 1;
            if sum == print.checksum && compared < MAX_COMPARED_TOKENS && self.is_whole(print, &run)
            {
                compared += print.length;
                if self.digest(run.clone()) == print.digest {
                    copies.push(run);
                }
            }
            sum = sum.wrapping_sub(self.checksum(first));
        }
        copies
    }

    /// A run that starts or ends within a line counts only when its old neighbours were joined to
    /// it. Otherwise `limit = 5` would be found in `limit = 5 * 60` and in `# limit = 5`.
    fn is_whole(&self, print: &Fingerprint, run: &Range<usize>) -> bool {
        let is_line_break = |at: usize| {
            at == 0 || at == self.tokens.len() || self.tokens[at - 1].line < self.tokens[at].line
        };
        let starts_comment = |at: usize| {
            let rest = &self.text[self.tokens[at].bytes.start as usize..];
            ["#", "//", "/*", "-- "]
                .iter()
                .any(|sign| rest.starts_with(sign))
        };
        (is_line_break(run.start) || self.context_before(run.start) == print.before)
            && (is_line_break(run.end)
                || starts_comment(run.end)
                || self.context_after(run.end) == print.after)
    }

    fn checksum(&self, index: usize) -> u32 {
        self.token(index).bytes().map(u32::from).sum()
    }

    fn digest(&self, run: Range<usize>) -> String {
        digest(run.flat_map(|at| [self.token(at), " "]).collect::<String>())
    }

    /// This is FNV-1a, written out because its values are stored.
    fn short_hash(&self, run: Range<usize>) -> u32 {
        let bytes = run.flat_map(|at| self.token(at).bytes().chain([b' ']));
        bytes.fold(0x811c_9dc5, |hash, byte| {
            (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
        })
    }
}

impl Fingerprint {
    /// Reads a fingerprint of this version.
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<&str> = text.split('-').collect();
        let [VERSION, length, checksum, copies, before, after, digest] = parts[..] else {
            return None;
        };
        let number = |text| u32::from_str_radix(text, 16).ok();
        Some(Self {
            length: number(length).filter(|length| *length > 0)? as usize,
            checksum: number(checksum)?,
            copies: number(copies)? as usize,
            before: number(before)?,
            after: number(after)?,
            digest: digest.to_owned(),
        })
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            length,
            checksum,
            copies,
            before,
            after,
            digest,
        } = self;
        write!(
            formatter,
            "{VERSION}-{length:x}-{checksum:x}-{copies:x}-{before:x}-{after:x}-{digest}"
        )
    }
}

/// Any other letter is a token by itself, since scripts without spaces are wrapped anywhere.
fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const TWICE: &str = "[dev]\nlimit = 5\nlog = on\n[prod]\nlimit = 5\nlog = off\n";

    #[rstest]
    #[case::moved("a\nlimit = 5\nb", (2, 2), "new\n\na\nb\nlimit = 5", Some((5, 5)))]
    #[case::spread("f(a, 'b')", (1, 1), "f(\n  a,\n  \"b\",\n);", Some((1, 4)))]
    #[case::joined("f(\n  a,\n  b,\n)", (2, 2), "f(a, b)", Some((1, 1)))]
    #[case::wrapped("x = a + b\ny", (1, 2), "x = (\n  a + b\n)\ny", Some((1, 4)))]
    #[case::prose("one two\nthree four\nfive", (2, 2), "one two three\nfour five", Some((1, 2)))]
    #[case::comment_added("limit = 5", (1, 1), "limit = 5  # seconds", Some((1, 1)))]
    #[case::other_value("limit = 5", (1, 1), "limit = 50", None)]
    #[case::continued("limit = 5\nb", (1, 1), "limit = 5 * 60\nb", None)]
    #[case::commented_out("a\nlimit = 5", (2, 2), "a\n# limit = 5", None)]
    #[case::regrouped("x = (a + b) * c", (1, 1), "x = a + b * c", None)]
    #[case::reordered("f(a, b)", (1, 1), "f(b, a)", None)]
    #[case::its_copy_stays(TWICE, (5, 5), &TWICE.replace("d]\nlimit = 5", "d]\nlimit = 9"), None)]
    #[case::both_copies_move(TWICE, (5, 5), &format!("\n\n\n{TWICE}"), Some((8, 8)))]
    #[case::emptied("limit = 5", (1, 1), "", None)]
    fn lines_are_found_unless_they_changed(
        #[case] old: &str,
        #[case] (start, end): (u32, u32),
        #[case] new: &str,
        #[case] expected: Option<(u32, u32)>,
    ) {
        let print = Code::new(old.into())
            .fingerprint(Span { start, end })
            .unwrap();
        let print = Fingerprint::parse(&print.to_string()).unwrap();
        let found = Code::new(new.into()).find(&print, start);
        assert_eq!(found.map(|span| (span.start, span.end)), expected);
    }

    #[test]
    fn a_stored_fingerprint_keeps_its_meaning() {
        let print = Code::new("a\nb = 'c'\n".into()).fingerprint(Span { start: 2, end: 2 });
        assert_eq!(
            print.unwrap().to_string(),
            "1-5-146-1-b249de4-811c9dc5-e83e6be89604b1dc6ba83f40a541f0f5"
        );
    }
}
