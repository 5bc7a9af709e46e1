//! Builds properties from a YAML parser's events, which still have each value's spelling and place.

use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, Span, StrInput, StructureStyle};
use serde_json::{Map, Value};

use super::{MAX_DEPTH, Property, TooDeep, line_start, lines, plain_value, without_comment};

/// How many times its own length a block may grow through aliases.
const MAX_GROWTH: usize = 8;

enum Stop {
    TooDeep,
    /// It is not YAML, or YAML would read it as its writer did not mean it.
    Refused,
}

/// Reads `text[block]`. Returns `None` unless it is a YAML mapping.
pub fn read(text: &str, block: Range<usize>) -> Result<Option<Vec<Property<'_>>>, TooDeep> {
    let mut builder = Builder {
        parser: Parser::new_from_str(&text[block.clone()]),
        text: &text[..block.end],
        offset: block.start,
        end: block.start,
        anchors: HashMap::new(),
        copied: 0,
    };
    match builder.properties() {
        Ok(properties) => Ok(Some(properties)),
        Err(Stop::Refused) => Ok(None),
        Err(Stop::TooDeep) => Err(TooDeep),
    }
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// The file up to the end of the block.
    text: &'a str,
    /// Where the block starts.
    offset: usize,
    /// Where the last thing that was read ends.
    end: usize,
    /// Each anchor's value, with about the bytes that a copy of it takes.
    anchors: HashMap<usize, (Value, usize)>,
    /// The bytes that anchors and aliases have copied.
    copied: usize,
}

/// What a node lies in.
#[derive(Clone, Copy, PartialEq)]
enum Parent {
    Map,
    List,
    Brackets,
}

type Item<'a> = (Event<'a>, Range<usize>);

