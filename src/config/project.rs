//! Finding the project around a folder, and the place of its store.

use std::fs;
use std::path::{Path, PathBuf};

use crate::files::{folder_of, real_path};
use crate::git::{self, Cache};
use crate::model::digest;
use crate::platform::{self, Platform};

#[derive(Debug, Clone)]
pub struct Project {
    /// The worktree in use, which holds a memory's `files` and the sync folder.
    pub root: PathBuf,
    /// The main worktree, which holds the store that all of them share.
    pub main_root: PathBuf,
    /// The folder from which the project was looked for.
    pub start: PathBuf,
    /// Says why this folder cannot share the store of its repository.
    pub warning: Option<String>,
    /// The submodules that lead from the starting folder to `root`, then `root` and `main_root`.
    roots: Vec<PathBuf>,
    git: Cache,
}

impl Project {
    /// Returns the project whose root is `root`, or the one that has it as a submodule.
    pub fn cached_at(root: &Path, home: Option<&Path>, git: &Cache) -> Self {
        let (start, home) = (real_path(root), home.map(real_path));
        let (mut root, mut roots) = (start.clone(), vec![start.clone()]);
        while let Some(parent) = superproject(git, &root, home.as_deref()) {
            roots.push(parent.clone());
            root = parent;
        }
        let (main_root, warning) = main_worktree(git, &root);
        roots.push(main_root.clone());
        roots.dedup();
        Self {
            root,
            main_root,
            start,
            warning,
            roots,
            git: git.clone(),
        }
    }

    /// Returns the nearest repository around a folder, or else the nearest folder in which this user
    /// has used Larder, or else the folder. `/` and the home folder are no project, even when
    /// dotfiles make them a repository.
    pub(super) fn around(folder: &Path, home: Option<&Path>, git: &Cache) -> Option<Self> {
        let (folder, home) = (real_path(folder), home.map(real_path));
        let above = || candidates(&folder, home.as_deref());
        let root = above()
            .find(|path| path.join(".git").exists())
            .or_else(|| above().find(|path| platform::is_own_folder(&path.join(".larder"))))
            .or_else(|| above().next())?;
        Some(Self {
            start: folder.clone(),
            ..Self::cached_at(root, home.as_deref(), git)
        })
    }

