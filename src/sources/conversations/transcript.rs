//! One transcript file, read as a stream of records.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::gemini;
use super::record::{Client, Record, from_json};
use crate::model::digest;

/// A longer line is a tool's output or an image, and is skipped without being held.
const MAX_LINE_BYTES: u64 = 16 << 20;
/// The most that is read of a transcript that is one JSON document.
const MAX_DOCUMENT_BYTES: u64 = 64 << 20;
const CHECKED_BYTES: u64 = 512;

pub struct Transcript {
    pub client: Client,
    pub path: PathBuf,
    pub metadata: Metadata,
    /// The project's folder that the client's own layout ties this file to, if any.
    pub filed_under: Option<PathBuf>,
    /// Its id is its file's name, and not the session id inside it.
    pub is_named_by_file: bool,
}

/// What a transcript's first records say about all of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Header {
    pub session_id: Option<String>,
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub is_subagent: bool,
    /// The file has records, and none is of a known kind.
    pub is_unknown: bool,
}

/// Each record with its offset. A line that is not understood is `None`.
pub type Records = Box<dyn Iterator<Item = io::Result<(u64, Option<Record>)>>>;

impl Transcript {
    pub fn stem(&self) -> String {
        self.path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// Returns the conversation's id within the source, such as `codex/<session id>`.
    pub fn id(&self, header: &Header) -> String {
        let inside = header.session_id.clone().filter(|_| !self.is_named_by_file);
        format!(
            "{}/{}",
            self.client.name(),
            inside.unwrap_or_else(|| self.stem())
        )
    }

    /// Tells whether the client only ever adds lines to it.
    pub fn is_log(&self) -> bool {
        self.path
            .extension()
            .is_some_and(|ending| ending == "jsonl")
    }

    /// Reads no further than the record that names the session or its folder.
    pub fn header(&self) -> io::Result<Header> {
        let (mut has_known, mut has_unknown) = (false, false);
        for record in self.records(0)? {
            match record?.1 {
                Some(record) if record.session_id.is_some() || record.cwd.is_some() => {
                    return Ok(Header {
                        session_id: record.session_id,
                        cwd: record.cwd,
                        branch: record.branch,
                        is_subagent: record.is_subagent,
                        is_unknown: false,
                    });
                }
                Some(_) => has_known = true,
                None => has_unknown = true,
            }
        }
        Ok(Header {
            is_unknown: has_unknown && !has_known,
            ..Header::default()
        })
    }

    /// Reads from `offset` to where the file ended when it was listed.
    pub fn records(&self, mut offset: u64) -> io::Result<Records> {
        if !self.is_log() {
            return self.records_of_document();
        }
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(offset))?;
        let mut reader = BufReader::new(file.take(self.metadata.len().saturating_sub(offset)));
        let (client, mut line) = (self.client, Vec::new());
        let mut next = move || loop {
            line.clear();
            let start = offset;
            let length = reader
                .by_ref()
                .take(MAX_LINE_BYTES)
                .read_until(b'\n', &mut line)? as u64;
            offset += length;
            let is_whole = line.ends_with(b"\n");
            if length == 0 {
                return Ok(None);
            } else if length == MAX_LINE_BYTES && !is_whole {
                offset += reader.skip_until(b'\n')? as u64;
                return Ok(Some((start, None)));
            } else if !line.trim_ascii().is_empty() {
                let record = client.parse(&String::from_utf8_lossy(&line));
                // The client may be in the middle of writing its last line.
                let is_torn = !is_whole
                    && record.is_none()
                    && line.starts_with(b"{")
                    && !line.contains(&b'\r');
                return Ok((!is_torn).then_some((start, record)));
            }
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    /// Returns a digest of the first `size` bytes' start and end, which tells a file that has only
    /// grown since then from one that was written anew.
    pub fn check(&self, size: u64) -> io::Result<String> {
        let (mut file, mut bytes) = (File::open(&self.path)?, Vec::new());
        let length = size.min(CHECKED_BYTES);
        for start in [0, size - length] {
            file.seek(SeekFrom::Start(start))?;
            Read::by_ref(&mut file)
                .take(length)
                .read_to_end(&mut bytes)?;
        }
        Ok(digest(bytes))
    }

    /// Older versions of Gemini CLI wrote a conversation as one document, whole at every turn.
    fn records_of_document(&self) -> io::Result<Records> {
        let mut bytes = Vec::new();
        File::open(&self.path)?
            .take(MAX_DOCUMENT_BYTES)
            .read_to_end(&mut bytes)?;
        let Some(mut document) = from_json::<gemini::Line>(&String::from_utf8_lossy(&bytes)) else {
            return Ok(Box::new(std::iter::once(Ok((0, None)))));
        };
        let messages = std::mem::take(&mut document.messages);
        let records = std::iter::once(document)
            .chain(messages)
            .map(gemini::record);
        Ok(Box::new((0..).zip(records).map(Ok)))
    }
}
