//! Copies of stores, and bringing a store back from one.

mod erase;
mod folders;
pub mod merge;
pub mod repair;
pub mod restore;
pub mod snapshots;

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::files::{self, Readers, StagedFile};
use crate::model::Timestamp;
use crate::store::image::Image;
use crate::store::{Options, Purpose};

/// The command that mends a store.
pub const REPAIR: &str = "larder doctor --repair";

/// How a copy of a store is opened.
pub const OPTIONS: Options = Options {
    purpose: Purpose::Memories,
    fts: true,
};

const DAMAGED: &str = "damaged";
const REPLACED: &str = "replaced";

/// Saves what a store held as `<store>.<reason>-<time>` beside it. An empty file is not kept.
fn keep(store: &Path, old: &Image, reason: &str) -> Result<Option<PathBuf>> {
    if old.bytes().is_empty() {
        return Ok(None);
    }
    let now = Timestamp::now().millis() / 1000;
    let names = (now..).map(|time| files::with_suffix(store, &format!(".{reason}-{time}")));
    StagedFile::new(files::folder_of(store), old.bytes(), Readers::Owner)
        .and_then(|file| file.create(names).map(Some))
        .map_err(Error::io("keep a copy of", store))
}

/// Lists the files that `keep` made for this reason.
fn kept_files(store: &Path, reason: &str) -> Vec<PathBuf> {
    let name = store.file_name().unwrap_or_default().to_string_lossy();
    let prefix = format!("{name}.{reason}-");
    let is_kept = |name: &str| {
        name.strip_prefix(&prefix)
            .is_some_and(|time| time.parse::<u64>().is_ok())
    };
    let entries = fs::read_dir(files::folder_of(store))
        .into_iter()
        .flatten()
        .flatten();
    // A link of such a name, which a repository can bring, leads to a file that is not ours.
    let entries = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    entries
        .filter(|entry| is_kept(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect()
}
