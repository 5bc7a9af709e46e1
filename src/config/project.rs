//! Finding the project around a folder, and the place of its store, without running git.

use std::fs;
use std::path::{Path, PathBuf};

use super::git_index;
use crate::files::{folder_of, real_path};
use crate::model::digest;
use crate::platform;

/// Lines of a `.gitignore` that cover a store and its logs.
const COVERING_PATTERNS: [&str; 7] = [
    "/*",
    "*",
    "**",
    "memory.db*",
    "/memory.db*",
    "*.db*",
    "memory.*",
];

#[derive(Debug, Clone)]
pub struct Project {
    /// The worktree in use, which holds a memory's `files` and the sync folder.
    pub root: PathBuf,
    /// The main worktree, which holds the store that all of them share.
    pub main_root: PathBuf,
    /// The folder from which the project was looked for.
    pub start: PathBuf,
    /// Other folders of this project, in which Larder 0.1.0 may have made a store.
    other_roots: Vec<PathBuf>,
    /// Says why this folder cannot share the store of its repository.
    pub warning: Option<String>,
}

impl Project {
    /// Returns the project whose root is `root`, or the one that has it as a submodule.
    pub fn at(root: &Path, home: Option<&Path>) -> Self {
        let (start, home) = (real_path(root), home.map(real_path));
        let (mut root, mut other_roots) = (start.clone(), vec![start.clone()]);
        while let Some(parent) = superproject(&root, home.as_deref()) {
            other_roots.push(parent.clone());
            root = parent;
        }
        let (main_root, warning) = match main_worktree(&root) {
            Ok(main_root) => (main_root, None),
            Err(warning) => (root.clone(), Some(warning)),
        };
        let hub = folder_of(&main_root);
        if main_root != root && git_dir(hub).as_ref() == Some(&main_root) {
            other_roots.push(hub.to_owned());
        }
        other_roots.push(main_root.clone());
        other_roots.dedup();
        Self {
            root,
            main_root,
            start,
            other_roots,
            warning,
        }
    }

    /// Returns the nearest repository around a folder, or else the folder. `/` and the home folder
    /// are no project, even when dotfiles make them a repository.
    pub(super) fn around(folder: &Path, home: Option<&Path>) -> Option<Self> {
        let (folder, home) = (real_path(folder), home.map(real_path));
        let mut candidates = candidates(&folder, home.as_deref()).peekable();
        let innermost = *candidates.peek()?;
        let repository = candidates.find(|path| path.join(".git").exists());
        Some(Self {
            start: folder.clone(),
            ..Self::at(repository.unwrap_or(innermost), home.as_deref())
        })
    }

    /// Returns where the project's store usually is.
    pub fn usual_store(&self) -> PathBuf {
        store_in(&self.main_root)
    }

    /// Returns the place of the project's store. Where the repository has taken the usual one, or
    /// would commit a file there, it is out of every clone's reach.
    pub(super) fn store(&self, data_dir: &Path) -> PathBuf {
        let (usual, git) = (self.usual_store(), self.main_root.join(".git"));
        let private = match git.metadata() {
            Err(_) => return usual,
            Ok(found) if found.is_dir() => git.join("larder"),
            // A `.git` file can name any folder, also another project's.
            Ok(_) => {
                let identity = platform::folder_identity(&self.main_root).unwrap_or_default();
                data_dir.join("projects").join(digest(identity))
            }
        }
        .join("memory.db");
        let is_taken = || {
            if usual.exists() {
                return self.is_tracked(&usual);
            }
            let rules = fs::read_to_string(usual.with_file_name(".gitignore")).unwrap_or_default();
            !rules.is_empty()
                && !rules
                    .lines()
                    .any(|line| COVERING_PATTERNS.contains(&line.trim()))
        };
        if private.is_file() || is_taken() {
            private
        } else {
            usual
        }
    }

    /// Returns the stores that are in the project's folders besides `own`, each with its folder.
    pub fn other_stores(&self, own: &Path) -> Vec<(&Path, PathBuf)> {
        let stores = self
            .other_roots
            .iter()
            .map(|root| (root.as_path(), store_in(root)));
        // A link that came with a repository must not pull in another project's memories.
        stores
            .filter(|(_, store)| store != own && store.is_file() && real_path(store) == *store)
            .collect()
    }

