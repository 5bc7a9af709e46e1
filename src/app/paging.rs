use crate::error::{Error, Result};

const MAX_PAGE: usize = 10_000;

#[derive(Debug, Clone, Copy)]
pub struct Paging {
    pub offset: usize,
    pub limit: usize,
}

impl Paging {
    pub fn new(limit: Option<i64>, offset: Option<i64>, usual_limit: usize) -> Result<Self> {
        let at_least = |name: &str, least: i64, given: i64| {
            if given < least {
                Err(Error::Invalid(format!(
                    "{name} is {given}. Give {least} or more"
                )))
            } else {
                Ok(given.min(i64::from(i32::MAX)) as usize)
            }
        };
        let limit = limit.map(|limit| at_least("limit", 1, limit)).transpose()?;
        Ok(Self {
            limit: limit.map_or(usual_limit, |limit| limit.min(MAX_PAGE)),
            offset: at_least("offset", 0, offset.unwrap_or(0))?,
        })
    }

    /// How many items show whether there is another page.
    pub fn reach(self) -> usize {
        self.offset.saturating_add(self.limit).saturating_add(1)
    }

    /// This page of all the items, and whether more follow.
    pub fn cut<T>(self, items: impl IntoIterator<Item = T>) -> (Vec<T>, bool) {
        let mut items = items.into_iter().skip(self.offset);
        let page = items.by_ref().take(self.limit).collect();
        (page, items.next().is_some())
    }
}
