//! A memory's `when`: the commands, edits and errors at which it matters.

mod command;
mod shell;

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use command::CommandLine;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::error::{Error, Result};

pub const MAX_TRIGGERS: usize = 16;
const MAX_TRIGGER_CHARS: usize = 300;
const FORMS: &str = "The forms are run:git stash (a command's first words), edit:docs/generated/** \
                     (a path, as in .gitignore), code:exec.Command( (text that an edit adds), \
                     error:(errcheck) (text in a command's output) and ask:how do we ship \
                     (other words to find it by)";
/// No real pattern names any part of this path, so one that matches it matches nearly everything.
const ARBITRARY_PATH: &str = "qz0/jx7/vk3.wq9";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TriggerKind {
    Run,
    Edit,
    Code,
    Error,
    Ask,
}

/// A valid trigger. It is written `KIND:TEXT`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Trigger {
    pub kind: TriggerKind,
    pub text: String,
}

/// What an agent does or sees, which a trigger may fire on.
#[derive(Clone, Copy)]
pub enum Act<'a> {
    Run(&'a CommandLine),
    /// A path from the project's root, with forward slashes.
    Edit(&'a str),
    Code {
        removed: &'a str,
        added: &'a str,
    },
    /// A command's output.
    Error(&'a str),
}

impl TriggerKind {
    const ALL: [Self; 5] = [Self::Run, Self::Edit, Self::Code, Self::Error, Self::Ask];

    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Edit => "edit",
            Self::Code => "code",
            Self::Error => "error",
            Self::Ask => "ask",
        }
    }
}

impl Act<'_> {
    /// Returns the kind of trigger that can fire on it.
    pub fn kind(self) -> TriggerKind {
        match self {
            Self::Run(_) => TriggerKind::Run,
            Self::Edit(_) => TriggerKind::Edit,
            Self::Code { .. } => TriggerKind::Code,
            Self::Error(_) => TriggerKind::Error,
        }
    }
}

impl Trigger {
    /// Reads a memory's triggers. One that a hand edit of the store has spoilt is left out.
    pub fn all_of(when: &[String]) -> impl Iterator<Item = Self> {
        when.iter().filter_map(|text| Self::split(text))
    }

    /// Reads a trigger that was checked when it was saved.
    pub fn split(written: &str) -> Option<Self> {
        let (name, text) = written.split_once(':')?;
        let mut kinds = TriggerKind::ALL.into_iter();
        let kind = kinds.find(|kind| kind.name().eq_ignore_ascii_case(name.trim()))?;
        let text = match kind {
            // A space at the end of an exact text marks the end of a word.
            TriggerKind::Code | TriggerKind::Error => text.trim_start(),
            _ => text.trim(),
        };
        let text = text.to_owned();
        Some(Self { kind, text })
    }

    pub fn fires_on(&self, act: Act) -> bool {
        let text = self.text.as_str();
        self.kind == act.kind()
            && match act {
                Act::Run(line) => self.words().is_some_and(|words| line.runs(&words)),
                Act::Edit(path) => self.pattern().is_ok_and(|glob| covers(&glob, path)),
                Act::Code { removed, added } => {
                    added.contains(text)
                        && added.matches(text).count() > removed.matches(text).count()
                }
                Act::Error(output) => output.contains(text),
            }
    }

    /// Returns a text that every act it fires on has, by which a store finds it: a command's
    /// program, or the longest plain part of a path.
    pub fn needle(&self) -> String {
        match self.kind {
            TriggerKind::Run => {
                let words = self.words().unwrap_or_default();
                command::program_name(words.first().map_or("", String::as_str)).to_owned()
            }
            TriggerKind::Edit => {
                let plain = self.text.split(['[', '{', '\\']).next().unwrap_or_default();
                let parts = plain.split(['*', '?', '/']).filter(|part| *part != ".");
                parts.max_by_key(|part| part.len()).unwrap_or("").to_owned()
            }
            _ => String::new(),
        }
    }

