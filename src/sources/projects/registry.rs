//! The projects that Larder has written to: one small file each, named as the project is.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::Settings;
use crate::files::{Readers, StagedFile};
use crate::platform;

const ENDING: &str = ".path";

/// A project's name in ids, and the path of its store.
pub struct Known {
    pub name: String,
    pub store: PathBuf,
}

pub struct Registry {
    pub folder: PathBuf,
}

impl Registry {
    pub fn new(settings: &Settings) -> Self {
        Self {
            folder: settings.data_dir.join("known-projects"),
        }
    }

    /// Returns every project by name, also one whose store has gone.
    pub fn all(&self) -> Vec<Known> {
        let read = |entry: fs::DirEntry| {
            Some(Known {
                name: entry.file_name().to_str()?.strip_suffix(ENDING)?.to_owned(),
                store: fs::read_to_string(entry.path())
                    .ok()?
                    .trim_end_matches(['\r', '\n'])
                    .into(),
            })
        };
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut all: Vec<Known> = entries.filter_map(read).collect();
        all.sort_by(|one, other| (one.name.len(), &one.name).cmp(&(other.name.len(), &other.name)));
        // Two processes may have added one store at the same time.
        let mut stores = std::collections::HashSet::new();
        all.retain(|known| stores.insert(known.store.clone()));
        all
    }

    /// Adds a project under its folder's name, with a number if another has that name.
    pub fn add(&self, root: &Path, store: &Path) -> std::io::Result<()> {
        let Some(text) = store.to_str() else {
            return Ok(());
        };
        if self.all().iter().any(|known| known.store == store) {
            return Ok(());
        }
        platform::create_private_dir(&self.folder)?;
        // A hub's store is in its `.bare` folder, which is no name for a project.
        let named = root
            .parent()
            .filter(|_| root.ends_with(".bare"))
            .unwrap_or(root);
        let name = named.file_name().unwrap_or_default().to_string_lossy();
        let name = &name[..name.floor_char_boundary(200)];
        let names = std::iter::once(name.to_owned()).chain((2..).map(|n| format!("{name}-{n}")));
        let paths = names.map(|name| self.folder.join(name + ENDING));
        StagedFile::new(&self.folder, text.as_bytes(), Readers::Owner)?.create(paths)?;
        Ok(())
    }
}
