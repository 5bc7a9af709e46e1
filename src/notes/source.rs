//! Other programs' notes, read as documents for the search.

use std::collections::HashMap;

use crate::error::Result;
use crate::model::Document;

pub enum Entry {
    /// The id of a document whose fingerprint is the known one.
    Unchanged(String),
    Changed(Document),
}

pub trait Source {
    /// The prefix of its ids: `bear`, `obsidian` or `heptabase`.
    fn name(&self) -> &'static str;

    /// Tells this library from another of the same kind, such as by its path.
    fn identity(&self) -> String;

    /// A cheap value that changes whenever a document may have, and means the same in every
    /// process. While it stays the same no scan is made; `None` asks for a scan every time.
    fn stamp(&self) -> Result<Option<String>>;

    /// Visits every live document, given the known fingerprints by id, and returns warnings.
    /// What a successful scan does not visit leaves the index.
    fn scan(
        &self,
        known: &HashMap<String, String>,
        visit: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<Vec<String>>;

    /// One live document with its whole text, markup included.
    fn fetch(&self, id: &str) -> Result<Option<Document>>;
}
