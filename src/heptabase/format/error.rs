use std::io;

use crate::error::Error;

/// Why a backup cannot be read. No message quotes the file, which may not be a backup at all.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it is not a Heptabase backup, which is a JSON object with a cardList")]
    NotABackup,
    #[error("it holds no All-Data.json, so it is unfinished or not a Heptabase backup")]
    NoData,
    #[error("it ends too early, so it is damaged or still being written")]
    CutShort,
    #[error("its JSON is damaged at byte {0}")]
    Syntax(u64),
    #[error("its JSON is UTF-16, which Heptabase never writes. Save it as UTF-8")]
    Utf16,
    #[error("the zip is damaged or still being written ({0})")]
    Zip(String),
    #[error("it is refused: {0}")]
    Unsafe(String),
    #[error("it is refused: {0}")]
    PastLimit(String),
    #[error("{0}")]
    Io(io::Error),
    /// Not the backup's fault: the reading was cancelled, or what was read could not be kept.
    #[error(transparent)]
    Stopped(#[from] Error),
}

impl ReadError {
    /// Whether reading the same bytes again would end the same way.
    pub fn is_lasting(&self) -> bool {
        !matches!(self, Self::Io(_) | Self::Stopped(_))
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        match error.kind() {
            InvalidData | InvalidInput | UnexpectedEof => Self::Zip(error.to_string()),
            _ => Self::Io(error),
        }
    }
}

impl From<zip::result::ZipError> for ReadError {
    fn from(error: zip::result::ZipError) -> Self {
        match error {
            zip::result::ZipError::Io(error) => error.into(),
            other => Self::Zip(other.to_string()),
        }
    }
}
