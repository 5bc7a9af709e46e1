//! `memory_write`: a new memory, a repeated one, or a change to one.

mod prepared;

use prepared::PreparedWrite;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::similar::Similar;
use super::{Located, Writer};
use crate::error::{Error, Result};
use crate::model::{Fields, Memory, StoreKind, Timestamp};
use crate::notes::SourceKind;
use crate::sources::conversations::Trial;
use crate::staleness::{Earlier, FileRefs};
use crate::text::shorten;
use crate::triggers::Trigger;

#[derive(Debug, Default, Deserialize, JsonSchema, clap::Args)]
pub struct WriteRequest {
    /// One fact, in words that stand alone
    #[arg(value_name = "TEXT", allow_hyphen_values = true)]
    pub content: Option<String>,
    /// Default: the first line
    #[arg(long)]
    pub title: Option<String>,
    #[arg(
        long,
        alias = "tag",
        value_delimiter = ',',
        help = "Tags, separated by commas"
    )]
    pub tags: Option<Vec<String>>,
    /// Scope, such as billing/db
    #[arg(long, alias = "ns")]
    pub scope: Option<String>,
    /// Stable name, unique in its scope
    #[arg(long)]
    pub key: Option<String>,
    /// note, fact, decision, preference, task, snippet or reference
    #[arg(long)]
    pub kind: Option<String>,
    /// 0 to 1, default 0.5; 1 never fades
    #[arg(long)]
    pub importance: Option<f64>,
    /// Long payload (code, a trace), returned only on request
    #[arg(long, allow_hyphen_values = true)]
    pub data: Option<String>,
    /// global: for all projects
    #[arg(long)]
    pub store: Option<StoreKind>,
    /// Update this memory: only given fields change, "" or [] clears
    #[arg(long)]
    pub id: Option<String>,
    /// With id: fail unless it is still at this revision
    #[arg(long)]
    pub if_revision: Option<i64>,
    /// Ids of outdated memories that this one retires
    #[arg(long, value_delimiter = ',')]
    pub supersedes: Option<Vec<String>>,
    /// What makes it true: lines (src/a.rs:40-48, best) or files, which mark it stale when they
    /// change, or a folder/
    #[arg(long, alias = "file")]
    pub files: Option<Vec<String>>,
    /// Never write it to a sync folder
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub private: Option<bool>,
    /// Triggers. run:git stash (a command's first words) and edit:gen/** stop that tool once;
    /// code:TEXT (an edit adds it) and error:TEXT (a command prints it) show the memory;
    /// ask:WORDS is another way to ask for it
    #[arg(long)]
    pub when: Option<Vec<String>>,
    /// Never show it unasked
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub muted: Option<bool>,
    /// Whether the entries of `files` that the memory has already are declared true again. Unset,
    /// the rest of the request decides.
    #[serde(skip)]
    #[arg(skip)]
    pub confirm: Option<bool>,
}

#[derive(Debug, Serialize)]
pub struct WriteReply {
    pub id: String,
    pub store: StoreKind,
    pub scope: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub title: String,
    pub tags: Vec<String>,
    pub kind: String,
    pub importance: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<String>,
    /// How often each trigger that was given would have fired in past conversations.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub would_fire: Vec<Trial>,
    pub created: bool,
    pub revision: u32,
    pub updated_at: Timestamp,
    pub confirmed_at: Timestamp,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub similar: Vec<Similar>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Writer<'_> {
    /// Saves a new memory, counts a repeated one, or updates the one that `id` names.
    pub fn write(&self, request: WriteRequest) -> Result<WriteReply> {
        let mut given = request.fields();
        let mut warnings = self.redact(&mut given);
        let id = request.id.as_deref().filter(|id| !id.trim().is_empty());
        if let Some((source, note)) = id.and_then(SourceKind::split_id) {
            return self.mute_note(source, note, &request);
        }
        let target = id
            .map(|id| self.locate_for_update(id, request.store))
            .transpose()?;
        let kind = target.as_ref().map_or_else(
            || self.stores.choose(request.store),
            |target| Ok(target.kind),
        )?;
        let (retired, retired_elsewhere): (Vec<_>, Vec<_>) = self
            .retired_by(&request, kind)?
            .into_iter()
            .partition(|old| old.kind == kind);
        let refs = self.refs_for(&request, target.as_ref().map(|target| &target.memory))?;
        if kind == StoreKind::Global && refs.as_ref().is_some_and(|refs| !refs.files.is_empty()) {
            return Err(Error::Invalid(
                "a global memory cannot be tied to one project's files. Leave out files or store"
                    .into(),
            ));
        }
        if target.is_none()
            && kind == StoreKind::Global
            && request.store != Some(kind)
            && self.settings.project.is_none()
        {
            warnings.push(
                "there is no project here, so this went to the global store. --project names one"
                    .into(),
            );
        }

        let write = PreparedWrite {
            request,
            given,
            refs,
            retired,
            now: Timestamp::now(),
        };
        let (memory, created) = match &target {
            Some(target) => (
                self.edit(&target.store)
                    .write(|tx| write.update(tx, target))?,
                false,
            ),
            None => {
                let fields = write.new_fields(&self.settings.scope)?;
                self.store(kind)?.write(|tx| write.add(tx, fields))?
            }
        };
        for old in &retired_elsewhere {
            self.edit(&old.store)
                .write(|tx| write.retire(tx, old, &memory))?;
        }

        // The memory is saved, so nothing from here on may make the call fail.
        if let Some(successor) = &memory.superseded_by {
            warnings.push(format!("this memory is superseded by {successor}. memory_restore brings it back into search"));
        }
        if memory.private && !self.settings.access.private_memories {
            warnings.push("it is saved as private, so only the server's owner can read it".into());
        }
        warnings.extend(write.refs.iter().flat_map(|refs| refs.warnings.clone()));
        warnings.extend(
            target
                .iter()
                .flat_map(|old| write.left_behind(&old.memory, &memory)),
        );
        self.catch_up_baselines();
        let stale = match &write.refs {
            Some(refs) => refs.still_stale.clone(),
            None if created => Vec::new(),
            None => self.tracer().check(&memory).stale_files(),
        };
        warnings.extend(stale_warning(&stale));
        warnings.extend(self.standing_warnings().unwrap_or_default());
        let has_new_content =
            created || target.is_some_and(|old| old.memory.fields.content != memory.fields.content);
        let similar = if has_new_content {
            self.similar_to(&memory).unwrap_or_default()
        } else {
            Vec::new()
        };
        let given = write.request.when.as_ref().map(|_| &memory.fields.when);
        if let (Some(when), StoreKind::Project) = (given, kind) {
            warnings.extend(Trigger::all_of(when).filter_map(|one| self.path_warning(&one)));
        }
        let would_fire = given.and_then(|when| self.sources.try_triggers(when).ok());
        Ok(WriteReply {
            would_fire: would_fire.unwrap_or_default(),
            title: memory.fields.shown_title(),
            id: memory.id,
            store: kind,
            scope: memory.fields.scope,
            key: memory.fields.key,
            tags: memory.fields.tags,
            kind: memory.fields.kind,
            importance: memory.fields.importance,
            when: memory.fields.when,
            created,
            revision: memory.revision,
            updated_at: memory.updated_at,
            confirmed_at: memory.confirmed_at,
            similar,
            warnings,
        })
    }

