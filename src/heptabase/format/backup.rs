//! Finding backups on disk.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{ReadError, archive};
use crate::error::{Error, Result};
use crate::model::Timestamp;
use crate::platform;

pub(super) const DATA_FILE: &str = "All-Data.json";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Container {
    Zip,
    Folder,
    Json,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Backup {
    /// The name without its extension.
    pub id: String,
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// The size of the zip or the JSON file, in bytes.
    pub size: u64,
    /// The date in the name, or else when the file was last written.
    pub date: Timestamp,
    pub format: Container,
    /// A value that changes whenever the data does.
    #[serde(skip)]
    pub stamp: String,
    /// The zip or the JSON file.
    #[serde(skip)]
    pub(super) file: PathBuf,
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl Backup {
    /// Returns the backup at a path that someone named.
    pub fn at(path: &Path) -> Result<Self> {
        fs::metadata(path).map_err(Error::io("read", path))?;
        Self::describe(path).ok_or_else(|| {
            Error::Invalid(format!(
                "{} is not a Heptabase backup. Name a .zip, a folder that holds {DATA_FILE}, or that file",
                path.display()
            ))
        })
    }

    /// Lists the backups in a folder, newest first. A path that is itself a backup gives that one.
    pub fn list(root: &Path) -> Result<Vec<Self>> {
        // The folder that its owner named may be a link. What is in it may not lead out.
        let root = dunce::canonicalize(root).map_err(Error::io("read the backup folder", root))?;
        if !root.is_dir() {
            return Ok(vec![Self::at(&root)?]);
        }
        let entries = fs::read_dir(&root).map_err(Error::io("list", &root))?;
        let mut backups: Vec<_> = entries
            .filter_map(|entry| Self::describe(&entry.ok()?.path()))
            .filter(|backup| backup.is_listed() && backup.check_links().is_ok())
            .collect();
        backups.sort_by_key(|backup| {
            (
                Reverse(backup.date),
                backup.format,
                Reverse(backup.id.clone()),
            )
        });
        Ok(backups)
    }

    fn describe(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let (format, file) = match extension.to_str() {
            _ if path.is_dir() => (Container::Folder, data_file_in(path)),
            Some("zip") => (Container::Zip, path.to_owned()),
            Some("json") => (Container::Json, path.to_owned()),
            _ => return None,
        };
        let metadata = match fs::metadata(&file) {
            Ok(metadata) if metadata.is_file() => Some(metadata),
            // An export that has only just begun.
            Err(_) if format == Container::Folder && date_in(&name).is_some() => None,
            _ => return None,
        };
        let folder_name = || Some(path.parent()?.file_name()?.to_string_lossy());
        let id = match format {
            Container::Folder => name,
            _ if name.eq_ignore_ascii_case(DATA_FILE) => folder_name().unwrap_or(name),
            _ => path.file_stem()?.to_string_lossy(),
        };
        let written = || Some(metadata.as_ref()?.modified().ok()?.into());
        Some(Self {
            date: date_in(&id).or_else(written).unwrap_or_default(),
            id: id.into_owned(),
            path: path.to_owned(),
            size: metadata.as_ref().map_or(0, fs::Metadata::len),
            stamp: metadata
                .as_ref()
                .map(platform::change_stamp)
                .unwrap_or_default(),
            format,
            file,
        })
    }

    /// Whether a file in the backup folder is meant as a backup, readable or not.
    fn is_listed(&self) -> bool {
        let name = self
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let is_named = name.starts_with("heptabase") || name.starts_with("all-data");
        match self.format {
            _ if name.starts_with('.') => false,
            Container::Folder => true,
            Container::Json => is_named,
            Container::Zip => is_named || !archive::has_no_backup(&self.file),
        }
    }

    pub fn check_links(&self) -> Result<(), ReadError> {
        for path in [&self.path, &self.file] {
            if path.is_symlink() {
                let folder = dunce::canonicalize(crate::files::folder_of(path))?;
                if !dunce::canonicalize(path)?.starts_with(folder) {
                    let name = path.file_name().unwrap_or_default();
                    return Err(ReadError::Unsafe(format!(
                        "{name:?} is a link that leads out of its folder"
                    )));
                }
            }
        }
        Ok(())
    }

    /// Returns a path that is the same for a folder and for the JSON file in it, however spelt.
    pub fn identity(&self) -> PathBuf {
        dunce::canonicalize(&self.file).unwrap_or_else(|_| self.file.clone())
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.id == name || self.path.file_name().is_some_and(|own| own == name)
    }
}

fn data_file_in(folder: &Path) -> PathBuf {
    let usual = folder.join(DATA_FILE);
    let lower_case = folder.join(DATA_FILE.to_lowercase());
    if !usual.exists() && lower_case.exists() {
        lower_case
    } else {
        usual
    }
}

/// The time in a name such as `Heptabase-Data-Backup-2025-05-18T14-49-23-577Z`.
fn date_in(name: &str) -> Option<Timestamp> {
    let rest = name.to_ascii_lowercase();
    let rest = rest.strip_prefix("heptabase")?;
    let mut numbers = rest
        .split(|c: char| !c.is_ascii_digit())
        .filter(|n| !n.is_empty());
    let year = numbers.next().filter(|year| year.len() == 4)?;
    let (month, day) = (numbers.next()?, numbers.next()?);
    let mut next = |width, zero| numbers.next().filter(|n| n.len() == width).unwrap_or(zero);
    let (hour, minute, second) = (next(2, "00"), next(2, "00"), next(2, "00"));
    let milli = next(3, "000");
    format!("{year}-{month}-{day}T{hour}:{minute}:{second}.{milli}Z")
        .parse()
        .ok()
}