    /// Says whether git tracks a database in this project, so that it may have come with a clone.
    pub fn is_tracked(&self, database: &Path) -> bool {
        let database = real_path(database);
        let is_inside = |path: &&Path| self.other_roots.iter().any(|root| path.starts_with(root));
        let mut folders = database.ancestors().skip(1).take_while(is_inside);
        let is_in_index = |top: &Path| {
            let parts = database.strip_prefix(top).ok()?.iter();
            let name = parts
                .map(|part| part.to_string_lossy())
                .collect::<Vec<_>>()
                .join("/");
            Some(git_index::has_database(&git_dir(top)?, &name))
        };
        // A repository of its own in `.larder` is the user's: a clone can only bring a submodule.
        let is_own = |top: &Path| top.ends_with(".larder") && top.join(".git").is_dir();
        folders.any(|top| !is_own(top) && is_in_index(top) == Some(true))
    }
}

fn store_in(root: &Path) -> PathBuf {
    root.join(".larder").join("memory.db")
}

/// Lists a folder and those above it, as far as they can be a project.
fn candidates<'a>(folder: &'a Path, home: Option<&'a Path>) -> impl Iterator<Item = &'a Path> {
    folder
        .ancestors()
        .take_while(move |path| path.parent().is_some() && Some(*path) != home)
}

/// Returns a worktree's git folder: its `.git`, or the folder which that file names.
fn git_dir(root: &Path) -> Option<PathBuf> {
    let git = root.join(".git");
    if git.metadata().ok()?.is_dir() {
        return Some(git);
    }
    let link = fs::read_to_string(git).ok()?;
    Some(real_path(&root.join(link.strip_prefix("gitdir:")?.trim())))
}

/// Returns the repository that has `root` as a submodule. Git empties a submodule's folder when it
/// is deinitialised, so no store is kept there.
fn superproject(root: &Path, home: Option<&Path>) -> Option<PathBuf> {
    let own = git_dir(root)?;
    let parent = candidates(root.parent()?, home).find(|path| path.join(".git").exists())?;
    // One that was cloned first and added later still has its own `.git` folder.
    let is_listed = || {
        let modules = fs::read_to_string(parent.join(".gitmodules")).unwrap_or_default();
        let mut settings = modules.lines().filter_map(|line| line.split_once('='));
        settings.any(|(key, path)| {
            key.trim() == "path" && parent.join(path.trim().trim_matches('"')) == root
        })
    };
    let is_absorbed = own.starts_with(git_dir(parent)?.join("modules"));
    (is_absorbed || is_listed()).then(|| parent.to_owned())
}

/// Returns the folder whose store `root` shares, or a warning when git's links to it are broken.
fn main_worktree(root: &Path) -> Result<PathBuf, String> {
    let Some(git_dir) = git_dir(root).filter(|git_dir| *git_dir != root.join(".git")) else {
        return Ok(root.to_owned());
    };
    let named_in = |file| {
        let path = fs::read_to_string(git_dir.join(file)).ok()?;
        Some(real_path(&git_dir.join(path.trim())))
    };
    let Some(common) = named_in("commondir") else {
        if !git_dir.exists() && folder_of(&git_dir).ends_with("worktrees") {
            return Err(broken_link(
                "its repository has been moved",
                "in the repository",
            ));
        }
        let config = fs::read_to_string(git_dir.join("config")).unwrap_or_default();
        let setting = |name| {
            let mut settings = config.lines().filter_map(|line| line.split_once('='));
            settings.find_map(|(key, value)| (key.trim() == name).then(|| value.trim()))
        };
        // A hub holds a bare repository and its worktrees, which keep their store in the first.
        let is_hub = git_dir.parent() == Some(root) && setting("bare") == Some("true");
        // What is left is a submodule of no project, such as one of the home folder's dotfiles.
        let is_submodule = git_dir.iter().any(|part| part == "modules")
            && setting("worktree").is_some_and(|path| real_path(&git_dir.join(path)) == root);
        return Ok(if is_hub || is_submodule {
            git_dir
        } else {
            root.to_owned()
        });
    };
    // Git links both ways. A `.git` file that was merely unpacked must not reach another store.
    if named_in("gitdir") != Some(root.join(".git")) {
        return Err(broken_link("it has been moved or copied", "here"));
    }
    // A bare repository has no main worktree, so the store goes into the repository itself.
    Ok(if common.ends_with(".git") {
        folder_of(&common).to_owned()
    } else {
        common
    })
}

fn broken_link(cause: &str, place: &str) -> String {
    format!(
        "this worktree does not see its project's memories, since {cause}. Run `git worktree repair` \
         {place}. What is saved here until then joins the project's store after that"
    )
}
