//! The sync folder on disk. No link inside it is ever followed, to read or to write.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::files::{Readers, StagedFile};
use crate::model::digest;
use crate::{files, platform};

/// Room for the longest content and data with every byte escaped.
const MAX_FILE_BYTES: u64 = 32 << 20;

/// `<id>.deleted` tells a folder whose last memory was deleted from one that was merely emptied.
pub const TOMBSTONE_SUFFIX: &str = ".deleted";

pub struct Folder {
    pub root: PathBuf,
    /// What the store knows it by. Relative where it can be, so that a project can be moved.
    pub name: String,
}

/// A Markdown file, or something that may stand in the place of one.
pub struct Listed {
    /// From the folder, with `/` between its parts.
    pub path: String,
    pub text: Result<String>,
    /// Of its bytes, to notice an edit made while sync runs.
    pub digest: String,
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<Listed>,
    pub tombstones: Vec<String>,
}

impl Folder {
    pub fn at(path: &Path, store_folder: &Path) -> Result<Self> {
        let root = resolved(path)?;
        let name = root.strip_prefix(resolved(store_folder)?).unwrap_or(&root);
        let name = name.to_string_lossy().into_owned();
        Ok(Self { root, name })
    }

    pub fn create(&self) -> Result<()> {
        fs::create_dir_all(&self.root).map_err(Error::io("create", &self.root))
    }

    /// Waits for any other sync of this folder. Where a folder cannot be locked, as on Windows,
    /// the checks before each change still keep two syncs from losing anything.
    pub fn lock(&self) -> Option<File> {
        File::open(&self.root)
            .ok()
            .filter(|folder| folder.lock().is_ok())
    }

    /// Fails unless the listing is complete, because a file that is not in it counts as deleted.
    pub fn list(&self) -> Result<Listing> {
        let mut listing = Listing::default();
        if !self.root.exists() {
            return Ok(listing);
        }
        let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
        let walk = WalkDir::new(&self.root).min_depth(1).sort_by_file_name();
        for found in walk
            .into_iter()
            .filter_entry(|found| !is_hidden(found.file_name()))
        {
            let found = found.map_err(|error| Error::io("list", &self.root)(error.into()))?;
            let inside = found
                .path()
                .strip_prefix(&self.root)
                .unwrap_or(found.path());
            let parts: Vec<_> = inside.iter().map(|part| part.to_string_lossy()).collect();
            let path = parts.join("/");
            let lower = path.to_lowercase();
            let is_markdown = lower.ends_with(".md") || lower.ends_with(".markdown");
            let kind = found.file_type();
            if kind.is_file() && is_markdown {
                listing
                    .files
                    .push(Listed::of(path, read_bounded(found.path())));
            } else if kind.is_file() {
                let id = path.strip_suffix(TOMBSTONE_SUFFIX);
                let id = id.filter(|id| uuid::Uuid::try_parse(id).is_ok());
                listing.tombstones.extend(id.map(str::to_owned));
            } else if !kind.is_dir() && (is_markdown || found.path().is_dir()) {
                let refusal = "it is a link or a special file, which sync never follows. \
                               Put a real file in its place, or remove it";
                listing
                    .files
                    .push(Listed::of(path, Err(Error::Invalid(refusal.into()))));
            }
        }
        Ok(listing)
    }

    /// Replaces the file whose digest was `seen`, or else makes a new one.
    pub fn write(&self, path: &str, text: &str, seen: Option<&str>) -> Result<()> {
        let target = self.unchanged(path, seen)?;
        StagedFile::new(files::folder_of(&target), text.as_bytes(), Readers::Usual)
            .and_then(|file| file.replace(&target))
            .map_err(Error::io("write", &target))
    }

    pub fn remove(&self, path: &str, seen: &str) -> Result<()> {
        let target = self.unchanged(path, Some(seen))?;
        fs::remove_file(&target).map_err(Error::io("remove", &target))
    }

    /// A new file that a power cut took back would later count as deleted by hand.
    pub fn flush(&self) {
        platform::sync_dir(&self.root);
    }

    fn unchanged(&self, path: &str, seen: Option<&str>) -> Result<PathBuf> {
        let target = self.root.join(path);
        let mut inside = target.ancestors().take_while(|part| *part != self.root);
        let is_linked = inside.any(Path::is_symlink);
        let is_as_seen = || match seen {
            Some(seen) => read_bounded(&target).is_ok_and(|bytes| digest(bytes) == seen),
            None => !target.exists(),
        };
        if is_linked || !is_as_seen() {
            return Err(Error::Conflict(
                "it changed during the sync, or something else has its name. Sync again".into(),
            ));
        }
        Ok(target)
    }
}

impl Listed {
    fn of(path: String, bytes: Result<Vec<u8>>) -> Self {
        Self {
            path,
            digest: bytes.as_ref().map(digest).unwrap_or_default(),
            text: bytes.and_then(|bytes| files::decode_text(&bytes)),
        }
    }
}

/// Follows the links on the way to a folder that need not exist yet.
fn resolved(path: &Path) -> Result<PathBuf> {
    let existing = path
        .ancestors()
        .find(|part| part.symlink_metadata().is_ok());
    let existing = existing.unwrap_or(path);
    if !existing.is_dir() {
        return Err(Error::Usage(format!(
            "{} is not a folder. Name the folder to sync with",
            existing.display()
        )));
    }
    Ok(files::real_path(path))
}

fn read_bounded(path: &Path) -> Result<Vec<u8>> {
    let size = fs::metadata(path).map_err(Error::io("read", path))?.len();
    if size > MAX_FILE_BYTES {
        return Err(Error::over_limit(
            "the file",
            size as usize,
            MAX_FILE_BYTES as usize,
            "bytes",
        ));
    }
    fs::read(path).map_err(Error::io("read", path))
}
