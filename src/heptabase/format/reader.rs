//! Streams a backup's records, and notes what is not as expected.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};

use super::archive::Archive;
use super::backup::Container;
use super::json::{Piece, Splitter};
use super::limits::{GIB, MAX_JSON_BYTES};
use super::record;
use super::record::Record;
use super::{Backup, ReadError};
use crate::error::Result;
use crate::progress::Progress;

const BUFFER_BYTES: usize = 64 << 10;

/// What reading found out about the file as a whole.
#[derive(Debug, Default)]
pub struct ReadReport {
    lists: BTreeSet<String>,
    not_lists: BTreeSet<String>,
    /// How many records of each list lack a field that they need.
    unreadable: BTreeMap<String, usize>,
}

impl ReadReport {
    pub fn has_list(&self, name: &str) -> bool {
        self.lists.contains(name)
    }

    pub fn warnings(&self) -> Vec<String> {
        let loss = |list: &str| match list {
            "tagList" | "cardTagList" => "cards may have tags that are not shown or matched",
            _ => "what it holds is missing from answers",
        };
        let not_lists = self
            .not_lists
            .iter()
            .map(|list| format!("{list} in this backup is not a list, so {}", loss(list)));
        let unreadable = self.unreadable.iter().map(|(list, count)| {
            format!(
                "{count} of the records in {list} lack the expected fields, so {}",
                loss(list)
            )
        });
        let is_there = |list: &str| self.lists.contains(list) || self.not_lists.contains(list);
        let half = (is_there("tagList") != is_there("cardTagList")).then(|| {
            format!(
                "this backup has only one of tagList and cardTagList, so {}",
                loss("tagList")
            )
        });
        not_lists.chain(unreadable).chain(half).collect()
    }
}

impl Backup {
    /// Hands over each record as it is read, and reports the bytes of JSON behind it.
    pub fn read(
        &self,
        progress: &dyn Progress,
        take: &mut dyn FnMut(Record) -> Result<()>,
    ) -> Result<ReadReport, ReadError> {
        if self.format == Container::Zip {
            let mut archive = Archive::open(&self.file)?;
            let (json, size) = archive.data()?;
            return read_json(json, size, progress, take);
        }
        let file = File::open(&self.file).map_err(|error| match error.kind() {
            ErrorKind::NotFound if self.format == Container::Folder => ReadError::NoData,
            _ => error.into(),
        })?;
        read_json(file.take(self.size), self.size, progress, take)
    }
}

fn read_json(
    json: impl Read,
    size: u64,
    progress: &dyn Progress,
    take: &mut dyn FnMut(Record) -> Result<()>,
) -> Result<ReadReport, ReadError> {
    if size > MAX_JSON_BYTES {
        return Err(ReadError::PastLimit(format!(
            "its JSON is too large: {size} bytes, and the size limit is {} GiB",
            MAX_JSON_BYTES / GIB
        )));
    }
    let mut splitter = Splitter::new(BufReader::with_capacity(BUFFER_BYTES, json));
    let mut notes = ReadReport::default();
    let mut list = String::new();
    while let Some(piece) = splitter.next_piece()? {
        progress.report(splitter.offset(), Some(size))?;
        match piece {
            Piece::Key { name, is_list } => {
                let known = record::known_list(&name);
                list = known.map_or(name, str::to_owned);
                match (known, is_list) {
                    (Some(_), true) => notes.lists.insert(list.clone()),
                    (Some(_), false) => notes.not_lists.insert(list.clone()),
                    (None, _) => continue,
                };
            }
            Piece::Item(item) => match record::interpret(&list, &item) {
                Some(records) => records.into_iter().try_for_each(&mut *take)?,
                None => *notes.unreadable.entry(list.clone()).or_default() += 1,
            },
        }
    }
    if splitter.offset() > size {
        return Err(ReadError::Unsafe(
            "its JSON is larger than the zip claims".into(),
        ));
    }
    if !notes.has_list("cardList") && !notes.has_list("whiteBoardList") {
        return Err(ReadError::NotABackup);
    }
    Ok(notes)
}
