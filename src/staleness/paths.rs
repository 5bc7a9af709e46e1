//! From the paths that people and agents type to those that are stored.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::Worktree;
use crate::error::{Error, Result};
use crate::files::real_path;
use crate::model::fields::composed;
use crate::model::split_range;

impl Worktree {
    /// Returns the stored form of a path to filter by, which need not exist. Lines after it are
    /// dropped, and the project's root gives the empty path.
    pub fn path_in_project(&self, typed: &str) -> Result<String> {
        let (path, _) = self.split_entry(typed.trim());
        let Some(project) = &self.project else {
            return Ok(path.trim_start_matches("./").to_owned());
        };
        let file = self.choose_file(path, |_| false)?;
        name_within(&project.root, &real_path(&file)).ok_or_else(|| outside(path, &project.root))
    }

    /// Returns whether an entry of `files` names something that exists, with or without lines.
    pub fn names_a_file(&self, entry: &str) -> bool {
        self.exists(self.split_entry(entry).0)
    }

    /// Says whether the project is known to have nothing at this path from its root.
    pub fn lacks(&self, path: &str) -> bool {
        let is_absent = |root| !joined_in_any_form(root, path).exists();
        !self.is_remote && self.root().is_ok_and(is_absent)
    }

    /// Splits an entry of `files` into its path and lines. A file that is really named so wins.
    pub(super) fn split_entry<'a>(&self, entry: &'a str) -> (&'a str, Option<(u32, u32)>) {
        match split_range(entry) {
            Some((path, start, end)) if !self.exists(entry) => (path, Some((start, end))),
            _ => (entry, None),
        }
    }

    /// Returns the stored name of a typed path. `is_tied` says whether the memory has a name
    /// already, which settles what the same path means.
    pub(super) fn stored_name(&self, path: &str, is_tied: impl Fn(&str) -> bool) -> Result<String> {
        let file = self.choose_file(path, is_tied)?;
        let from_root = file == self.root()?.join(path);
        let path = if from_root {
            path.into()
        } else {
            file.to_string_lossy()
        };
        Ok(self.resolve_in_project(&path)?.0)
    }

    /// Returns the stored name of a path from the project's root, and the real file behind it.
    pub(super) fn resolve_in_project(&self, path: &str) -> Result<(String, PathBuf)> {
        let root = self.root()?;
        let joined = joined_in_any_form(root, path);
        let file = dunce::canonicalize(&joined).map_err(|error| {
            if joined.starts_with(root) && !path.contains("..") {
                let lines = if path.contains([':', '#']) {
                    ", and one range an entry, as path:40-48"
                } else {
                    ""
                };
                Error::Invalid(format!(
                    "cannot read {path}: {error}. Give a path from the project root {}{lines}",
                    root.display()
                ))
            } else {
                outside(path, root)
            }
        })?;
        let name = name_within(root, &file).ok_or_else(|| outside(path, root))?;
        Ok((name, file))
    }

    pub(super) fn root(&self) -> Result<&Path> {
        let root = self.project.as_ref().map(|project| project.root.as_path());
        root.ok_or_else(|| {
            Error::Invalid(
                "files needs a project, and there is none here. Name one with --project".into(),
            )
        })
    }

    fn exists(&self, path: &str) -> bool {
        !self.meanings(path).is_empty()
    }

    fn choose_file(&self, path: &str, is_tied: impl Fn(&str) -> bool) -> Result<PathBuf> {
        match &self.meanings(path)[..] {
            [one] => Ok(one.clone()),
            [one, other, ..] if !is_tied(path) => Err(Error::Invalid(format!(
                "{path} is ambiguous here: it could mean {} or {}. Give the whole path",
                one.display(),
                other.display()
            ))),
            _ => Ok(self.root()?.join(path)),
        }
    }

    /// Returns what a path leads to inside the project: from its root, and from the folder that
    /// the user or the agent works in. A remote client works in none of ours.
    fn meanings(&self, path: &str) -> Vec<PathBuf> {
        let Some(project) = &self.project else {
            return Vec::new();
        };
        let mut folders = vec![project.root.clone()];
        if !self.is_remote {
            folders.push(project.start.clone());
            folders.extend(std::env::current_dir().ok());
        }
        let mut meanings = Vec::new();
        for folder in folders {
            if let Ok(file) = dunce::canonicalize(joined_in_any_form(&folder, path))
                && file.starts_with(&project.root)
                && !meanings.contains(&file)
            {
                meanings.push(file);
            }
        }
        meanings
    }
}

/// Joins a path whose parts the disk may have in another Unicode form: a Mac can give a name
/// decomposed that git checks out composed elsewhere.
fn joined_in_any_form(folder: &Path, path: &str) -> PathBuf {
    let joined = folder.join(path);
    if path.is_ascii() || joined.exists() {
        return joined;
    }
    Path::new(path)
        .iter()
        .fold(folder.to_owned(), |above, part| {
            let name = part.to_string_lossy();
            let forms = [name.to_string(), composed(&name), name.nfd().collect()];
            let mut paths = forms.iter().map(|form| above.join(form));
            paths
                .find(|path| path.exists())
                .unwrap_or_else(|| above.join(part))
        })
}

/// The name is composed, so that it is the same on every machine.
pub(super) fn name_within(root: &Path, file: &Path) -> Option<String> {
    let parts = file.strip_prefix(root).ok()?.iter();
    Some(
        parts
            .map(|part| composed(&part.to_string_lossy()))
            .collect::<Vec<_>>()
            .join("/"),
    )
}

fn outside(path: &str, root: &Path) -> Error {
    Error::Invalid(format!(
        "{path} is outside the project {}. Name only files inside it",
        root.display()
    ))
}
