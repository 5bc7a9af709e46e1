//! The one error type. Every message names the cause and, where there is one, the way out.

use std::io;
use std::path::Path;

use rusqlite::ErrorCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Input that cannot be accepted.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    /// A taken key, or a change that someone else made first.
    #[error("{0}")]
    Conflict(String),
    /// Bad flags or settings.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    CannotOpenStore(String),
    /// A store's file is damaged, or is no database at all.
    #[error("{0}")]
    DamagedStore(String),
    /// The input was fine and the work went wrong.
    #[error("{0}")]
    Failed(String),
    /// The search index cannot be used. The memories themselves are sound.
    #[error("{0}")]
    Index(String),
    #[error("cancelled")]
    Cancelled,
    #[error("cannot {action}: {source}")]
    Io { action: String, source: io::Error },
    #[error("{0}{advice}", advice = sqlite_advice(.0))]
    Sqlite(#[from] rusqlite::Error),
}

impl Error {
    /// For `map_err`: `fs::read(path).map_err(Error::io("read", path))`.
    pub fn io<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Self + 'a {
        move |source| Self::Io {
            action: format!("{verb} {}", path.display()),
            source,
        }
    }

    /// Says whether the store could not be opened, or not for writing.
    pub fn is_about_opening(&self) -> bool {
        let is_refusal = |code| matches!(code, ErrorCode::ReadOnly | ErrorCode::CannotOpen);
        matches!(self, Self::CannotOpenStore(_) | Self::DamagedStore(_))
            || self.sqlite_code().is_some_and(is_refusal)
    }

    /// Says whether a store's file is damaged, or is no database.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::DamagedStore(_))
            || matches!(self, Self::Sqlite(error) if is_damage(error))
    }

    pub fn is_corruption(&self) -> bool {
        self.sqlite_code() == Some(ErrorCode::DatabaseCorrupt)
    }

    pub fn sqlite_code(&self) -> Option<ErrorCode> {
        match self {
            Self::Sqlite(error) => error.sqlite_error_code(),
            _ => None,
        }
    }

    pub fn over_limit(what: &str, size: usize, limit: usize, unit: &str) -> Self {
        Self::Invalid(format!(
            "{what} is too long: {size} {unit}, and the limit is {limit} {unit}. Shorten or split it"
        ))
    }
}

/// Says whether an error of SQLite's comes from what the file holds, and not from the disk, a
/// lock or a permission.
pub fn is_damage(error: &rusqlite::Error) -> bool {
    use ErrorCode::{ConstraintViolation, DatabaseCorrupt, NotADatabase, TooBig, Unknown};
    // An error without a code is a value that does not convert, or a column that is missing.
    error.sqlite_error_code().is_none_or(|code| {
        matches!(
            code,
            DatabaseCorrupt | NotADatabase | ConstraintViolation | TooBig | Unknown
        )
    })
}

fn sqlite_advice(error: &rusqlite::Error) -> &'static str {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => ". Nothing was saved: free some space and try again",
        Some(ErrorCode::SystemIoFailure) => {
            ". Nothing was saved: check that the disk is not full and try again"
        }
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            ". Another program holds the store: try again when it has finished"
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            ". The store or its folder is read-only or not writable by this user: \
             change its permissions, or name another store with --db"
        }
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            ". The store is damaged: `larder doctor --repair` mends it"
        }
        _ => "",
    }
}

/// Runs `work`, and turns a panic into an error, so that the thread goes on to its other work.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied());
        Err(Error::Failed(format!(
            "this is a bug in Larder, please report it: {}",
            message.unwrap_or("a panic")
        )))
    })
}
