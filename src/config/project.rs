//! Finding the project around a folder, and the place of its store, without running git.

use std::collections::BTreeSet;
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
        let (main_root, warning) = main_worktree(&root);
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
    pub fn other_stores(&self, own: &Path) -> Vec<(PathBuf, PathBuf)> {
        let is_own_text = |root: &PathBuf| {
            let store = store_in(root);
            store.is_file() && !self.other_roots.contains(root) && {
                let project = Self::at(root, None);
                project.main_root == self.main_root && !project.is_tracked(&store)
            }
        };
        // Git can empty these before Larder is next started in them.
        let mut parts = submodules(&self.root);
        parts.extend(self.linked_worktrees());
        let roots = self
            .other_roots
            .iter()
            .cloned()
            .chain(parts.into_iter().filter(is_own_text));
        let stores = roots.map(|root| (root.clone(), store_in(&root)));
        // A link that came with a repository must not pull in another project's memories.
        stores
            .filter(|(_, store)| store != own && store.is_file() && real_path(store) == *store)
            .collect()
    }

    /// Lists the folders that git takes for the repository's other worktrees. The list may have come
    /// with the files, so each must be checked to lead back here.
    pub fn linked_worktrees(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.worktree_list())
            .into_iter()
            .flatten()
            .flatten();
        let folder = |entry: fs::DirEntry| {
            let link = fs::read_to_string(entry.path().join("gitdir")).ok()?;
            Some(real_path(folder_of(&entry.path().join(link.trim()))))
        };
        entries.filter_map(folder).collect()
    }

    /// Returns the folder in which git lists the linked worktrees.
    pub fn worktree_list(&self) -> PathBuf {
        // A bare repository is its own git folder.
        let git = Some(self.main_root.join(".git")).filter(|git| git.is_dir());
        git.as_ref().unwrap_or(&self.main_root).join("worktrees")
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

/// Returns a worktree's git folder: its `.git`, or the folder which that file names. A hub may have
/// its `.bare` without that file.
fn git_dir(root: &Path) -> Option<PathBuf> {
    let git = root.join(".git");
    let Ok(found) = git.metadata() else {
        return Some(root.join(".bare")).filter(|bare| !bare.is_symlink() && is_bare(bare));
    };
    if found.is_dir() {
        return Some(git);
    }
    let link = fs::read_to_string(git).ok()?;
    Some(real_path(&root.join(link.strip_prefix("gitdir:")?.trim())))
}

/// Lists the folders of a repository's submodules, and of theirs.
fn submodules(root: &Path) -> Vec<PathBuf> {
    let modules = fs::read_to_string(root.join(".gitmodules")).unwrap_or_default();
    let settings = modules.lines().filter_map(|line| line.split_once('='));
    let paths = settings.filter(|(key, _)| key.trim() == "path");
    let folders: BTreeSet<PathBuf> = paths
        .map(|(_, path)| real_path(&root.join(path.trim().trim_matches('"'))))
        .filter(|folder| folder != root && folder.starts_with(root) && folder.join(".git").exists())
        .collect();
    let inner: Vec<PathBuf> = folders
        .iter()
        .flat_map(|folder| submodules(folder))
        .collect();
    folders.into_iter().chain(inner).collect()
}

/// Returns the repository that has `root` as a submodule. Git empties a submodule's folder when it
/// is deinitialised, so no store is kept there.
fn superproject(root: &Path, home: Option<&Path>) -> Option<PathBuf> {
    let own = git_dir(root)?;
    let parent = candidates(root.parent()?, home).find(|path| path.join(".git").exists())?;
    // One that was cloned first and added later still has its own `.git` folder.
    let is_listed = || submodules(parent).iter().any(|listed| listed == root);
    let is_absorbed = own.starts_with(git_dir(parent)?.join("modules"));
    (is_absorbed || is_listed()).then(|| parent.to_owned())
}

/// Returns the folder whose store `root` shares, with a warning if that is not its repository's.
fn main_worktree(root: &Path) -> (PathBuf, Option<String>) {
    let Some(git_dir) = git_dir(root).filter(|git_dir| *git_dir != root.join(".git")) else {
        return (root.to_owned(), None);
    };
    let broken = |cause, place| (root.to_owned(), Some(broken_link(cause, place)));
    let named_in = |file| {
        let path = fs::read_to_string(git_dir.join(file)).ok()?;
        Some(real_path(&git_dir.join(path.trim())))
    };
    let Some(common) = named_in("commondir") else {
        if !git_dir.exists() && folder_of(&git_dir).ends_with("worktrees") {
            return broken("its repository has been moved", "in the repository");
        }
        // A hub holds a bare repository and its worktrees, which keep their store in the first.
        let is_hub = git_dir.parent() == Some(root) && is_bare(&git_dir);
        // What is left is a submodule of no project, such as one of the home folder's dotfiles.
        let is_submodule = git_dir.iter().any(|part| part == "modules")
            && named_worktree(&git_dir).is_some_and(|named| named == root);
        let main_root = if is_hub || is_submodule {
            git_dir
        } else {
            root.to_owned()
        };
        return (main_root, None);
    };
    // Git links both ways. A `.git` file that was merely unpacked must not reach another store.
    if named_in("gitdir") != Some(root.join(".git"))
        || folder_of(&git_dir) != real_path(&common.join("worktrees"))
    {
        return broken("it has been moved or copied", "here");
    }
    if common.ends_with(".git") {
        return (folder_of(&common).to_owned(), None);
    }
    // A bare repository has no main worktree, so the store goes into the repository itself.
    let warning = (!is_bare(&common)).then(|| {
        "this worktree has a store of its own, since its repository is a submodule or has its git \
         folder elsewhere. To use another folder's memories here, name its store with LARDER_DB"
            .to_owned()
    });
    (common, warning)
}

/// Returns a setting of a repository's own, which may have been moved to its worktree's file.
fn git_setting(git_dir: &Path, name: &str) -> Option<String> {
    ["config.worktree", "config"].iter().find_map(|file| {
        let config = fs::read_to_string(git_dir.join(file)).ok()?;
        let mut settings = config.lines().filter_map(|line| line.split_once('='));
        settings.find_map(|(key, value)| (key.trim() == name).then(|| value.trim().to_owned()))
    })
}

fn is_bare(git_dir: &Path) -> bool {
    git_setting(git_dir, "bare").is_some_and(|value| value == "true")
}

fn named_worktree(git_dir: &Path) -> Option<PathBuf> {
    git_setting(git_dir, "worktree").map(|path| real_path(&git_dir.join(path)))
}

fn broken_link(cause: &str, place: &str) -> String {
    format!(
        "this worktree does not see its project's memories, since {cause}. Run `git worktree repair` \
         {place}. What is saved here until then joins the project's store after that"
    )
}
