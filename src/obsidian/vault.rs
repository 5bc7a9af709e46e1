//! An Obsidian vault: a folder of Markdown files. A note's id is its path there, with `/`.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::error::{Error, Result};
use crate::files;

const MAX_NOTE_BYTES: usize = 16 << 20;

pub struct Vault {
    root: PathBuf,
}

#[derive(Default)]
pub struct Listing {
    pub notes: Vec<(String, Metadata)>,
    /// Folders that could not be read, and why.
    pub unreadable: Vec<(String, String)>,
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

    /// Lists the notes, but not what is hidden, such as `.trash`, or a link, which may lead out.
    /// `entering` is given each folder before it is read.
    pub fn list(&self, entering: &mut dyn FnMut(&Path)) -> Result<Listing> {
        self.check()?;
        let mut listing = Listing::default();
        let mut folders = vec![self.root.clone()];
        while let Some(folder) = folders.pop() {
            entering(&folder);
            let listed = self.list_folder(&folder, &mut listing.notes, &mut folders);
            if let Some(error) = listed
                .err()
                .filter(|error| error.kind() != ErrorKind::NotFound)
            {
                let cause = Error::io("read", &folder)(error).to_string();
                listing
                    .unreadable
                    .push((self.id_of(&folder).unwrap_or_default(), cause));
            }
        }
        Ok(listing)
    }

    fn list_folder(
        &self,
        folder: &Path,
        notes: &mut Vec<(String, Metadata)>,
        folders: &mut Vec<PathBuf>,
    ) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let (entry, path) = entry.map(|entry| (entry.metadata(), entry.path()))?;
            match (self.id_of(&path), entry) {
                (None, _) => {}
                (_, Err(error)) if error.kind() == ErrorKind::NotFound => {}
                (_, Err(error)) => return Err(error),
                (_, Ok(found)) if found.is_dir() => folders.push(path),
                (Some(id), Ok(found)) if found.is_file() && is_markdown(&id) => {
                    notes.push((id, found))
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Returns a note's metadata, or `None` for an id that `list` would not give.
    pub fn metadata(&self, id: &str) -> Option<Metadata> {
        let is_note = is_markdown(id) && self.holds(Path::new(id));
        let metadata = fs::metadata(self.root.join(id)).ok();
        metadata.filter(|metadata| is_note && metadata.is_file())
    }

    pub fn read(&self, id: &str) -> Result<Option<String>> {
        let metadata = self.metadata(id);
        metadata
            .map(|metadata| self.read_listed(id, &metadata))
            .transpose()
    }

    pub fn read_listed(&self, id: &str, metadata: &Metadata) -> Result<String> {
        let size = metadata.len() as usize;
        if size > MAX_NOTE_BYTES {
            return Err(Error::over_limit(id, size, MAX_NOTE_BYTES, "bytes"));
        }
        let path = self.root.join(id);
        let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
        // Editors on Windows once saved this encoding, in which any bytes are text.
        let legacy = |_| encoding_rs::WINDOWS_1252.decode(&bytes).0.into_owned();
        Ok(files::decode_text(&bytes).unwrap_or_else(legacy))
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

/// Returns the name that Obsidian shows and links by.
pub fn name_of(id: &str) -> &str {
    let file = id.rsplit('/').next().unwrap_or(id);
    file.rsplit_once('.').map_or(file, |(name, _)| name)
}

fn is_markdown(id: &str) -> bool {
    let extension = id.rsplit_once('.').map(|(_, extension)| extension);
    extension.is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

fn visible_name(part: Component<'_>) -> Option<&str> {
    match part {
        Component::Normal(name) => name.to_str().filter(|name| !name.starts_with('.')),
        _ => None,
    }
}