impl<'a> Builder<'a> {
    fn properties(&mut self) -> Result<Vec<Property<'a>>, Stop> {
        let (Event::MappingStart { style, .. }, _) = self.next()? else {
            return Err(Stop::Refused);
        };
        let (text, parent) = (self.text, parent_of(style, Parent::Map));
        let mut properties = Vec::new();
        while let Some((name, key)) = self.key()? {
            let item = self.next()?;
            let value = self.node(item, parent, 1)?;
            let after_colon = text[key.end..].trim_start_matches([' ', '\t']);
            let after_colon = after_colon.strip_prefix(':').unwrap_or(after_colon);
            let colon_end = text.len() - after_colon.len();
            let written = text[colon_end..self.end.max(colon_end)].trim_end();
            let (typed, end) = (written.trim_start(), colon_end + written.len());
            let range = if parent == Parent::Brackets {
                key.start..end
            } else {
                let last_line = lines(text, end..text.len()).next();
                line_start(text, key.start)..last_line.map_or(end, |line| line.end)
            };
            properties.push(Property {
                name,
                value,
                typed,
                value_range: end - typed.len()..end,
                range,
            });
        }
        match self.next()? {
            (Event::StreamEnd { .. }, _) => Ok(properties),
            _ => Err(Stop::Refused),
        }
    }

    fn next(&mut self) -> Result<Item<'a>, Stop> {
        loop {
            let (event, span): (Event, Span) = match self.parser.next() {
                Some(Ok(item)) => item,
                Some(Err(error)) if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) => {
                    return Err(Stop::TooDeep);
                }
                _ => return Err(Stop::Refused),
            };
            // `!important` is a word here, and no tag.
            if event.tag().is_some_and(|tag| tag.is_custom()) {
                return Err(Stop::Refused);
            }
            if event.is_node()
                || matches!(
                    event,
                    Event::MappingEnd { .. } | Event::SequenceEnd { .. } | Event::StreamEnd { .. }
                )
            {
                let range = span.byte_range().unwrap_or_default();
                return Ok((event, self.offset + range.start..self.offset + range.end));
            }
        }
    }

    /// Reads a mapping's next key, or its end. `{{date}}` is refused, as its key is no scalar.
    fn key(&mut self) -> Result<Option<(String, Range<usize>)>, Stop> {
        match self.next()? {
            (Event::Scalar { value, .. }, range) => {
                self.end = range.end;
                Ok(Some((value.into_owned(), range)))
            }
            (Event::MappingEnd { .. }, range) => {
                self.close(range, '}');
                Ok(None)
            }
            _ => Err(Stop::Refused),
        }
    }

    fn node(&mut self, item: Item<'a>, parent: Parent, depth: usize) -> Result<Value, Stop> {
        if depth > MAX_DEPTH {
            return Err(Stop::TooDeep);
        }
        let (event, range) = item;
        let (anchor, start, copied_before) = (event.anchor_id(), range.start, self.copied);
        let value = match event {
            Event::Scalar { value, style, .. } if !matches!(style, ScalarStyle::Plain { .. }) => {
                self.end = range.end;
                value.into_owned().into()
            }
            Event::Scalar { value, .. } => self.plain(&value, range, parent),
            Event::SequenceStart { style, .. } => self.list(start, style, depth)?,
            Event::MappingStart { style, .. } => {
                let mut map = Map::new();
                while let Some((name, _)) = self.key()? {
                    let item = self.next()?;
                    let value = self.node(item, parent_of(style, Parent::Map), depth + 1)?;
                    map.insert(name, value);
                }
                map.into()
            }
            Event::Alias { anchor_id, .. } => {
                self.end = range.end;
                let (value, size) = self.anchors.get(&anchor_id).ok_or(Stop::Refused)?.clone();
                self.count_copy(size)?;
                value
            }
            _ => return Err(Stop::Refused),
        };
        if let Some(anchor) = anchor {
            // An alias inside an anchor could nest values deeper than the text does.
            if self.copied > copied_before && depth_of(&value) > MAX_DEPTH {
                return Err(Stop::TooDeep);
            }
            let size = self.end.saturating_sub(start) + self.copied - copied_before;
            self.count_copy(size)?;
            self.anchors.insert(anchor, (value.clone(), size));
        }
        Ok(value)
    }

    fn list(&mut self, start: usize, style: StructureStyle, depth: usize) -> Result<Value, Stop> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, range) => break self.close(range, ']'),
                item => items.push(self.node(item, parent_of(style, Parent::List), depth + 1)?),
            }
        }
        let typed = self.text.get(start..self.end).unwrap_or_default();
        let is_wikilink = typed.starts_with("[[")
            && matches!(&items[..], [Value::Array(inner)] if !inner.iter().any(Value::is_array));
        Ok(if is_wikilink {
            typed.into()
        } else {
            items.into()
        })
    }

    /// Reads an unquoted scalar, with any `#12` or `#tag` that YAML took for a comment.
    fn plain(&mut self, value: &str, range: Range<usize>, parent: Parent) -> Value {
        let text = self.text;
        let is_absent = value.is_empty() || (value == "~" && &text[range.clone()] != "~");
        let value = if is_absent { "" } else { value };
        if !is_absent {
            self.end = range.end;
        }
        let (from, sign) = match parent {
            Parent::Brackets => return plain_value(value),
            _ if !is_absent => (range.end, ""),
            Parent::Map => (self.end, ":"),
            Parent::List => (line_start(text, range.start), "-"),
        };
        let line = lines(text, from..text.len()).next().unwrap_or(from..from);
        let line = without_comment(&text[line]);
        let rest = line.trim_start().strip_prefix(sign).unwrap_or_default();
        if !rest.trim_start().starts_with('#') {
            return plain_value(value);
        }
        self.end = from + line.len();
        if is_absent {
            rest.trim_start().into()
        } else {
            format!("{value}{line}").into()
        }
    }

    /// Notes the end of a list or map. Only one in brackets has a sign of its own there.
    fn close(&mut self, range: Range<usize>, bracket: char) {
        if self.text[range.start..].starts_with(bracket) {
            self.end = range.start + 1;
        }
    }

    fn count_copy(&mut self, size: usize) -> Result<(), Stop> {
        self.copied += size;
        if self.copied > MAX_GROWTH * (self.text.len() - self.offset) {
            return Err(Stop::Refused);
        }
        Ok(())
    }
}

fn parent_of(style: StructureStyle, block: Parent) -> Parent {
    if style == StructureStyle::Flow {
        Parent::Brackets
    } else {
        block
    }
}

fn depth_of(value: &Value) -> usize {
    let deepest = match value {
        Value::Array(items) => items.iter().map(depth_of).max(),
        Value::Object(map) => map.values().map(depth_of).max(),
        _ => None,
    };
    1 + deepest.unwrap_or(0)
}
