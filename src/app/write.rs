//! `memory_write`: a new memory, a repeated one, or a change to one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::similar::Similar;
use super::{Located, Writer};
use crate::error::{Error, Result};
use crate::model::{Fields, Memory, StoreKind, Timestamp, Version, fields};
use crate::notes::SourceKind;
use crate::sources::conversations::Trial;
use crate::staleness::{Earlier, FileRefs};
use crate::store::Tx;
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

/// A request with everything looked up that needs no lock.
struct PreparedWrite {
    request: WriteRequest,
    /// The fields of the request, redacted. Those that it leaves out have their defaults.
    given: Fields,
    refs: Option<FileRefs>,
    /// Memories to retire that are in the store being written.
    retired: Vec<Located>,
    now: Timestamp,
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

impl PreparedWrite {
    fn new_fields(&self, default_scope: &str) -> Result<Fields> {
        if self.request.if_revision.is_some() {
            return Err(Error::Invalid(
                "if_revision needs id. Give the id of the memory to update".into(),
            ));
        }
        if self
            .request
            .content
            .as_deref()
            .is_none_or(|content| content.trim().is_empty())
        {
            return Err(Error::Invalid(
                "content is required and must not be empty. Give the text, or an id to update"
                    .into(),
            ));
        }
        let mut fields = self.laid_over(Fields::default())?;
        if fields::scope_filter(self.request.scope.as_deref())?.is_none() {
            fields.scope = default_scope.to_owned();
        }
        Ok(fields)
    }

    /// Returns `base` with the fields that the request gives.
    fn laid_over(&self, base: Fields) -> Result<Fields> {
        fn pick<R, T>(requested: &Option<R>, given: T, base: T) -> T {
            if requested.is_some() { given } else { base }
        }
        let (request, given) = (&self.request, self.given.clone());
        Fields {
            scope: pick(&request.scope, given.scope, base.scope),
            key: given.key.or(base.key),
            title: given.title.or(base.title),
            content: pick(&request.content, given.content, base.content),
            data: given.data.or(base.data),
            tags: pick(&request.tags, given.tags, base.tags),
            kind: pick(&request.kind, given.kind, base.kind),
            importance: request.importance.unwrap_or(base.importance),
            when: pick(&request.when, given.when, base.when),
        }
        .checked()
    }

    /// Warns of what an update kept or dropped that its writer may not have meant to.
    fn left_behind(&self, old: &Memory, new: &Memory) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(title) = &new.fields.title
            && self.request.title.is_none()
            && old.fields.content_hash() != new.fields.content_hash()
        {
            warnings.push(format!(
                "the text changed, and the title is still {:?}. Give title if that no longer fits",
                shorten(title, 120)
            ));
        }
        let is_whole = |file: &String| {
            new.files.contains_key(file) && new.cites.iter().all(|cite| cite.file != *file)
        };
        if let Some(cite) = old.cites.iter().find(|cite| is_whole(&cite.file)) {
            warnings.push(format!(
                "it cited {}, and is now tied to that whole file. Give path:lines to cite lines",
                cite.range()
            ));
        }
        warnings
    }

    /// Stores the fields as a new memory or as a repeat, and returns whether the memory is new.
    fn add(&self, tx: &Tx, fields: Fields) -> Result<(Memory, bool)> {
        let mut memory = Memory::new(fields, self.now);
        self.refs.iter().for_each(|refs| refs.apply_to(&mut memory));
        memory.private = self.request.private.unwrap_or(false);
        memory.muted = self.request.muted.unwrap_or(false);
        // A client that cannot see private memories reaches one only by saving it as private again.
        let is_in_reach =
            |known: &Memory| !tx.is_hidden(known) || self.request.private == Some(true);
        if let Some(known) = tx
            .repeated_by(&memory.fields)?
            .into_iter()
            .find(is_in_reach)
        {
            return Ok((self.repeat(tx, known, memory)?, false));
        }
        self.retire_others(tx, &memory)?;
        tx.insert(&mut memory)?;
        Ok((memory, true))
    }

    /// Adds what a repeat brings to the memory. An empty field in a repeat clears nothing.
    fn repeat(&self, tx: &Tx, mut memory: Memory, given: Memory) -> Result<Memory> {
        memory.join(&given, Version::Newer);
        if !given.fields.when.is_empty() {
            // Triggers that are given replace the old ones, as in an update.
            memory.fields.when.clear();
        }
        memory.fields = memory.fields.merged(&given.fields)?;
        let known = &mut memory.fields;
        known.importance = self.request.importance.unwrap_or(known.importance);
        if self
            .request
            .kind
            .as_deref()
            .is_some_and(|kind| !kind.trim().is_empty())
        {
            known.kind = given.fields.kind;
        }
        memory.deleted_at = None;
        memory.confirmed_at = self.now;
        let memory = self.save(tx, memory)?;
        tx.count_hourly_use(memory.number, self.now)?;
        Ok(memory)
    }

    fn update(&self, tx: &Tx, target: &Located) -> Result<Memory> {
        let mut memory = target.reread(tx)?;
        if memory.deleted_at.is_some() {
            return Err(target.deleted_error());
        }
        if let Some(expected) = self
            .request
            .if_revision
            .filter(|expected| *expected != i64::from(memory.revision))
        {
            return Err(Error::Conflict(format!(
                "memory {} is at revision {}, not {expected}: someone else changed it. Get it again and redo the change",
                memory.id, memory.revision
            )));
        }
        let fields = self.laid_over(memory.fields.clone())?;
        if fields.content.trim().is_empty() && !memory.fields.content.trim().is_empty() {
            return Err(Error::Invalid(
                "content is empty. Leave it out to keep the text".into(),
            ));
        }
        memory.fields = fields;
        if let Some(refs) = &self.refs {
            refs.apply_to(&mut memory);
            // Tying it to files as they are now says that it is true of them.
            if !refs.files.is_empty()
                && refs.still_stale.is_empty()
                && self.request.confirm != Some(false)
            {
                memory.confirmed_at = self.now;
            }
        }
        self.save(tx, memory)
    }

    fn save(&self, tx: &Tx, mut memory: Memory) -> Result<Memory> {
        memory.private = self.request.private.unwrap_or(memory.private);
        memory.muted = self.request.muted.unwrap_or(memory.muted);
        if !self.retired.is_empty() {
            memory.superseded_by = None;
        }
        self.retire_others(tx, &memory)?;
        tx.save(&mut memory, self.now)?;
        Ok(memory)
    }

    /// Retires what the memory supersedes, and takes its key from a memory that is no longer current.
    fn retire_others(&self, tx: &Tx, memory: &Memory) -> Result<()> {
        self.retired
            .iter()
            .try_for_each(|old| self.retire(tx, old, memory))?;
        tx.release_key_for(memory, self.now)
    }

    fn retire(&self, tx: &Tx, old: &Located, successor: &Memory) -> Result<()> {
        let mut old = old.reread(tx)?;
        // A repeated call finds the successor under the key that it took over.
        let by_key = |name: &String| name.contains('/');
        if old.id == successor.id
            && self.request.id.is_none()
            && self.request.supersedes.iter().flatten().any(by_key)
        {
            return Ok(());
        }
        if old.id == successor.id {
            return Err(Error::Invalid(format!(
                "memory {} cannot supersede itself. Give new content",
                old.id
            )));
        }
        old.superseded_by = Some(successor.id.clone());
        tx.save(&mut old, self.now)
    }
}
