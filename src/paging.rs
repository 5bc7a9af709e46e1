//! The checks of `limit` and `offset` that every paged tool shares.

use crate::error::{Error, Result};

const MAX_LIMIT: usize = 10_000;
/// Larger numbers are cut down to this, so that sums of them never overflow.
const MAX_NUMBER: i64 = i32::MAX as i64;

/// Which items of a longer list make one page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Paging {
    pub offset: usize,
    pub limit: usize,
}

impl Paging {
    /// Checks a caller's numbers, and refuses a limit under 1 or a negative offset.
    pub fn new(limit: Option<i64>, offset: Option<i64>, default_limit: usize) -> Result<Self> {
        let limit = at_least(1, "limit", limit)?;
        Ok(Self {
            limit: limit.map_or(default_limit, |limit| limit.min(MAX_LIMIT)),
            offset: at_least(0, "offset", offset)?.unwrap_or(0),
        })
    }

    /// Accepts any numbers, for tools that stand in for a server that does. As in SQL, a negative
    /// limit means as many as there may be.
    pub fn clamped(limit: i64, offset: i64, max_limit: usize) -> Self {
        Self {
            limit: usize::try_from(limit).map_or(max_limit, |limit| limit.min(max_limit)),
            offset: offset.clamp(0, MAX_NUMBER) as usize,
        }
    }

    /// Returns how many items must be fetched to fill the page and see whether another follows.
    pub fn reach(self) -> usize {
        self.offset.saturating_add(self.limit).saturating_add(1)
    }

    /// Returns this page of the items, and whether more follow.
    pub fn cut<T>(self, items: impl IntoIterator<Item = T>) -> (Vec<T>, bool) {
        let mut items = items.into_iter().skip(self.offset);
        let page = items.by_ref().take(self.limit).collect();
        (page, items.next().is_some())
    }
}

/// Checks that the argument called `name`, if it was given, is `min` or more.
pub fn at_least(min: i64, name: &str, given: Option<i64>) -> Result<Option<usize>> {
    match given {
        Some(given) if given < min => Err(Error::Invalid(format!(
            "{name} is {given}. Give {min} or more"
        ))),
        _ => Ok(given.map(|given| given.min(MAX_NUMBER) as usize)),
    }
}
