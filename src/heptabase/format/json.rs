//! Cuts `All-Data.json` into records as it streams past, so that memory holds one at a time.
//!
//! serde's own streaming reader can bound neither a value's size nor the nesting of what it
//! skips, and gives up on the whole file at the first half of an emoji.

use std::io::BufRead;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ReadError;
use super::limits::{MAX_NESTING, MAX_RECORD_BYTES, MIB};
use crate::text::replace_lone_surrogates;

/// Parses JSON as JavaScript writes it, where text may be cut in the middle of a character.
pub(super) fn parse<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    serde_json::from_slice(json).ok().or_else(|| {
        let text = String::from_utf8_lossy(json);
        serde_json::from_str(&replace_lone_surrogates(&text)).ok()
    })
}

pub(super) enum Piece {
    /// A top-level key, and whether its value is a list. The list's items follow.
    Key {
        name: String,
        is_list: bool,
    },
    Item(Value),
}

enum Position {
    Start,
    BeforeKey,
    BeforeItem,
    AfterItem,
    AfterValue,
}

pub(super) struct Splitter<R> {
    reader: R,
    place: Position,
    offset: u64,
    value: Vec<u8>,
}

impl<R: BufRead> Splitter<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            place: Position::Start,
            offset: 0,
            value: Vec::new(),
        }
    }

    /// Returns how many bytes have been read.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn next_piece(&mut self) -> Result<Option<Piece>, ReadError> {
        loop {
            let byte = self.peek()?.ok_or(ReadError::CutShort)?;
            self.place = match (&self.place, byte) {
                (Position::Start, 0xEF | 0xBB | 0xBF) if self.offset < 3 => Position::Start,
                (Position::Start, 0xFF | 0xFE) => return Err(ReadError::Utf16),
                (Position::Start, b'{') | (Position::AfterValue, b',') => Position::BeforeKey,
                (Position::Start, _) => return Err(ReadError::NotABackup),
                (Position::BeforeKey, b'"') => return self.key().map(Some),
                (Position::BeforeKey | Position::AfterValue, b'}') => return self.end(),
                (Position::BeforeItem | Position::AfterItem, b']') => Position::AfterValue,
                (Position::AfterItem, b',') => Position::BeforeItem,
                (Position::BeforeItem, _) => {
                    self.place = Position::AfterItem;
                    return self.value().map(|item| Some(Piece::Item(item)));
                }
                _ => return Err(ReadError::Syntax(self.offset)),
            };
            self.skip(1);
        }
    }

    fn key(&mut self) -> Result<Piece, ReadError> {
        let name = self.value()?;
        if self.peek()?.ok_or(ReadError::CutShort)? != b':' {
            return Err(ReadError::Syntax(self.offset));
        }
        self.skip(1);
        let is_list = self.peek()? == Some(b'[');
        if is_list {
            self.skip(1);
            self.place = Position::BeforeItem;
        } else {
            self.value::<serde::de::IgnoredAny>()?;
            self.place = Position::AfterValue;
        }
        Ok(Piece::Key { name, is_list })
    }

    /// Reading on to the very end is also what makes a zip check its checksum.
    fn end(&mut self) -> Result<Option<Piece>, ReadError> {
        self.skip(1);
        match self.peek()? {
            None => Ok(None),
            Some(_) => Err(ReadError::Syntax(self.offset)),
        }
    }

    fn skip(&mut self, bytes: usize) {
        self.reader.consume(bytes);
        self.offset += bytes as u64;
    }

    /// The next byte that is not white space, left unread.
    fn peek(&mut self) -> Result<Option<u8>, ReadError> {
        loop {
            let buffer = self.reader.fill_buf()?;
            let rest = buffer.trim_ascii_start();
            let (blank, next) = (buffer.len() - rest.len(), rest.first().copied());
            self.skip(blank);
            if next.is_some() || blank == 0 {
                return Ok(next);
            }
        }
    }

    fn value<T: DeserializeOwned>(&mut self) -> Result<T, ReadError> {
        let start = self.offset;
        let mut scan = Scan::default();
        self.value.clear();
        loop {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                return Err(ReadError::CutShort);
            }
            let end = scan.find_end(buffer)?;
            let taken = end.unwrap_or(buffer.len());
            self.value.extend_from_slice(&buffer[..taken]);
            self.skip(taken);
            if self.value.len() > MAX_RECORD_BYTES {
                return Err(ReadError::PastLimit(format!(
                    "the record at byte {start} is larger than the limit of {} MiB",
                    MAX_RECORD_BYTES as u64 / MIB
                )));
            }
            if end.is_some() {
                return parse(&self.value).ok_or(ReadError::Syntax(start));
            }
        }
    }
}

/// Where a search for the end of one value stands, between buffers.
#[derive(Default)]
struct Scan {
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Scan {
    fn find_end(&mut self, bytes: &[u8]) -> Result<Option<usize>, ReadError> {
        for (index, byte) in bytes.iter().enumerate() {
            match (self.in_string, byte) {
                (true, _) if self.escaped => self.escaped = false,
                (true, b'\\') => self.escaped = true,
                (true, b'"') if self.depth == 0 => return Ok(Some(index + 1)),
                (_, b'"') => self.in_string = !self.in_string,
                (false, b'{' | b'[') if self.depth == MAX_NESTING => {
                    return Err(ReadError::PastLimit(format!(
                        "its JSON is nested deeper than the limit of {MAX_NESTING} levels"
                    )));
                }
                (false, b'{' | b'[') => self.depth += 1,
                (false, b'}' | b']' | b',') if self.depth == 0 => return Ok(Some(index)),
                (false, b'}' | b']') if self.depth == 1 => return Ok(Some(index + 1)),
                (false, b'}' | b']') => self.depth -= 1,
                _ => {}
            }
        }
        Ok(None)
    }
}
