//! A backup's zip: checked, streamed, and extracted on request.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::backup::{Container, DATA_FILE};
use super::limits::{GIB, MAX_EXTRACTED_BYTES, MAX_RATIO, MAX_ZIP_ENTRIES, RATIO_FLOOR_BYTES};
use super::{Backup, ReadError};
use crate::error::Error;
use crate::model::digest;
use crate::platform;
use crate::progress::Progress;

/// Says which zip a folder was extracted from, since another can take its name.
const STAMP_FILE: &str = ".larder-extracted";

pub(super) struct Archive {
    zip: ZipArchive<BufReader<File>>,
    /// The index of `All-Data.json`.
    data: usize,
    unpacked_bytes: u64,
}

impl Archive {
    /// Opens and checks a zip. One bad entry refuses the whole of it: Heptabase writes none.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let file = File::open(path)?;
        let packed_bytes = file.metadata()?.len();
        let zip = ZipArchive::new(BufReader::new(file))?;
        if zip.len() > MAX_ZIP_ENTRIES {
            return Err(ReadError::PastLimit(format!(
                "the zip has {} entries, and the limit is {MAX_ZIP_ENTRIES}",
                zip.len()
            )));
        }
        let mut data_files = Vec::new();
        let mut unpacked_bytes = 0_u64;
        for index in 0..zip.len() {
            let entry = zip.by_index_data(index)?;
            let name = String::from_utf8_lossy(entry.name_raw());
            check_entry(&name, entry.is_symlink())?;
            check_ratio(entry.size(), entry.compressed_size())?;
            unpacked_bytes = unpacked_bytes.saturating_add(entry.size());
            data_files.extend(data_depth(&name).map(|depth| (depth, index)));
        }
        check_ratio(unpacked_bytes, packed_bytes)?;
        let (_, data) = data_files.into_iter().min().ok_or(ReadError::NoData)?;
        Ok(Self {
            zip,
            data,
            unpacked_bytes,
        })
    }

    /// Returns the JSON and its size. It ends at the checked size, whatever the entry unpacks to.
    pub fn data(&mut self) -> Result<(impl Read + '_, u64), ReadError> {
        let entry = self.zip.by_index(self.data)?;
        let size = entry.size();
        Ok((entry.take(size.saturating_add(1)), size))
    }

    fn unpack(&mut self, folder: &Path, progress: &dyn Progress) -> Result<(), ReadError> {
        const STEP_BYTES: u64 = 1 << 20;
        let mut done = 0;
        for index in 0..self.zip.len() {
            let entry = self.zip.by_index(index)?;
            let name = entry.enclosed_name().ok_or_else(|| {
                ReadError::Unsafe("a zip entry leads out of the extraction folder".into())
            })?;
            let path = folder.join(name);
            if entry.is_dir() {
                fs::create_dir_all(&path).map_err(Error::io("create", &path))?;
                continue;
            }
            let parent = crate::files::folder_of(&path);
            fs::create_dir_all(parent).map_err(Error::io("create", parent))?;
            let mut file = File::create(&path).map_err(Error::io("create", &path))?;
            let size = entry.size();
            let mut bytes = entry.take(size.saturating_add(1));
            while let copied @ 1.. = io::copy(&mut bytes.by_ref().take(STEP_BYTES), &mut file)? {
                done += copied;
                progress.report(done, Some(self.unpacked_bytes))?;
            }
            if bytes.limit() == 0 {
                return Err(ReadError::Unsafe(
                    "a zip entry is larger than it claims".into(),
                ));
            }
        }
        Ok(())
    }
}

/// Whether a file is a sound zip with no backup in it.
pub(super) fn has_no_backup(path: &Path) -> bool {
    let zip = File::open(path)
        .ok()
        .and_then(|file| ZipArchive::new(BufReader::new(file)).ok());
    zip.is_some_and(|zip| {
        zip.file_names()
            .flatten()
            .all(|name| data_depth(&name).is_none())
    })
}

/// Returns how deep an entry lies if it is the data file: at the root, or inside the one folder
/// that zipping an export by hand adds.
fn data_depth(entry: &str) -> Option<usize> {
    let mut parts = entry.trim_start_matches("./").rsplit(['/', '\\']);
    let is_data = parts.next()?.eq_ignore_ascii_case(DATA_FILE);
    Some(parts.count()).filter(|depth| is_data && *depth <= 1)
}

fn check_entry(name: &str, is_link: bool) -> Result<(), ReadError> {
    let has_drive =
        matches!(name.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    let problem = if is_link {
        "is a link"
    } else if name.starts_with(['/', '\\']) || has_drive {
        "is an absolute path"
    } else if name.split(['/', '\\']).any(|part| part == "..") {
        "leads outside the backup with \"..\""
    } else {
        return Ok(());
    };
    Err(ReadError::Unsafe(format!(
        "the zip entry {name:.200?} {problem}"
    )))
}

fn check_ratio(unpacked: u64, packed: u64) -> Result<(), ReadError> {
    let ratio = unpacked / packed.max(1);
    if unpacked > RATIO_FLOOR_BYTES && ratio > MAX_RATIO {
        return Err(ReadError::PastLimit(format!(
            "the zip unpacks to {ratio} times its size, and the limit on that ratio is {MAX_RATIO}"
        )));
    }
    Ok(())
}

impl Backup {
    /// Unpacks a zip into a new folder under `parent`, whole or not at all, and never over
    /// anything that is there. `None` for a backup that is no zip.
    pub fn extract(
        &self,
        parent: &Path,
        progress: &dyn Progress,
    ) -> Result<Option<PathBuf>, ReadError> {
        if self.format != Container::Zip {
            return Ok(None);
        }
        // A zip named `...zip` has the id `..`.
        let name = if self.id.starts_with('.') {
            "backup"
        } else {
            &self.id
        };
        let stamp = digest(&self.stamp);
        let is_ours = |folder: &Path| {
            fs::read_to_string(folder.join(STAMP_FILE)).is_ok_and(|found| found == stamp)
        };
        let mut target = parent.join(name);
        if target.exists() && !target.is_symlink() && !is_ours(&target) {
            target = parent.join(format!("{name}-{stamp:.8}"));
        }
        if target.is_symlink() {
            return Err(ReadError::Unsafe(format!("{} is a link", target.display())));
        }
        if is_ours(&target) {
            return Ok(Some(target));
        }
        let mut archive = Archive::open(&self.file)?;
        if archive.unpacked_bytes > MAX_EXTRACTED_BYTES {
            return Err(ReadError::PastLimit(format!(
                "the zip unpacks to {} bytes, and the limit is {} GiB",
                archive.unpacked_bytes,
                MAX_EXTRACTED_BYTES / GIB
            )));
        }
        let draft = platform::create_private_dir(parent)
            .and_then(|()| {
                tempfile::Builder::new()
                    .prefix(".larder-")
                    .tempdir_in(parent)
            })
            .map_err(Error::io("create a folder in", parent))?;
        archive.unpack(draft.path(), progress)?;
        fs::write(draft.path().join(STAMP_FILE), &stamp).map_err(Error::io("write in", parent))?;
        fs::rename(draft.path(), &target).map_err(Error::io("create", &target))?;
        Ok(Some(target))
    }
}
