//! One memory with its decay curve and the changes that made it.

use serde::{Deserialize, Serialize};

use super::changes::RevisionDiff;
use crate::app::get::MemoryView;
use crate::app::review::FADED_BELOW;
use crate::app::{Larder, Located};
use crate::error::Result;
use crate::model::{Memory, Revision, Timestamp, fields};

const CHANGES_PER_PAGE: u32 = 10;
const CURVE_STEPS: u32 = 48;
const HALF_LIVES_AHEAD: f64 = 3.0;

#[derive(Debug, Deserialize)]
pub struct DetailRequest {
    id: String,
    /// Also show all that changed after this revision.
    since: Option<u32>,
}

#[derive(Debug, Deserialize)]
pub struct HistoryRequest {
    id: String,
    before: u32,
}

#[derive(Debug, Serialize)]
pub struct Detail {
    #[serde(flatten)]
    pub memory: MemoryView,
    #[serde(skip_serializing_if = "Option::is_none")]
    deleted_at: Option<Timestamp>,
    present_files: Vec<String>,
    unpinned_importance: f64,
    curve: Curve,
    changes: History,
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<RevisionDiff>,
}

#[derive(Debug, Serialize)]
struct Curve {
    /// Days from now and the strength then, from the last use on, if it is not used again.
    points: Vec<(f64, f64)>,
    faded_below: f64,
    half_life_days: f64,
}

#[derive(Debug, Serialize)]
pub struct History {
    /// The changes, newest first.
    changes: Vec<RevisionDiff>,
    has_more: bool,
}

impl Larder {
    pub fn detail(&self, request: DetailRequest) -> Result<Detail> {
        let located = self.locate(&request.id)?;
        let Located { store, memory, .. } = &located;
        let current = Revision {
            revision: memory.revision,
            fields: memory.fields.clone(),
            updated_at: memory.updated_at,
        };
        let earlier =
            |before, limit| store.read(|db| db.revisions_before(memory.number, before, limit));
        let since = request
            .since
            .map(|since| earlier(since.saturating_add(1), 1))
            .transpose()?;
        let since = since
            .and_then(|mut found| found.pop())
            .map(|then| RevisionDiff::between(Some(&then.fields), &current));
        let newest = [vec![current], earlier(memory.revision, CHANGES_PER_PAGE)?].concat();
        let unpinned = store.read(|db| db.importance_before_pinning(memory.number))?;
        Ok(Detail {
            deleted_at: memory.deleted_at,
            present_files: self.present_files(memory),
            unpinned_importance: unpinned.unwrap_or(fields::DEFAULT_IMPORTANCE),
            curve: self.curve(memory),
            changes: History::of(&newest),
            since,
            memory: self.view(located, true, false)?,
        })
    }

    pub fn older_changes(&self, request: HistoryRequest) -> Result<History> {
        let Located { store, memory, .. } = self.locate(&request.id)?;
        let revisions = store
            .read(|db| db.revisions_before(memory.number, request.before, CHANGES_PER_PAGE + 1))?;
        Ok(History::of(&revisions))
    }

    fn curve(&self, memory: &Memory) -> Curve {
        let (now, half_life_days) = (Timestamp::now(), self.settings.half_life_days);
        let (first, last) = (
            -now.days_since(memory.last_used_at),
            HALF_LIVES_AHEAD * half_life_days,
        );
        let days = (0..=CURVE_STEPS)
            .map(|step| first + (last - first) * f64::from(step) / f64::from(CURVE_STEPS));
        let points = days
            .map(|day| (day, self.strength(memory, now.plus_days(day))))
            .collect();
        Curve {
            points,
            faded_below: FADED_BELOW,
            half_life_days,
        }
    }
}

impl History {
    /// `revisions` are newest first, with one more than a page where there is one to compare with.
    fn of(revisions: &[Revision]) -> Self {
        let page = revisions.iter().enumerate().take(CHANGES_PER_PAGE as usize);
        let change = |(index, revision)| {
            RevisionDiff::between(
                revisions
                    .get(index + 1usize)
                    .map(|before: &Revision| &before.fields),
                revision,
            )
        };
        Self {
            changes: page.map(change).collect(),
            has_more: revisions.len() > CHANGES_PER_PAGE as usize,
        }
    }
}
