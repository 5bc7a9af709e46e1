//! Keeping one conversation from filling a page of hits.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use crate::app::search::{Found, Search, SearchPage};
use crate::app::{Larder, Paging};
use crate::error::Result;
use crate::model::Timestamp;
use crate::notes::SourceKind;

/// A conversation whose file was written this recently counts as under way.
const UNDER_WAY_FOR: Duration = Duration::from_secs(30 * 60);
/// So many of its exchanges keep their places. The rest follow all other hits.
const MAX_HITS_UNDER_WAY: usize = 2;

/// Decides each hit's place in the order of their ranks, and gives the same answer when asked again.
#[derive(Default)]
struct Places {
    /// The exchange that stands for all with this time and text, since a resumed or forked
    /// conversation starts with a copy of the earlier one.
    originals: HashMap<(i64, String), i64>,
    /// By file: the exchanges that keep their places, or `None` if it is not under way.
    kept: HashMap<String, Option<Vec<i64>>>,
}

#[derive(PartialEq)]
enum Place {
    Ranked,
    Last,
    Nowhere,
}

impl Larder {
    /// Finds one page across sources. The conversation under way knows the query's words best,
    /// and the agent knows that conversation already, so it must not crowd out the others.
    pub(in crate::app) fn find_across_sources(&self, mut search: Search) -> Result<SearchPage> {
        if !SourceKind::Conversations.is_on(&self.settings) {
            return self.find(&search, &|_| true);
        }
        let (places, has_last) = (RefCell::new(Places::default()), Cell::new(false));
        let is_at = |found: &Found, wanted: Place| {
            let place = places.borrow_mut().of(found);
            has_last.set(has_last.get() || place == Place::Last);
            place == wanted
        };
        let paging = search.paging;
        search.paging = Paging {
            offset: 0,
            limit: paging.offset.saturating_add(paging.limit),
        };
        let mut page = self.find(&search, &|found| is_at(found, Place::Ranked))?;
        if has_last.get() && !page.has_more {
            search.paging.limit -= page.found.len();
            let last = self.find(&search, &|found| is_at(found, Place::Last))?;
            let ceiling = page
                .found
                .last()
                .map_or(f64::INFINITY, |found| found.hit.score);
            for mut found in last.found {
                found.hit.score = found.hit.score.min(ceiling);
                page.found.push(found);
            }
            page.has_more = last.has_more;
        }
        page.found.drain(..paging.offset.min(page.found.len()));
        Ok(page)
    }
}

impl Places {
    fn of(&mut self, found: &Found) -> Place {
        let Some(file) = found
            .document
            .as_ref()
            .and_then(|note| note.container.as_ref())
        else {
            return Place::Ranked;
        };
        let (memory, number) = (&found.memory, found.memory.number);
        let said = (memory.updated_at.millis(), memory.fields.content.clone());
        if *self.originals.entry(said).or_insert(number) != number {
            return Place::Nowhere;
        }
        let kept = self.kept.entry(file.clone());
        let Some(kept) = kept.or_insert_with(|| is_under_way(file).then(Vec::new)) else {
            return Place::Ranked;
        };
        if kept.len() < MAX_HITS_UNDER_WAY && !kept.contains(&number) {
            kept.push(number);
        }
        if kept.contains(&number) {
            Place::Ranked
        } else {
            Place::Last
        }
    }
}

fn is_under_way(file: &str) -> bool {
    let modified = std::fs::metadata(file).and_then(|file| file.modified());
    let age = |modified| Timestamp::now().millis() - Timestamp::from(modified).millis();
    modified.is_ok_and(|modified| age(modified) < UNDER_WAY_FOR.as_millis() as i64)
}
