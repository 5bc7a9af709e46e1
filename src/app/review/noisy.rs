//! Memories that keep arriving and do not seem to help.

use crate::activity::{self, Stop};
use crate::app::Larder;
use crate::error::Result;
use crate::model::{Memory, StoreKind, fields};
use crate::store::{Filter, Reader, Tally};

/// Fewer stops say nothing about a trigger.
const MIN_STOPS: usize = 3;
const MIN_SHARE_OVERRIDDEN: f64 = 0.8;
const MIN_FILE_CONVERSATIONS: u32 = 10;

pub struct Noise {
    pub stored: (StoreKind, Memory),
    /// `None` when it is a file that brings the memory.
    pub trigger: Option<String>,
    pub reason: String,
}

impl Larder {
    /// Lists the triggers that agents override, and then the memories that only files bring.
    pub(super) fn noise(
        &self,
        readers: &[(StoreKind, Reader)],
        filter: &Filter,
    ) -> Result<Vec<Noise>> {
        let entries = self.activity.entries(None)?;
        let mut overridden = Vec::from_iter(activity::stops(&entries));
        overridden.retain(|(_, stop)| is_mostly_overridden(*stop));
        overridden.sort_by_key(|(_, stop)| std::cmp::Reverse(stop.overridden));
        let mut found = Vec::new();
        for ((id, trigger), Stop { stops, overridden }) in overridden {
            for (kind, db) in readers {
                let has_trigger = |memory: &Memory| memory.fields.when.iter().any(|t| t == trigger);
                found.extend(db.by_id(id)?.filter(has_trigger).map(|memory| Noise {
                    stored: (*kind, memory),
                    trigger: Some(trigger.to_owned()),
                    reason: format!(
                        "the same call followed {} of {stops} stops by {trigger}",
                        overridden.min(stops)
                    ),
                }));
            }
        }
        for (kind, db) in readers {
            for brought in db.tallied(Tally::File, MIN_FILE_CONVERSATIONS)? {
                let (memory, count) = (db.memory(brought.number)?, brought.conversations);
                let unused = memory.filter(|memory| memory.use_count == 0);
                found.extend(unused.map(|memory| Noise {
                    stored: (*kind, memory),
                    trigger: None,
                    reason: format!(
                        "a file brought it in {count} conversations, and nothing else has"
                    ),
                }));
            }
        }
        found.retain(
            |Noise {
                 stored: (_, memory),
                 ..
             }| {
                let is_in_scope =
                    |scope: &String| fields::scope_covers(scope, &memory.fields.scope);
                memory.is_current()
                    && !memory.muted
                    && filter.scope.as_ref().is_none_or(is_in_scope)
            },
        );
        for noise in &mut found {
            self.redact(&mut noise.stored.1.fields);
        }
        Ok(found)
    }
}

fn is_mostly_overridden(Stop { stops, overridden }: Stop) -> bool {
    stops >= MIN_STOPS && overridden as f64 >= MIN_SHARE_OVERRIDDEN * stops as f64
}
