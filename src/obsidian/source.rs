//! The Markdown files of an Obsidian vault as documents.

use std::collections::{BTreeSet, HashMap};

use super::exclusions::Exclusions;
use super::{Vault, drawing};
use crate::error::Result;
use crate::model::Document;
use crate::notes::Properties;
use crate::notes::folder::{Listing, NoteFile, name_of};
use crate::notes::markdown::{memory_id, obsidian_tags, searchable};
use crate::notes::source::{Entry, Source};
use crate::notes::stamp::{LastStamp, Watcher};

pub struct ObsidianSource {
    vault: Vault,
    /// Larder's own filters, beside the vault's.
    excluded: Vec<String>,
    last_stamp: LastStamp,
}

impl Source for ObsidianSource {
    fn identity(&self) -> String {
        self.vault.root().display().to_string()
    }

    fn stamp(&self) -> Result<Option<String>> {
        self.last_stamp.get(|watcher| {
            let (listing, warnings) = self.list(watcher)?;
            Ok(listing.stamp().map(|stamp| stamp + &warnings.concat()))
        })
    }

    fn scan(
        &self,
        known: &HashMap<String, String>,
        visit: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<Vec<String>> {
        let (listing, mut warnings) = self.list(&mut Watcher::default())?;
        warnings
            .extend(listing.scan(known, visit, |file, text| Some(self.document(file, text).0))?);
        Ok(warnings)
    }

    fn fetch(&self, id: &str) -> Result<Option<Document>> {
        self.vault.check()?;
        let exclusions =
            Exclusions::read(self.vault.root(), &self.excluded, &mut Watcher::default())?;
        let Some(file) = self.vault.file(id).filter(|_| !exclusions.covers(id)) else {
            return Ok(None);
        };
        let mut text = file.read()?;
        let (document, is_drawing) = self.document(&file, &text);
        if is_drawing {
            text.truncate(drawing::without_data(&text).len());
        }
        Ok(Some(Document { text, ..document }))
    }
}

impl ObsidianSource {
    pub fn new(vault: Vault, excluded: Vec<String>) -> Self {
        Self {
            vault,
            excluded,
            last_stamp: LastStamp::default(),
        }
    }

    /// Lists the notes that Obsidian's own search would look in, with warnings about its filters.
    pub fn list(&self, watcher: &mut Watcher) -> Result<(Listing, Vec<String>)> {
        let root = self.vault.root();
        watcher.probe(root);
        let exclusions = Exclusions::read(root, &self.excluded, watcher)?;
        let listing = self.vault.list(&|id| exclusions.covers(id), watcher)?;
        Ok((listing, exclusions.warnings))
    }

    /// Returns the note with the text that is searched, and whether it is a drawing.
    fn document(&self, file: &NoteFile, text: &str) -> (Document, bool) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let (mut properties, body) = Properties::split(&text);
        let name = name_of(&file.id);
        let is_drawing =
            properties.take("excalidraw-plugin").is_some() || name.ends_with(".excalidraw");
        let drawn = is_drawing.then(|| drawing::words(body));
        let body = drawn.as_deref().unwrap_or(body);

        let title = properties.title.as_deref().unwrap_or(name);
        let prose = searchable(body, title);
        let mut words = name.split(|c: char| !c.is_alphanumeric());
        let says_more = words.any(|word| !title.contains(word));
        let more = properties.values().chain(says_more.then_some(name));
        let lines: Vec<&str> = std::iter::once(prose.as_str()).chain(more).collect();

        // Obsidian's tags hold no space or comma, so either one parts two of them.
        let tags = properties.tags.iter().flat_map(|tag| tag.split([',', ' ']));
        let tags = tags
            .chain(obsidian_tags(body))
            .filter(|tag| !tag.is_empty());
        let document = Document {
            id: file.id.clone(),
            title: title.to_owned(),
            text: lines.join("\n").trim().to_owned(),
            tags: BTreeSet::from_iter(tags)
                .into_iter()
                .map(str::to_owned)
                .collect(),
            url: self.vault.link(&file.id),
            updated_at: file.modified(),
            memory_id: memory_id(body).map(str::to_owned),
            ..Document::default()
        };
        (document, is_drawing)
    }
}
