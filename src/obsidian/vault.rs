//! An Obsidian vault: a folder of Markdown files. A note's id is its path there, with `/`.

use std::fs;
use std::path::{Component, Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::error::{Error, Result};
use crate::notes::folder::{Listing, NoteFile, is_markdown, is_visible};
use crate::notes::stamp::Watcher;

#[derive(Clone)]
pub struct Vault {
    root: PathBuf,
}

impl Vault {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn check(&self) -> Result<()> {
        fs::read_dir(&self.root).map(drop).map_err(|error| {
            Error::Failed(format!(
                "cannot read the Obsidian vault {}: {error}. \
                 Point LARDER_OBSIDIAN_VAULT at the vault's folder",
                self.root.display()
            ))
        })
    }

    /// Lists the notes, but not what is hidden, such as `.trash`, or what `is_excluded` names.
    pub fn list(
        &self,
        is_excluded: &dyn Fn(&str) -> bool,
        watcher: &mut Watcher,
    ) -> Result<Listing> {
        self.check()?;
        let mut listing = Listing::default();
        listing.add(&self.root, "", is_excluded, watcher);
        Ok(listing)
    }

    /// Returns a note's file, or `None` for an id that `list` would never give.
    pub fn file(&self, id: &str) -> Option<NoteFile> {
        let path = self.root.join(id);
        // An id in another spelling, such as `a//b.md`, would slip past the exclusions.
        let is_note = is_markdown(id) && self.holds(Path::new(id)) && self.id_of(&path)? == id;
        let metadata = fs::metadata(&path)
            .ok()
            .filter(|metadata| is_note && metadata.is_file())?;
        let id = id.to_owned();
        Some(NoteFile { id, path, metadata })
    }

    pub fn read(&self, id: &str) -> Result<Option<String>> {
        self.file(id).map(|file| file.read()).transpose()
    }

    /// Tells whether a relative path names something visible in the vault, by way of no link.
    pub fn holds(&self, path: &Path) -> bool {
        let mut place = self.root.clone();
        path.components().all(|part| {
            place.push(part);
            visible_name(part).is_some()
                && fs::symlink_metadata(&place).is_ok_and(|found| !found.is_symlink())
        })
    }

    pub fn id_of(&self, path: &Path) -> Option<String> {
        let parts = path.strip_prefix(&self.root).ok()?.components();
        Some(
            parts
                .map(visible_name)
                .collect::<Option<Vec<_>>>()?
                .join("/"),
        )
    }

    /// Returns the link that opens a note.
    pub fn link(&self, id: &str) -> String {
        let path = self.root.join(id);
        let path = path.to_string_lossy();
        let reserved = &const { NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_') };
        format!(
            "obsidian://open?path={}",
            utf8_percent_encode(&path, reserved)
        )
    }
}

fn visible_name(part: Component<'_>) -> Option<&str> {
    match part {
        Component::Normal(name) => name.to_str().filter(|name| is_visible(name)),
        _ => None,
    }
}