    /// Returns another worktree of this repository, if a path leads into one. A relative path does
    /// if it is missing here, and only one other has it.
    pub(super) fn worktree_of(&self, path: &Path, home: Option<&Path>) -> Option<Self> {
        if !self.worktree_list().exists() {
            return None;
        }
        let top = if path.is_absolute() {
            let path = real_path(path);
            let mut above = path.ancestors();
            above
                .find(|folder| folder.join(".git").exists())?
                .to_owned()
        } else {
            let has_path = |folder: &PathBuf| folder.join(path).exists();
            let mut holders = self.linked_worktrees().into_iter().filter(has_path);
            let is_here = has_path(&self.root) || has_path(&self.start);
            holders
                .next()
                .filter(|_| !is_here && holders.next().is_none())?
        };
        let other = (top != self.root).then(|| Self::cached_at(&top, home, &self.git))?;
        (other.root != self.root && other.main_root == self.main_root).then_some(other)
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
                self.is_tracked(&usual)
            } else {
                self.would_commit_store()
            }
        };
        if private.is_file() || is_taken() {
            private
        } else {
            usual
        }
    }

    /// Says whether the repository has its own `.gitignore` in the store's folder, and that leaves
    /// the store or its log in git's sight.
    fn would_commit_store(&self) -> bool {
        let files = [".larder/memory.db", ".larder/memory.db-wal"];
        let rules = [".larder/.gitignore", ".gitignore", ".git/info/exclude"];
        let rules = rules.map(|name| self.main_root.join(name));
        let ask = ["--no-literal-pathspecs", "check-ignore", "--no-index"];
        rules[0].metadata().is_ok_and(|file| file.len() > 0)
            && self
                .git
                .ask(&self.main_root, &[&ask[..], &files].concat(), &rules)
                .is_some_and(|ignored| ignored.lines().count() < files.len())
    }

    /// Returns the stores besides `own` that can come into the project at any time, each with its
    /// folder: with a clone, or in a repository or worktree that was on its own for a while.
    pub fn other_stores(&self, own: &Path) -> Vec<(PathBuf, PathBuf)> {
        let worktrees = self.linked_worktrees().into_iter();
        let worktrees = worktrees.filter(|root| self.has_own_store_in(root));
        stores_in(self.roots.iter().cloned().chain(worktrees), own)
    }

    /// Says whether the project has submodules or may have a hub folder, which may hold stores
    /// of their own.
    pub fn may_have_old_stores(&self) -> bool {
        self.root.join(".gitmodules").exists()
            || self.main_root != self.root && !self.main_root.join(".git").exists()
    }

    /// Returns the stores in submodules and in a hub folder, each with its folder.
    pub fn old_stores(&self, own: &Path) -> Vec<(PathBuf, PathBuf)> {
        let mut roots = submodules(&self.git, &self.root);
        roots.retain(|root| self.has_own_store_in(root));
        let hub = folder_of(&self.main_root).to_owned();
        if !self.roots.contains(&hub) && git_dir(&self.git, &hub).as_ref() == Some(&self.main_root)
        {
            roots.push(hub);
        }
        stores_in(roots.into_iter(), own)
    }

    fn has_own_store_in(&self, root: &PathBuf) -> bool {
        let store = store_in(root);
        store.is_file() && !self.roots.contains(root) && {
            let project = Self::cached_at(root, None, &self.git);
            project.main_root == self.main_root && !project.is_tracked(&store)
        }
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

    /// Says whether git tracks a database in this project or a log beside it, so that it may have
    /// come with a clone.
    pub fn is_tracked(&self, database: &Path) -> bool {
        let database = real_path(database);
        let is_inside = |path: &&Path| self.roots.iter().any(|root| path.starts_with(root));
        let mut folders = database.ancestors().skip(1).take_while(is_inside);
        let is_in_index = |top: &Path| {
            let git_dir = git::git_dir(top)?;
            let index = Some(git_dir.join("index")).filter(|index| index.exists())?;
            let magic = match Platform::CURRENT {
                Platform::Linux => "literal",
                Platform::MacOs | Platform::Windows => "literal,icase",
            };
            let name = database.strip_prefix(top).ok()?.display();
            let names = ["", "-wal", "-journal"].map(|end| format!(":({magic}){name}{end}"));
            // Naming the git folder lets git read a repository that belongs to another user.
            let repository = format!("--git-dir={}", git_dir.display());
            let ask = ["--no-literal-pathspecs", &repository, "ls-files", "--"];
            let ask = [&ask[..], &names.each_ref().map(String::as_str)].concat();
            if let Some(listed) = self.git.ask(top, &ask, std::slice::from_ref(&index)) {
                return Some(!listed.is_empty());
            }
            // A git that is missing or slow must not make a stranger's store the user's own.
            let entry = format!("{name}\0").replace('\\', "/");
            Some(String::from_utf8_lossy(&fs::read(index).ok()?).contains(&entry))
        };
        // A repository of its own in `.larder` is the user's: a clone can only bring a submodule.
        let is_own = |top: &Path| top.ends_with(".larder") && top.join(".git").is_dir();
        folders.any(|top| !is_own(top) && is_in_index(top) == Some(true))
    }
}

fn store_in(root: &Path) -> PathBuf {
    root.join(".larder").join("memory.db")
}

fn stores_in(roots: impl Iterator<Item = PathBuf>, own: &Path) -> Vec<(PathBuf, PathBuf)> {
    let stores = roots.map(|root| (root.clone(), store_in(&root)));
    // A link that came with a repository must not pull in another project's memories.
    stores
        .filter(|(_, store)| store != own && store.is_file() && real_path(store) == *store)
        .collect()
}

/// Lists a folder and those above it, as far as they can be a project.
fn candidates<'a>(folder: &'a Path, home: Option<&'a Path>) -> impl Iterator<Item = &'a Path> {
    folder
        .ancestors()
        .take_while(move |path| path.parent().is_some() && Some(*path) != home)
}

