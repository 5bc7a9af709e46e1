//! Reading text as people save it, and replacing files safely.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::error::{Error, Result};
use crate::platform;

/// Reads UTF-8 or UTF-16, with or without a byte order mark. Line ends are left as they are.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    decode_text(&bytes).map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))
}

pub fn decode_text(bytes: &[u8]) -> Result<String> {
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=127, 0, _, 0, ..] => (UTF_16LE, 0),
        [0, 1..=127, 0, _, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let bytes = &bytes[mark_length..];
    match encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        Some(text) => Ok(text.into_owned()),
        None if encoding == UTF_8 => {
            let valid = &bytes[..Encoding::utf8_valid_up_to(bytes)];
            let line = 1 + valid.iter().filter(|byte| **byte == b'\n').count();
            Err(Error::Invalid(format!(
                "line {line} is not UTF-8 or UTF-16 text. Save the file in the UTF-8 encoding"
            )))
        }
        None => Err(Error::Invalid(
            "the UTF-16 text is damaged. Save the file in the UTF-8 encoding".into(),
        )),
    }
}

/// Who may read a file that did not exist before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    Owner,
    Usual,
}

/// Replaces a file in one step, creating its folder. Follows a symlink and keeps the file's mode.
pub fn write_atomically(path: &Path, bytes: &[u8], readers: Readers) -> Result<()> {
    let target = follow_links(path);
    let folder = folder_of(&target);
    let replace = || {
        fs::create_dir_all(folder)?;
        let mut options = match readers {
            Readers::Owner => platform::private_file(),
            Readers::Usual => fs::OpenOptions::new(),
        };
        options.write(true).create_new(true);
        let mut draft = tempfile::Builder::new()
            .prefix(".larder-")
            .make_in(folder, |path| options.open(path))?;
        if let Ok(old) = fs::metadata(&target) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(&target)?;
        platform::sync_dir(folder);
        Ok(())
    };
    replace().map_err(Error::io("write", path))
}

/// Copies a file to `<name>.larder-backup`, numbered so that no earlier copy is lost.
/// Gives `None` when there is no such file.
pub fn back_up(path: &Path) -> Result<Option<PathBuf>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(Error::io("read", path))?,
    };
    let mut copy = with_suffix(path, ".larder-backup");
    for number in 2.. {
        if !copy.exists() {
            write_atomically(&copy, &bytes, Readers::Owner)?;
        }
        if fs::read(&copy).map_err(Error::io("read", &copy))? == bytes {
            break;
        }
        copy = with_suffix(path, &format!(".larder-backup-{number}"));
    }
    Ok(Some(copy))
}

/// Waits for a lock that lasts until the file is dropped or the process dies.
pub fn lock(path: &Path) -> Result<fs::File> {
    let take_turn = || {
        platform::create_private_dir(folder_of(path))?;
        let file = platform::private_file()
            .create(true)
            .truncate(false)
            .open(path)?;
        file.lock().map(|()| file)
    };
    take_turn().map_err(Error::io("lock", path))
}

/// Removes what SQLite keeps beside a database.
pub fn remove_logs(database: &Path) {
    for suffix in ["-wal", "-shm", "-journal"] {
        let _ = fs::remove_file(with_suffix(database, suffix));
    }
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            break;
        };
        path = folder_of(&path).join(target);
    }
    path
}
