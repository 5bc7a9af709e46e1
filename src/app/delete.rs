//! `memory_delete` and `memory_restore`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::get::{ID_HELP, MemoryView};
use super::{Larder, Located};
use crate::error::{Error, Result};
use crate::model::{Fields, Memory, StoreKind, Timestamp};

#[derive(Debug, Default, Deserialize, JsonSchema, clap::Args)]
pub struct DeleteRequest {
    #[arg(help = ID_HELP)]
    pub id: String,
    /// Erase it and its history for good
    #[serde(default)]
    #[arg(long)]
    pub hard: bool,
}

#[derive(Debug, Serialize)]
pub struct DeleteReply {
    pub id: String,
    pub deleted: bool,
    pub hard: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema, clap::Args)]
pub struct RestoreRequest {
    #[arg(help = ID_HELP)]
    pub id: String,
    /// Go back to this revision's text
    #[arg(long)]
    pub revision: Option<i64>,
}

impl Larder {
    /// Marks a memory as deleted, or with `hard` erases it.
    pub fn delete(&self, request: DeleteRequest) -> Result<DeleteReply> {
        self.refuse_if_read_only()?;
        let (located, now) = (self.locate_even_deleted(&request.id)?, Timestamp::now());
        let mut warnings = Vec::new();
        if request.hard {
            warnings = self.erase(&located)?;
        } else {
            located.store.write(|tx| {
                let mut memory = located.reread(tx)?;
                memory.deleted_at.get_or_insert(now);
                tx.save(&mut memory, now)
            })?;
        }
        Ok(DeleteReply {
            id: located.memory.id,
            deleted: true,
            hard: request.hard,
            warnings,
        })
    }

    /// Undeletes a memory and undoes its retirement. An earlier text comes back as a new revision.
    pub fn restore(&self, request: RestoreRequest) -> Result<MemoryView> {
        self.refuse_if_read_only()?;
        let located = self.locate_even_deleted(&request.id)?;
        let memory = located.store.write(|tx| {
            let mut memory = located.reread(tx)?;
            if let Some(wanted) = request
                .revision
                .filter(|wanted| *wanted != i64::from(memory.revision))
            {
                let old = tx
                    .history(memory.number)?
                    .into_iter()
                    .find(|old| i64::from(old.revision) == wanted);
                let old = old.ok_or_else(|| no_such_revision(&memory, wanted))?;
                // It stays where it is: its old key may be another's by now.
                memory.fields = Fields {
                    scope: memory.fields.scope,
                    key: memory.fields.key,
                    ..old.fields
                };
            }
            memory.deleted_at = None;
            memory.superseded_by = None;
            tx.save(&mut memory, Timestamp::now()).map(|()| memory)
        })?;
        self.view(Located { memory, ..located }, false, false)
    }

    pub fn erase(&self, located: &Located) -> Result<Vec<String>> {
        let Located {
            kind,
            store,
            memory,
        } = located;
        store.write(|tx| tx.erase(memory.number))?;
        if let Some(project) = self
            .stores
            .existing(StoreKind::Project)?
            .filter(|_| *kind == StoreKind::Global)
        {
            project.write(|tx| {
                if tx.has_id(&memory.id)? {
                    Ok(0)
                } else {
                    tx.unrelate_all(&memory.id)
                }
            })?;
        }
        let mut warnings = self.scrub_of(*kind, std::slice::from_ref(memory)).unwrap_or_else(|error| {
            vec![format!("it is deleted, but traces may remain in the file: {error}. Run `larder doctor --repair`")]
        });
        if store.read(|db| db.was_synced(&memory.id))? {
            warnings.push("its file in the sync folder keeps a copy until the next `larder sync`, and git history after that".into());
        }
        let notes = memory.promoted_to.iter();
        warnings.extend(
            notes.map(|(target, link)| format!("its note in {target} keeps a copy: {link}")),
        );
        Ok(warnings)
    }
}

fn no_such_revision(memory: &Memory, wanted: i64) -> Error {
    Error::NotFound(format!(
        "memory {} has no revision {wanted}; it is at {}. memory_get with include_history lists them",
        memory.id, memory.revision
    ))
}
