//! Reading messages a line at a time, in bounded memory, with an answer for every bad line.

use std::borrow::Cow;
use std::io::{self, BufRead};

use rmcp::model::ClientJsonRpcMessage;
use serde_json::{Value, json};

use crate::text::replace_lone_surrogates;

pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// The values in a message are limited too, since a parsed value takes far more memory than its text.
const MAX_VALUES: usize = 100_000;
const BYTES_PER_VALUE: usize = 200;
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

/// One line of input.
pub struct Frame {
    pub content: Content,
    /// About how many bytes it takes while it is kept.
    pub memory: usize,
}

pub enum Content {
    Message(Box<ClientJsonRpcMessage>),
    /// The error to send back.
    Refused(Value),
    Blank,
}

/// Reads one line, or returns `None` at the end of the input. A last line needs no line end.
pub fn read_frame(input: &mut impl BufRead) -> io::Result<Option<Frame>> {
    let (mut line, mut size, mut finder) = (Vec::new(), 0, IdFinder::default());
    loop {
        let buffered = match input.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            read => read?,
        };
        if buffered.is_empty() && size == 0 {
            return Ok(None);
        }
        let end = buffered.iter().position(|byte| *byte == b'\n');
        let (piece, is_last) = (
            &buffered[..end.unwrap_or(buffered.len())],
            end.is_some() || buffered.is_empty(),
        );
        size += piece.len();
        line.extend_from_slice(piece);
        if size > MAX_MESSAGE_BYTES {
            finder.read(&std::mem::take(&mut line));
        }
        let used = piece.len() + usize::from(end.is_some());
        input.consume(used);
        if is_last {
            break;
        }
    }
    finder.read(&line);
    let memory = line.len() + (finder.commas + 2) * BYTES_PER_VALUE;
    let content = if size > MAX_MESSAGE_BYTES {
        let cause = format!(
            "the message is {size} bytes, and the limit is {MAX_MESSAGE_BYTES} bytes (16 MiB). Send less at once"
        );
        refusal(finder.id(), INVALID_REQUEST, &cause)
    } else {
        let line = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&line);
        decode(&without_lone_surrogates(line), finder)
    };
    Ok(Some(Frame { content, memory }))
}

/// Mends JSON in which a client cut a string in the middle of an emoji. The length is kept.
pub fn without_lone_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    match str::from_utf8(json).map(replace_lone_surrogates) {
        Ok(Cow::Owned(mended)) => mended.into_bytes().into(),
        _ => json.into(),
    }
}

fn decode(line: &[u8], finder: IdFinder) -> Content {
    if line.trim_ascii().is_empty() {
        return Content::Blank;
    }
    let (values, found) = (finder.commas, finder.id());
    let id = || found.clone();
    if values > MAX_VALUES {
        let cause = format!(
            "the message has {values} values, and the limit is {MAX_VALUES}. Send less at once"
        );
        return refusal(id(), INVALID_REQUEST, &cause);
    }
    match serde_json::from_slice::<ClientJsonRpcMessage>(line) {
        // An id of a type that is not allowed would otherwise pass for none.
        Ok(ClientJsonRpcMessage::Notification(_)) if !id().is_null() => refusal(
            id(),
            INVALID_REQUEST,
            "not a valid request. Check its id and params",
        ),
        Ok(message) => Content::Message(Box::new(message)),
        Err(_) => match serde_json::from_slice::<Value>(line) {
            Err(error) => refusal(
                id(),
                PARSE_ERROR,
                &format!("not valid JSON in UTF-8: {error}"),
            ),
            Ok(Value::Array(batch)) if batch.iter().any(|item| item.get("id").is_some()) => {
                let ids = batch.iter().filter_map(|item| item.get("id").cloned());
                Content::Refused(
                    ids.map(|id| {
                        error_reply(
                            id,
                            INVALID_REQUEST,
                            "batches are not supported. Send one message a line",
                        )
                    })
                    .collect(),
                )
            }
            Ok(_) => refusal(
                id(),
                INVALID_REQUEST,
                "not a JSON-RPC 2.0 message. It needs jsonrpc, method, and params as an object",
            ),
        },
    }
}

fn refusal(id: Value, code: i32, cause: &str) -> Content {
    Content::Refused(error_reply(id, code, cause))
}

fn error_reply(id: Value, code: i32, cause: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": cause}})
}

/// Finds the id in a message that cannot be parsed or kept, so that its sender gets a reply.
#[derive(Default)]
struct IdFinder {
    depth: u32,
    commas: usize,
    in_string: bool,
    escaped: bool,
    /// The start of the top-level member being read.
    member: Vec<u8>,
    id: Option<Value>,
}

impl IdFinder {
    fn read(&mut self, bytes: &[u8]) {
        const MAX_MEMBER: usize = 256;
        for &byte in bytes {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b',' => self.commas += 1,
                b'{' | b'[' => self.depth = self.depth.saturating_add(1),
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            let is_boundary =
                !self.in_string && matches!((self.depth, byte), (1, b'{' | b',') | (0, b'}'));
            if is_boundary {
                self.end_member();
            } else if self.member.len() < MAX_MEMBER {
                self.member.push(byte);
            }
        }
    }

    fn end_member(&mut self) {
        if !self.member.trim_ascii_start().starts_with(br#""id""#) {
            return self.member.clear();
        }
        let object = [b"{", &self.member[..], b"}"].concat();
        self.member.clear();
        let id = serde_json::from_slice::<Value>(&object)
            .ok()
            .and_then(|member| member.get("id").cloned());
        self.id = self.id.take().or(id);
    }

    fn id(mut self) -> Value {
        self.end_member();
        self.id
            .filter(|id| id.is_number() || id.is_string())
            .unwrap_or_default()
    }
}
