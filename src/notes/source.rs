//! Other programs' notes, read as documents for the search.

use std::collections::HashMap;
use std::fs::Metadata;
use std::time::{Duration, SystemTime};

use crate::error::Result;
use crate::model::Document;
use crate::platform;

/// One document of a scan.
pub enum Entry {
    /// The id of a document whose fingerprint is the known one.
    Unchanged(String),
    Changed(Document),
}

/// A library of documents that is only read. One that cannot be read fails in these methods.
pub trait Source {
    /// Tells this library from another of the same kind, such as by its path.
    fn identity(&self) -> String;

    /// Returns a cheap value that changes whenever a document may have, and means the same in
    /// every process. While it stays the same no scan is made;
    /// `None` asks for a scan every time.
    fn stamp(&self) -> Result<Option<String>>;

    /// Visits every live document, given the known fingerprints by id, and returns warnings.
    /// What a successful scan does not visit leaves the index.
    fn scan(
        &self,
        known: &HashMap<String, String>,
        visit: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<Vec<String>>;

    /// Returns one live document with its whole text, markup included.
    fn fetch(&self, id: &str) -> Result<Option<Document>>;
}

/// Returns a value that changes when the file does, or `None` for a file so new that a second
/// write could still leave its times the same.
pub fn settled_stamp(file: &Metadata) -> Option<String> {
    let modified = file.modified().ok()?;
    let since_1970 = modified.duration_since(SystemTime::UNIX_EPOCH);
    let tick = match since_1970.unwrap_or_default().subsec_nanos() {
        0 => Duration::from_secs(2),
        _ => Duration::from_millis(20),
    };
    let is_fresh = modified.elapsed().is_ok_and(|age| age < tick);
    (!is_fresh).then(|| platform::change_stamp(file))
}
