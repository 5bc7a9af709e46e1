//! Finding the project around a folder, without running git.

use std::fs;
use std::path::{Path, PathBuf};

use crate::files::real_path;

#[derive(Debug, Clone)]
pub struct Project {
    /// The worktree in use, which holds a memory's `files` and the sync folder.
    pub root: PathBuf,
    /// The main worktree, which holds the store that all of them share.
    pub main_root: PathBuf,
}

impl Project {
    pub(super) fn at(root: &Path) -> Self {
        let root = real_path(root);
        let main_root = main_worktree(&root).unwrap_or_else(|| root.clone());
        Self { root, main_root }
    }

    /// `/` and the home folder are no project, even when dotfiles make them a repository.
    pub(super) fn around(folder: &Path, home: Option<&Path>) -> Option<Self> {
        let (folder, home) = (real_path(folder), home.map(real_path));
        let can_be_project =
            |path: &&Path| path.parent().is_some() && Some(*path) != home.as_deref();
        let mut candidates = folder.ancestors().take_while(can_be_project).peekable();
        let innermost = *candidates.peek()?;
        let repository = candidates.find(|path| path.join(".git").exists());
        Some(Self::at(repository.unwrap_or(innermost)))
    }
}

fn main_worktree(root: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(root.join(".git")).ok()?;
    let git_dir = root.join(link.strip_prefix("gitdir:")?.trim());
    // Git links both ways. A `.git` file that was merely unpacked must not reach another store.
    let back_link = fs::read_to_string(git_dir.join("gitdir")).ok()?;
    if real_path(&git_dir.join(back_link.trim())) != root.join(".git") {
        return None;
    }
    let common = fs::read_to_string(git_dir.join("commondir")).ok()?;
    let common = real_path(&git_dir.join(common.trim()));
    // A bare repository has no main worktree, so the store goes into the repository itself.
    if common.ends_with(".git") {
        common.parent().map(Path::to_owned)
    } else {
        Some(common)
    }
}
