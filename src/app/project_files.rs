//! Tying memories to the files that they describe, and noticing when those change.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use super::Larder;
use crate::error::{Error, Result};
use crate::model::{Memory, digest};
use crate::platform;
use crate::platform::lock;

const MAX_FILES: usize = 64;
const MAX_FILE_BYTES: usize = 32 << 20;
/// A file this new may change again within one tick of its file system's clock.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// Each file's change stamp and hash, so that an unchanged file is read once.
#[derive(Default)]
pub struct Hashes(Mutex<HashMap<PathBuf, (String, String)>>);

impl Larder {
    /// Returns each path from the project's root, with the file's present hash.
    pub fn mark_files(&self, paths: &[String]) -> Result<BTreeMap<String, String>> {
        if paths.len() > MAX_FILES {
            return Err(Error::over_limit("files", paths.len(), MAX_FILES, "paths"));
        }
        let mark = |path: &String| {
            let (name, file) = self.project_file(path)?;
            Ok((name, self.file_hashes.of(&file, self)?))
        };
        paths
            .iter()
            .filter(|path| !path.trim().is_empty())
            .map(mark)
            .collect()
    }

    /// Returns the memory's files that have changed or gone since it was tied to them.
    pub fn stale_files(&self, memory: &Memory) -> Vec<String> {
        let hash_now = |path: &str| {
            self.project_file(path)
                .and_then(|(_, file)| self.file_hashes.of(&file, self))
        };
        // Without a project there is nothing to compare with, and an import may bring no hash.
        let marks = memory
            .files
            .iter()
            .filter(|_| self.settings.project.is_some());
        let changed = marks.filter(|(path, then)| {
            !hash_now(path).is_ok_and(|now| then.is_empty() || now == **then)
        });
        changed.map(|(path, _)| path.clone()).collect()
    }

    /// Returns the path as it is stored, and the real file behind it.
    fn project_file(&self, path: &str) -> Result<(String, PathBuf)> {
        let Some(root) = self.settings.project.as_ref().map(|project| &project.root) else {
            return Err(Error::Invalid(
                "files needs a project, and there is none here. Name one with --project".into(),
            ));
        };
        let outside = || {
            Error::Invalid(format!(
                "{path} is outside the project {}. Name only files inside it",
                root.display()
            ))
        };
        let joined = root.join(path);
        let file = dunce::canonicalize(&joined).map_err(|error| {
            if joined.starts_with(root) && !path.contains("..") {
                Error::Invalid(format!(
                    "cannot read {path}: {error}. Give a path from the project root {}",
                    root.display()
                ))
            } else {
                outside()
            }
        })?;
        let inside = file.strip_prefix(root).map_err(|_| outside())?;
        let parts: Vec<_> = inside.iter().map(|part| part.to_string_lossy()).collect();
        Ok((parts.join("/"), file))
    }
}

impl Hashes {
    fn of(&self, file: &Path, larder: &Larder) -> Result<String> {
        let metadata = fs::metadata(file).map_err(Error::io("read", file))?;
        let stamp = platform::change_stamp(&metadata);
        if let Some((_, hash)) = lock(&self.0).get(file).filter(|(known, _)| *known == stamp) {
            return Ok(hash.clone());
        }
        // Closing any other handle on a live store drops this process's locks on it.
        if larder.is_a_store(file) {
            return Err(Error::Invalid(format!(
                "{} is the store itself. Name other files",
                file.display()
            )));
        }
        if !metadata.is_file() {
            return Err(Error::Invalid(format!(
                "{} is not a file. Name the files themselves",
                file.display()
            )));
        }
        if metadata.len() > MAX_FILE_BYTES as u64 {
            let what = file.display().to_string();
            return Err(Error::over_limit(
                &what,
                metadata.len() as usize,
                MAX_FILE_BYTES,
                "bytes",
            ));
        }
        let mut bytes = fs::read(file).map_err(Error::io("read", file))?;
        // CRLF becomes LF, so that a checkout with other line ends is no change.
        bytes.dedup_by(|next, before| {
            let ends_a_line = (*before, *next) == (b'\r', b'\n');
            if ends_a_line {
                *before = b'\n';
            }
            ends_a_line
        });
        let hash = digest(bytes);
        let age = metadata
            .modified()
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > SETTLING_TIME) {
            lock(&self.0).insert(file.to_owned(), (stamp, hash.clone()));
        }
        Ok(hash)
    }
}
