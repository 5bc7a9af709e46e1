//! Pages that do not flood an agent.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::paging::at_least;

const MAX_LIMIT: usize = 1_000;

/// How many characters a reply may take when no limit is given.
#[derive(Clone, Copy)]
pub(super) struct ReplySize {
    /// The size of a reply that needs no second page.
    pub whole: usize,
    pub page: usize,
}

/// Some clients cut a result at 8,000 characters. This leaves room for warnings.
const LIST_SIZE: ReplySize = ReplySize {
    whole: 7_000,
    page: 7_000,
};

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct PageRequest {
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

impl PageRequest {
    pub const WHOLE: Self = Self {
        limit: None,
        offset: None,
        is_whole: true,
    };

    pub(super) fn is_first(self) -> bool {
        self.offset.unwrap_or(0) == 0
    }

    /// Pages a list. `build` makes the body for a range, and says how many items there are in all.
    pub(super) fn list<T: Serialize>(
        self,
        default: usize,
        build: impl FnMut(Range<usize>) -> Result<(T, usize)>,
    ) -> Result<Page<T>> {
        self.within(LIST_SIZE, default, build)
    }

    /// Pages a search. `find` is called once, for one hit more than a page to see if there is one.
    pub(super) fn search<Hit: Clone, T: Serialize>(
        self,
        default: usize,
        find: impl FnOnce(Range<usize>) -> Result<Vec<Hit>>,
        wrap: impl Fn(Vec<Hit>) -> T,
    ) -> Result<Page<T>> {
        let (offset, given) = self.bounds()?;
        let hits = find(offset..offset + given.unwrap_or(default) + 1)?;
        self.list(default, |range| {
            let on_page = slice(&hits, &(0..range.len())).to_vec();
            Ok((wrap(on_page), offset + hits.len()))
        })
    }

    /// Makes a page. With no limit given, it has as many of the default as fit, and at least one.
    pub(super) fn within<T: Serialize>(
        self,
        size: ReplySize,
        default: usize,
        mut build: impl FnMut(Range<usize>) -> Result<(T, usize)>,
    ) -> Result<Page<T>> {
        let (offset, given) = self.bounds()?;
        let fits = |body: &T, max: usize| {
            serde_json::to_string(body).is_ok_and(|json| json.chars().count() <= max)
        };
        let mut limit = given.unwrap_or(default);
        let (mut body, total) = build(offset..offset + limit)?;
        let mut too_many = limit.min(total.saturating_sub(offset));
        let max = if too_many == total {
            size.whole
        } else {
            size.page
        };
        if given.is_none() && too_many > 1 && !fits(&body, max) {
            (limit, body) = (1, build(offset..offset + 1)?.0);
            while too_many - limit > 1 {
                let between = limit.midpoint(too_many);
                match build(offset..offset + between)?.0 {
                    tried if fits(&tried, size.page) => (limit, body) = (between, tried),
                    _ => too_many = between,
                }
            }
        }
        let has_more = total > offset + limit;
        Ok(Page {
            body,
            limit,
            offset,
            has_more,
            next_offset: has_more.then_some(offset + limit),
        })
    }

    /// Returns the offset, and the limit if there is one to keep to.
    fn bounds(self) -> Result<(usize, Option<usize>)> {
        let limit = match at_least(1, "limit", self.limit)? {
            Some(limit) if !self.is_whole => Some(limit.min(MAX_LIMIT)),
            limit => limit.or(self.is_whole.then_some(i32::MAX as usize)),
        };
        Ok((at_least(0, "offset", self.offset)?.unwrap_or(0), limit))
    }
}

/// Returns the part of `items` that is in `range`, which may reach past their end.
pub(super) fn slice<'a, T>(items: &'a [T], range: &Range<usize>) -> &'a [T] {
    &items[range.start.min(items.len())..range.end.min(items.len())]
}
