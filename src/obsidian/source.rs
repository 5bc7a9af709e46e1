//! The Markdown files of an Obsidian vault as documents.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxBuildHasher;

use super::{Properties, Vault, name_of};
use crate::error::Result;
use crate::model::{Document, Timestamp};
use crate::notes::markdown::{memory_id, obsidian_tags, searchable, split_front_matter};
use crate::notes::source::{Entry, Source, settled_stamp};
use crate::platform;
use crate::platform::Watch;

pub struct ObsidianSource<'a> {
    pub vault: Vault,
    pub last_stamp: &'a Mutex<Option<VaultStamp>>,
}

/// A stamp of the vault, which holds for as long as its watch is quiet.
pub struct VaultStamp {
    stamp: String,
    watch: Watch,
    root: Option<(u64, u64)>,
}

impl Source for ObsidianSource<'_> {
    fn identity(&self) -> String {
        self.vault.root().display().to_string()
    }

    fn stamp(&self) -> Result<Option<String>> {
        let root = fs::metadata(self.vault.root()).ok();
        let root = root.as_ref().map(platform::file_identity);
        let mut last = (self.last_stamp.lock()).unwrap_or_else(PoisonError::into_inner);
        last.take_if(|last| last.root != root || !last.watch.is_quiet());
        if last.is_none() {
            let mut watch = Watch::new(self.vault.root());
            let listing = self.vault.list(&mut |folder| watch.add(folder))?;
            // A sum, because a folder lists its files in any order.
            let sum = listing.notes.iter().try_fold(0_u64, |sum, (id, file)| {
                Some(sum.wrapping_add(FxBuildHasher.hash_one((id, settled_stamp(file)?))))
            });
            let stamp = sum.filter(|_| listing.unreadable.is_empty());
            let stamp = stamp.map(|sum| format!("{}:{sum:x}", listing.notes.len()));
            *last = stamp.map(|stamp| VaultStamp { stamp, watch, root });
        }
        Ok(last.as_ref().map(|last| last.stamp.clone()))
    }

    fn scan(
        &self,
        known: &HashMap<String, String>,
        visit: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<Vec<String>> {
        let listing = self.vault.list(&mut |_| {})?;
        let mut warnings = Vec::new();
        // What cannot be read has not been deleted.
        for (place, cause) in listing.unreadable {
            let folder = format!("{place}/");
            let inside = |id: &&String| place.is_empty() || id.starts_with(&folder);
            for id in known.keys().filter(inside) {
                visit(Entry::Unchanged(id.clone()))?;
            }
            warnings.push(format!("part of the Obsidian vault was not read: {cause}"));
        }
        for (id, file) in listing.notes {
            let stamp = settled_stamp(&file);
            if stamp.is_some() && known.get(&id) == stamp.as_ref() {
                visit(Entry::Unchanged(id))?;
                continue;
            }
            match self.vault.read_listed(&id, &file) {
                Ok(text) => {
                    let mut document = self.document(&id, &text, &file);
                    document.fingerprint = stamp.unwrap_or_else(|| Timestamp::now().to_string());
                    visit(Entry::Changed(document))?;
                }
                Err(error) => {
                    warnings.push(format!("an Obsidian note was not read: {error}"));
                    if known.contains_key(&id) {
                        visit(Entry::Unchanged(id))?;
                    }
                }
            }
        }
        Ok(warnings)
    }

    fn fetch(&self, id: &str) -> Result<Option<Document>> {
        self.vault.check()?;
        let Some(file) = self.vault.metadata(id) else {
            return Ok(None);
        };
        let text = self.vault.read_listed(id, &file)?;
        let document = self.document(id, &text, &file);
        Ok(Some(Document { text, ..document }))
    }
}

impl ObsidianSource<'_> {
    /// Returns the note with the text that is searched, and no fingerprint.
    fn document(&self, id: &str, text: &str, file: &Metadata) -> Document {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let (front_matter, body) = split_front_matter(&text);
        let (properties, body) = match Properties::parse(front_matter) {
            Some(properties) => (properties, body),
            None => (Properties::default(), text.as_str()),
        };
        let name = name_of(id);
        let title = properties.title.as_deref().unwrap_or(name);
        let prose = searchable(body, title);
        let aliases = properties.aliases.iter().map(String::as_str);
        let mut words = name.split(|c: char| !c.is_alphanumeric());
        let says_more = words.any(|word| !title.contains(word));
        let other_names = aliases.chain(says_more.then_some(name));
        let lines: Vec<&str> = std::iter::once(prose.as_str()).chain(other_names).collect();

        let tags = properties.tags.iter().map(String::as_str);
        let tags: BTreeSet<&str> = tags.chain(obsidian_tags(body)).collect();
        Document {
            id: id.to_owned(),
            title: title.to_owned(),
            text: lines.join("\n"),
            tags: tags.into_iter().map(str::to_owned).collect(),
            url: self.vault.link(id),
            updated_at: file.modified().ok().map(Timestamp::from),
            memory_id: memory_id(body).map(str::to_owned),
            fingerprint: String::new(),
        }
    }
}