    /// Returns the path from the project's root under which every file of an `edit` trigger lies.
    /// A pattern with no slash before its end matches in any folder, and has none.
    pub fn base_path(&self) -> Option<String> {
        let path = self.text.trim_end_matches('/');
        let is_plain = |part: &&str| !part.contains(['*', '?', '[', '{', '\\']);
        let parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
        let base = Vec::from_iter(parts.take_while(is_plain)).join("/");
        (self.kind == TriggerKind::Edit && path.contains('/') && !base.is_empty()).then_some(base)
    }

    /// Returns the words of a `run` trigger, if it is one simple command.
    fn words(&self) -> Option<Vec<String>> {
        let [words] = shell::simple_commands(&self.text).try_into().ok()?;
        Some(words)
    }

    fn pattern(&self) -> Result<Gitignore, ignore::Error> {
        let from_root = self.text.strip_prefix("./").map(|rest| format!("/{rest}"));
        let line = from_root.as_ref().unwrap_or(&self.text);
        GitignoreBuilder::new(".").add_line(None, line)?.build()
    }

    /// Returns why it could never fire, or would always fire.
    fn fault(&self) -> Option<String> {
        const TOO_BROAD: &str = "it would match nearly everything";
        let length = self.text.trim().chars().count();
        let fault = match self.kind {
            _ if length == 0 => "it has no text after the colon",
            _ if length > MAX_TRIGGER_CHARS => {
                return Some(format!("it is longer than {MAX_TRIGGER_CHARS} characters"));
            }
            _ if self.text.contains(['\n', '\r', '\0']) => "it has more than one line",
            TriggerKind::Run => match self.words() {
                None => "it is not one simple command, so give each its own trigger",
                Some(words) if words[0].contains('*') => "a command takes no wildcard",
                Some(_) => return None,
            },
            TriggerKind::Edit => match self.pattern() {
                Err(error) => return Some(error.to_string()),
                Ok(glob) if glob.num_ignores() == 0 => "it would match no path",
                Ok(glob) if covers(&glob, ARBITRARY_PATH) => TOO_BROAD,
                Ok(_) if matches!(&*self.text, "." | "./" | "/") => TOO_BROAD,
                Ok(_) if self.text.starts_with("../") || self.text.starts_with("~/") => {
                    "it lies outside the project"
                }
                Ok(_) => return None,
            },
            TriggerKind::Code | TriggerKind::Error if length == 1 && self.text.is_ascii() => {
                TOO_BROAD
            }
            _ => return None,
        };
        Some(fault.to_owned())
    }
}

fn covers(pattern: &Gitignore, path: &str) -> bool {
    // The matcher panics at a path that is not under its root, and takes `.//a` for `/a`.
    let path: PathBuf = Path::new(path).components().collect();
    !path.has_root() && pattern.matched_path_or_any_parents(path, false).is_ignore()
}

/// Brings a memory's triggers to their normal form, without blank or repeated ones.
pub fn checked(when: &[String]) -> Result<Vec<String>> {
    let mut triggers = Vec::new();
    for written in when.iter().filter(|written| !written.trim().is_empty()) {
        let trigger = written.parse::<Trigger>()?.to_string();
        if !triggers.contains(&trigger) {
            triggers.push(trigger);
        }
        if triggers.len() > MAX_TRIGGERS {
            return Err(Error::Invalid(format!(
                "when has more than {MAX_TRIGGERS} triggers. Keep the most useful, or split the memory"
            )));
        }
    }
    Ok(triggers)
}

impl FromStr for Trigger {
    type Err = Error;

    fn from_str(written: &str) -> Result<Self> {
        let refuse = |cause: &str| {
            let start: String = written.chars().take(80).collect();
            Error::Invalid(format!("{start:?} is no trigger: {cause}. {FORMS}"))
        };
        let trigger =
            Self::split(written).ok_or_else(|| refuse("it does not start with a known kind"))?;
        trigger
            .fault()
            .map_or(Ok(trigger), |fault| Err(refuse(&fault)))
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.kind.name(), self.text)
    }
}

#[cfg(test)]
mod tests;