    /// A mistyped path never fires, and yet a trigger may well be for a file that is still to come.
    fn path_warning(&self, trigger: &Trigger) -> Option<String> {
        let path = trigger
            .base_path()
            .filter(|path| self.worktree.lacks(path))?;
        Some(format!(
            "{trigger} matches no file yet: the project has no {path}. If that is a slip, give a \
             path from the project's root"
        ))
    }

    fn refs_for(&self, request: &WriteRequest, old: Option<&Memory>) -> Result<Option<FileRefs>> {
        let Some(entries) = &request.files else {
            return Ok(None);
        };
        let staleness = old.map(|old| self.tracer().check(old));
        let earlier = old.zip(staleness.as_ref()).map(|(memory, staleness)| {
            let mut contents = request.content.iter();
            let is_corrected = contents.any(|content| *content != memory.fields.content)
                || request.title.is_some() && request.title != memory.fields.title;
            Earlier {
                memory,
                staleness,
                confirm: request.confirm.or(is_corrected.then_some(true)),
            }
        });
        self.worktree.file_refs(entries, earlier.as_ref()).map(Some)
    }

    fn locate_for_update(&self, id: &str, store: Option<StoreKind>) -> Result<Located> {
        self.locate_in(store, id)
            .or_else(|error| match (self.locate(id), store) {
                (Ok(found), Some(_)) if self.stores.choose(store)? == found.kind => Ok(found),
                (Ok(found), Some(asked)) => Err(Error::Invalid(format!(
                    "{id} is in the {} store. Leave out store to update it there, or move it with \
                     `larder move {} --store {asked}`",
                    found.kind, found.memory.id
                ))),
                _ => Err(error),
            })
    }

    fn retired_by(
        &self,
        request: &WriteRequest,
        successor_store: StoreKind,
    ) -> Result<Vec<Located>> {
        let ids = request
            .supersedes
            .iter()
            .flatten()
            .filter(|id| !id.trim().is_empty());
        let retired = ids.map(|id| self.locate(id)).collect::<Result<Vec<_>>>()?;
        if successor_store == StoreKind::Project
            && retired.iter().any(|old| old.kind == StoreKind::Global)
        {
            return Err(Error::Invalid(
                "a project's memory cannot supersede a global one, which other projects rely on. \
                 Write the successor with store \"global\""
                    .into(),
            ));
        }
        Ok(retired)
    }
}

fn stale_warning(files: &[String]) -> Option<String> {
    (!files.is_empty()).then(|| {
        format!(
            "this memory is still stale: {} changed. If it is true now, call memory_touch with confirm",
            shorten(&files.join(", "), 300)
        )
    })
}

impl WriteRequest {
    fn fields(&self) -> Fields {
        let default = Fields::default();
        Fields {
            scope: self.scope.clone().unwrap_or(default.scope),
            key: self.key.clone(),
            title: self.title.clone(),
            content: self.content.clone().unwrap_or_default(),
            data: self.data.clone(),
            tags: self.tags.clone().unwrap_or_default(),
            kind: self.kind.clone().unwrap_or(default.kind),
            importance: self.importance.unwrap_or(default.importance),
            when: self.when.clone().unwrap_or_default(),
        }
    }
}
