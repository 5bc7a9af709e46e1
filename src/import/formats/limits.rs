//! What an import refuses to read, and reading a file within that.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::error::{Error, Result};

/// An export of 100,000 memories is about a tenth of this.
const MAX_FILE_BYTES: u64 = 1 << 30;
/// A small gzip file can unpack to any size, so it gets less.
const MAX_UNPACKED_BYTES: u64 = 128 << 20;
/// A value takes many times more memory than its two bytes in the file.
pub const MAX_VALUES_IN_RECORD: usize = 500_000;
/// With more bad records than this, the file is not what it was taken for.
pub const MAX_PROBLEMS: usize = 10_000;

const GZIP_HEADER: &[u8] = &[0x1f, 0x8b];

/// Reads a whole file, and unpacks it if it is gzip.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    read_rest(
        File::open(path).map_err(Error::io("read", path))?,
        Vec::new(),
        path,
    )
}

/// Like [`read_file`], for an open file of which `bytes` have been read.
pub fn read_rest(file: File, mut bytes: Vec<u8>, path: &Path) -> Result<Vec<u8>> {
    let too_large = |how: &str, limit: u64, advice: &str| {
        let (path, limit) = (path.display(), limit >> 20);
        Error::Invalid(format!(
            "cannot import {path}: it {how} the limit of {limit} MiB. {advice}"
        ))
    };
    // A pipe tells no size, and is measured by reading it.
    let size = file.metadata().map_or(0, |file| file.len());
    if size <= MAX_FILE_BYTES {
        let read = file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
        read.map_err(Error::io("read", path))?;
    }
    if size.max(bytes.len() as u64) > MAX_FILE_BYTES {
        return Err(too_large(
            "is larger than",
            MAX_FILE_BYTES,
            "Export it in parts, as by scope",
        ));
    }
    if !bytes.starts_with(GZIP_HEADER) {
        return Ok(bytes);
    }
    let mut unpacked = Vec::new();
    let mut decoder = MultiGzDecoder::new(&bytes[..]).take(MAX_UNPACKED_BYTES);
    decoder.read_to_end(&mut unpacked).map_err(|error| {
        let path = path.display();
        Error::Invalid(format!(
            "cannot import {path}: the gzip file is damaged ({error}). Get it again"
        ))
    })?;
    if decoder.limit() == 0 {
        return Err(too_large(
            "unpacks to more than",
            MAX_UNPACKED_BYTES,
            "Unpack it first",
        ));
    }
    Ok(unpacked)
}
