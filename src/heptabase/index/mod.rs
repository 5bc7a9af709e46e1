//! Parsed Heptabase backups: one disposable SQLite file each, written once and then only read.

mod build;
mod cache;
mod parsed;
mod render;
mod search;
mod versions;
mod words;

pub use build::{Counts, ParseSummary, Skipped};
pub use cache::{Cache, Cached};
pub use parsed::{Card, Edge, EdgeKind, Object, ParsedBackup};
pub use search::{BoardFilter, CardFilter, ContentType, Period};
pub use words::CardQuery;

use std::ops::Range;

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};

use super::format::Kind;
use super::format::board::Direction;
use crate::error::Result;
use crate::progress::Progress;

/// A job's progress is counted in thousandths.
const WHOLE: u64 = 1000;

/// Reports one part of a job as a range of the whole.
pub struct SubProgress<'a>(pub &'a dyn Progress, pub Range<u64>);

impl Progress for SubProgress<'_> {
    fn report(&self, done: u64, total: Option<u64>) -> Result<()> {
        let Self(whole, Range { start, end }) = self;
        let within = done * (end - start) / total.unwrap_or(done).max(1);
        whole.report(start + within, Some(WHOLE))
    }
}

/// Stores an enum as its place in its `ALL`.
macro_rules! stored_as_number {
    ($($name:ty),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
                (*self as i64).to_sql(assign)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let number = value.as_i64()?;
                let found = Self::ALL.into_iter().find(|each| *each as i64 == number);
                found.ok_or(FromSqlError::OutOfRange(number))
            }
        }
    )*};
}

stored_as_number!(Kind, Direction, EdgeKind);

/// A list for `IN (…)`.
fn kind_list(kinds: &[Kind]) -> String {
    let numbers: Vec<_> = kinds.iter().map(|kind| (*kind as u8).to_string()).collect();
    numbers.join(", ")
}
