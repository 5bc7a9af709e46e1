//! The only code that changes a client's files: it backs up, writes and keeps the receipt.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::document::{Document, Edit, Syntax};
use super::receipt::Receipt;
use crate::error::{Error, Result};
use crate::files::{self, Readers};
use crate::model::digest;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Remove,
    /// A skill or plugin that someone else wrote or edited.
    Keep,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub action: Action,
    pub path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup: Option<PathBuf>,
}

pub struct Writer {
    pub receipt: Receipt,
    pub dry_run: bool,
    pub changes: Vec<Change>,
}

impl Writer {
    pub fn edit<T>(
        &mut self,
        path: &Path,
        syntax: Syntax,
        edit: impl FnOnce(&mut Document) -> Edit<T>,
    ) -> Result<T> {
        let mut document = read_config(path, syntax)?;
        let before = document.contents();
        document.blanks = self.receipt.blanks.get(path).cloned().unwrap_or_default();
        let answer = edit(&mut document).map_err(|reason| left_alone(path, &reason))?;
        if document.contents() != before {
            let is_ours = before
                .as_ref()
                .is_none_or(|text| self.wrote(path, text.as_bytes()));
            // A client may come to keep tokens in a config that we made.
            self.replace(
                path,
                document.contents().as_deref(),
                is_ours,
                Readers::Owner,
            )?;
        }
        self.receipt.blanks.insert(path.to_owned(), document.blanks);
        Ok(answer)
    }

    /// Writes a file that is all ours, unless someone else has written or edited it.
    pub fn place(&mut self, path: &Path, text: &str) -> Result<()> {
        match read(path)? {
            Some(old) if is_same_text(&old, text) => Ok(()),
            Some(old) if !self.wrote(path, &old) => {
                self.keep(path);
                Ok(())
            }
            _ => self.replace(path, Some(text), true, Readers::Usual),
        }
    }

    /// Removes a file that `place` wrote, unless it has been edited.
    pub fn withdraw(&mut self, path: &Path, text: &str) -> Result<()> {
        match read(path)? {
            Some(old) if is_same_text(&old, text) || self.wrote(path, &old) => {
                return self.replace(path, None, true, Readers::Usual);
            }
            Some(_) if self.receipt.whole_files.contains_key(path) => self.keep(path),
            _ => {}
        }
        self.receipt.whole_files.remove(path);
        Ok(())
    }

    pub fn keep(&mut self, path: &Path) {
        self.changes.push(Change {
            action: Action::Keep,
            path: path.into(),
            backup: None,
        });
    }

    fn wrote(&self, path: &Path, bytes: &[u8]) -> bool {
        self.receipt.whole_files.get(path) == Some(&digest(bytes))
    }

    fn replace(
        &mut self,
        path: &Path,
        text: Option<&str>,
        is_ours: bool,
        readers: Readers,
    ) -> Result<()> {
        let action = match text {
            None => Action::Remove,
            Some(_) if path.exists() => Action::Update,
            Some(_) => Action::Create,
        };
        // A client may keep its servers and its hooks in one file, which is backed up once.
        let earlier = self.changes.iter().position(|change| change.path == path);
        let mut backup = None;
        if !self.dry_run {
            if !is_ours && earlier.is_none() {
                backup = files::back_up(path)?;
            }
            self.commit(path, text, readers)?;
            match text.filter(|_| is_ours) {
                Some(text) => self.receipt.whole_files.insert(path.into(), digest(text)),
                None => self.receipt.whole_files.remove(path),
            };
        }
        match earlier {
            Some(at) if action == Action::Remove => self.changes[at].action = action,
            Some(_) => {}
            None => self.changes.push(Change {
                action,
                path: path.into(),
                backup,
            }),
        }
        Ok(())
    }

    fn commit(&mut self, path: &Path, text: Option<&str>, readers: Readers) -> Result<()> {
        if let Some(text) = text {
            self.receipt.note_folders_of(path);
            return files::write_atomically(path, text.as_bytes(), readers);
        }
        // A symlink is the user's: only the file behind it was ours.
        fs::canonicalize(path)
            .and_then(fs::remove_file)
            .map_err(Error::io("remove", path))?;
        self.receipt.remove_folders_of(path);
        Ok(())
    }
}

/// A missing file reads as an empty document. One that cannot be parsed never does.
pub fn read_config(path: &Path, syntax: Syntax) -> Result<Document> {
    let text = read(path)?.map(String::from_utf8).transpose().ok();
    let text = text.filter(|text| !text.as_ref().is_some_and(|text| text.contains('\0')));
    let text =
        text.ok_or_else(|| left_alone(path, "it is not saved as UTF-8, which clients need"))?;
    Document::parse(syntax, text.as_deref()).map_err(|reason| left_alone(path, &reason))
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(Error::io("read", path)),
    }
}

/// Git on Windows changes the line ends of a committed skill, which is no edit.
fn is_same_text(old: &[u8], text: &str) -> bool {
    files::decode_text(old).is_ok_and(|old| old.lines().eq(text.lines()))
}

fn left_alone(path: &Path, reason: &str) -> Error {
    Error::Invalid(format!(
        "{} was left alone: {reason}. Correct that and try again, or edit it by hand \
         (`larder install --print` shows the entry)",
        path.display()
    ))
}
