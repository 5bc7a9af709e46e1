//! Pages that do not flood an agent.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const MAX_LIMIT: usize = 1_000;

/// How many characters a reply may take when no limit is given.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// If that spares paging altogether.
    pub whole: usize,
    pub page: usize,
}

/// Some clients cut a result at 8,000 characters. This leaves room for warnings.
const LIST_ROOM: Room = Room {
    whole: 7_000,
    page: 7_000,
};

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct Paging {
    /// At most 1000. By default, what fits a short reply.
    pub limit: Option<i64>,
    /// The last page's nextOffset.
    pub offset: Option<i64>,
    /// One page with everything, for the command line.
    #[serde(skip)]
    pub is_whole: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    #[serde(flatten)]
    pub body: T,
    pub limit: usize,
    pub offset: usize,
    pub has_more: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

impl Paging {
    pub const WHOLE: Self = Self {
        limit: None,
        offset: None,
        is_whole: true,
    };

    pub(super) fn is_first(self) -> bool {
        self.offset.unwrap_or(0) == 0
    }

    /// `build` makes the body for a range, and says how many items it knows of in all.
    pub(super) fn list<T: Serialize>(
        self,
        usual: usize,
        build: impl FnMut(Range<usize>) -> Result<(T, usize)>,
    ) -> Result<Page<T>> {
        self.within(LIST_ROOM, usual, build)
    }

    /// Unless a limit was given, the page shrinks from `usual` items until it fits.
    pub(super) fn within<T: Serialize>(
        self,
        room: Room,
        usual: usize,
        mut build: impl FnMut(Range<usize>) -> Result<(T, usize)>,
    ) -> Result<Page<T>> {
        let offset = at_least(0, "offset", self.offset)?.unwrap_or(0);
        let given = match at_least(1, "limit", self.limit)? {
            Some(limit) if !self.is_whole => Some(limit.min(MAX_LIMIT)),
            limit => limit.or(self.is_whole.then_some(i32::MAX as usize)),
        };
        let mut limit = given.unwrap_or(usual);
        loop {
            let (body, total) = build(offset..offset + limit)?;
            let on_page = limit.min(total.saturating_sub(offset));
            let chars = match given {
                None if on_page > 1 => {
                    serde_json::to_string(&body).map_or(0, |json| json.chars().count())
                }
                _ => 0,
            };
            if chars
                <= if on_page == total {
                    room.whole
                } else {
                    room.page
                }
            {
                let has_more = total > offset + limit;
                return Ok(Page {
                    body,
                    limit,
                    offset,
                    has_more,
                    next_offset: has_more.then_some(offset + limit),
                });
            }
            limit = (on_page * room.page / chars).max(1);
        }
    }
}

pub(super) fn at_least(least: i64, name: &str, number: Option<i64>) -> Result<Option<usize>> {
    match number {
        Some(number) if number < least => Err(Error::Invalid(format!(
            "{name} must be {least} or more, and it is {number}"
        ))),
        _ => Ok(number.map(|number| number.min(i32::MAX.into()) as usize)),
    }
}

/// The part of `items` that is in `range`, which may reach past their end.
pub(super) fn slice<'a, T>(items: &'a [T], range: &Range<usize>) -> &'a [T] {
    &items[range.start.min(items.len())..range.end.min(items.len())]
}
