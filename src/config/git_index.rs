//! Asking git's index whether a file is tracked, without running git: every hook needs to know.
//!
//! The format is described in `gitformat-index(5)`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::platform::Platform;

const STAT_BYTES: usize = 40;
const NAME_LENGTH_MASK: usize = 0xfff;
const HAS_MORE_FLAGS: usize = 0x4000;

/// Says whether the index in `git_dir` has the database `name`, or a log beside it. `name` starts
/// at the top of the worktree, with `/` between its parts.
pub(super) fn has_database(git_dir: &Path, name: &str) -> bool {
    // A split index keeps most of its entries in a second file.
    let files = fs::read_dir(git_dir).into_iter().flatten().flatten();
    let mut indexes = files.filter(|file| {
        let name = file.file_name();
        name == "index" || name.as_encoded_bytes().starts_with(b"sharedindex.")
    });
    // The index does not say whether its hashes are SHA-1 or SHA-256. The wrong length fails at once.
    indexes.any(|index| {
        [20, 32]
            .iter()
            .find_map(|hash| scan(&index.path(), *hash, name))
            == Some(true)
    })
}

/// Reads the sorted entries up to where `wanted` would be. Returns `None` if they do not parse.
fn scan(index: &Path, hash_bytes: usize, wanted: &str) -> Option<bool> {
    let mut file = BufReader::new(File::open(index).ok()?);
    number(&mut file, 4)?;
    let (version, count) = (number(&mut file, 4)?, number(&mut file, 4)?);
    if !(2..=4).contains(&version) {
        return None;
    }
    let ignores_case = Platform::CURRENT != Platform::Linux;
    let fold = |name: &[u8]| {
        if ignores_case {
            name.to_ascii_lowercase()
        } else {
            name.to_vec()
        }
    };
    let wanted = fold(wanted.as_bytes());
    let mut name = Vec::new();
    for _ in 0..count {
        file.seek_relative((STAT_BYTES + hash_bytes) as i64).ok()?;
        let flags = number(&mut file, 2)?;
        let more_flags = if flags & HAS_MORE_FLAGS == 0 { 0 } else { 2 };
        number(&mut file, more_flags)?;
        // Version 4 gives a name as its difference from the one before.
        let dropped = if version == 4 {
            offset(&mut file)?
        } else {
            name.len()
        };
        name.truncate(name.len().checked_sub(dropped)?);
        file.read_until(0, &mut name).ok()?;
        name.pop();
        if name.len().min(NAME_LENGTH_MASK) != flags & NAME_LENGTH_MASK {
            return None;
        }
        match fold(&name).strip_prefix(&wanted[..]) {
            Some(b"" | b"-wal" | b"-journal") => return Some(true),
            None if name > wanted => return Some(false),
            _ => {}
        }
        if version < 4 {
            let length = STAT_BYTES + hash_bytes + 2 + more_flags + name.len() + 1;
            file.seek_relative((length.next_multiple_of(8) - length) as i64)
                .ok()?;
        }
    }
    Some(false)
}

fn number(file: &mut impl Read, length: usize) -> Option<usize> {
    let mut bytes = [0; 4];
    file.read_exact(&mut bytes[4 - length..]).ok()?;
    Some(u32::from_be_bytes(bytes) as usize)
}

/// Reads a number in the variable-length form that git uses for offsets.
fn offset(file: &mut impl Read) -> Option<usize> {
    let mut byte = number(file, 1)?;
    let mut value = byte & 0x7f;
    while byte & 0x80 != 0 {
        byte = number(file, 1)?;
        value = value.checked_add(1)?.checked_mul(0x80)? | byte & 0x7f;
    }
    Some(value)
}
