//! What a write does to a memory inside the store's transaction.

use super::WriteRequest;
use crate::app::Located;
use crate::error::{Error, Result};
use crate::model::{Fields, Memory, Timestamp, Version, fields};
use crate::staleness::FileRefs;
use crate::store::Tx;
use crate::text::shorten;

/// A request with everything looked up that needs no lock.
pub(super) struct PreparedWrite {
    pub request: WriteRequest,
    /// The fields of the request, redacted. Those that it leaves out have their defaults.
    pub given: Fields,
    pub refs: Option<FileRefs>,
    /// Memories to retire that are in the store being written.
    pub retired: Vec<Located>,
    pub now: Timestamp,
}

impl PreparedWrite {
    pub fn new_fields(&self, default_scope: &str) -> Result<Fields> {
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
    pub fn left_behind(&self, old: &Memory, new: &Memory) -> Vec<String> {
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
    pub fn add(&self, tx: &Tx, fields: Fields) -> Result<(Memory, bool)> {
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

    pub fn update(&self, tx: &Tx, target: &Located) -> Result<Memory> {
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

    pub fn retire(&self, tx: &Tx, old: &Located, successor: &Memory) -> Result<()> {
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