/// Returns a worktree's git folder. A hub may have its `.bare` without a `.git` file that names it.
fn git_dir(git: &Cache, root: &Path) -> Option<PathBuf> {
    let bare = || Some(root.join(".bare")).filter(|bare| !bare.is_symlink() && is_bare(git, bare));
    git::git_dir(root).or_else(bare)
}

/// Lists the folders of a repository's submodules, and of theirs.
fn submodules(git: &Cache, root: &Path) -> Vec<PathBuf> {
    let paths = config_values(
        git,
        &root.join(".gitmodules"),
        r"^submodule\..*\.path$",
        "--no-type",
    );
    let mut folders: Vec<PathBuf> = paths
        .iter()
        .map(|path| real_path(&root.join(path)))
        .filter(|folder| folder != root && folder.starts_with(root) && folder.join(".git").exists())
        .collect();
    folders.sort();
    folders.dedup();
    let inner = folders.iter().flat_map(|folder| submodules(git, folder));
    folders.iter().cloned().chain(inner).collect()
}

/// Returns the repository that has `root` as a submodule. Git empties a submodule's folder when it
/// is deinitialised, so no store is kept there.
fn superproject(git: &Cache, root: &Path, home: Option<&Path>) -> Option<PathBuf> {
    let own = git_dir(git, root)?;
    let parent = candidates(root.parent()?, home).find(|path| path.join(".git").exists())?;
    // One that was cloned first and added later still has its own `.git` folder.
    let is_listed = || submodules(git, parent).iter().any(|listed| listed == root);
    let is_absorbed = own.starts_with(git_dir(git, parent)?.join("modules"));
    (is_absorbed || is_listed()).then(|| parent.to_owned())
}

/// Returns the folder whose store `root` shares, with a warning if that is not its repository's.
fn main_worktree(git: &Cache, root: &Path) -> (PathBuf, Option<String>) {
    let Some(git_dir) = git_dir(git, root).filter(|git_dir| *git_dir != root.join(".git")) else {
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
        let is_hub = git_dir.parent() == Some(root) && is_bare(git, &git_dir);
        // What is left is a submodule of no project, such as one of the home folder's dotfiles.
        let is_submodule = git_dir.iter().any(|part| part == "modules")
            && named_worktree(git, &git_dir).is_some_and(|named| named == root);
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
    let warning = (!is_bare(git, &common)).then(|| {
        "this worktree has a store of its own, since its repository is a submodule or has its git \
         folder elsewhere. To use another folder's memories here, name its store with LARDER_DB"
            .to_owned()
    });
    (common, warning)
}

/// Returns the values in one of git's config files whose names match a regular expression.
fn config_values(git: &Cache, file: &Path, pattern: &str, value_type: &str) -> Vec<String> {
    if !file.is_file() {
        return Vec::new();
    }
    let source = format!("--file={}", file.display());
    let ask = ["config", &source, "-z", value_type, "--get-regexp", pattern];
    // Git gives up in a worktree whose link is broken, so it is started outside of any.
    let top = file.ancestors().last().unwrap_or(file);
    let answer = git.ask(top, &ask, &[file.to_owned()]).unwrap_or_default();
    let entries = answer
        .split('\0')
        .filter_map(|entry| entry.split_once('\n'));
    entries.map(|(_, value)| value.to_owned()).collect()
}

/// Returns a setting of a repository's own, which may have been moved to its worktree's file.
fn core_setting(git: &Cache, git_dir: &Path, name: &str, value_type: &str) -> Option<String> {
    let pattern = format!(r"^core\.{name}$");
    let value_in = |file| config_values(git, &git_dir.join(file), &pattern, value_type).pop();
    value_in("config.worktree").or_else(|| value_in("config"))
}

fn is_bare(git: &Cache, git_dir: &Path) -> bool {
    core_setting(git, git_dir, "bare", "--bool").is_some_and(|value| value == "true")
}

fn named_worktree(git: &Cache, git_dir: &Path) -> Option<PathBuf> {
    let path = core_setting(git, git_dir, "worktree", "--no-type")?;
    Some(real_path(&git_dir.join(path)))
}

fn broken_link(cause: &str, place: &str) -> String {
    format!(
        "this worktree does not see its project's memories, since {cause}. Run `git worktree repair` \
         {place}. What is saved here until then joins the project's store after that"
    )
}
