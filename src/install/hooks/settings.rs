//! Our hooks among others, in a client's JSON settings.

use serde_json::{Value, json};

use super::{Hooks, hook_line, shell};
use crate::install::document::{Document, Edit};
use crate::install::entry::command_line;

/// Says whether a command line starts Larder.
type IsOurs<'a> = &'a dyn Fn(&[String]) -> bool;

/// How a client lists its hooks.
pub struct Format {
    /// The value of `larder hook --client`.
    pub client: &'static str,
    pub layout: Layout,
    pub events: &'static [Event],
    /// Makes a handler from its command line.
    pub handler: fn(&[String]) -> Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Each event lists groups, and each group has a matcher and its handlers.
    Grouped,
    /// Each event lists its handlers, and the file has a `version`.
    Flat,
}

pub struct Event {
    name: &'static str,
    subcommand: &'static str,
    wanted_from: Hooks,
    /// The tools that it is for, as a regular expression.
    matcher: Option<&'static str>,
}

impl Event {
    pub const fn start(name: &'static str) -> Self {
        Self {
            name,
            subcommand: "session-start",
            wanted_from: Hooks::Start,
            matcher: None,
        }
    }

    pub const fn prompt(name: &'static str) -> Self {
        Self {
            name,
            subcommand: "prompt",
            wanted_from: Hooks::All,
            matcher: None,
        }
    }

    /// Only events after a tool are used, since there a hook can neither deny nor delay it.
    pub const fn after_tool(name: &'static str, matcher: Option<&'static str>) -> Self {
        Self {
            name,
            subcommand: "tool",
            wanted_from: Hooks::All,
            matcher,
        }
    }

    /// Returns where `hook SUBCOMMAND` stands in a command line.
    fn position_in(&self, words: &[String]) -> Option<usize> {
        words
            .windows(2)
            .position(|pair| pair == ["hook", self.subcommand])
    }
}

impl Format {
    /// Returns the widest choice of which the settings hold a hook.
    pub(super) fn installed(&self, settings: &Document, is_ours: IsOurs) -> Hooks {
        let events = self.events.iter();
        let found = events.filter(|event| !self.find(event, settings, is_ours).is_empty());
        found
            .map(|event| event.wanted_from)
            .max()
            .unwrap_or(Hooks::None)
    }

    pub(super) fn arrange(
        &self,
        settings: &mut Document,
        wanted: Hooks,
        larder: &[String],
        is_ours: IsOurs,
    ) -> Edit {
        let is_flat = self.layout == Layout::Flat;
        if is_flat && wanted != Hooks::None && settings.get(&["version"]).is_null() {
            settings.set(&["version"], 1.into())?;
        }
        for event in self.events {
            let mut ours = self.find(event, settings, is_ours).into_iter();
            if wanted >= event.wanted_from {
                let line = hook_line(larder, event.subcommand, self.client);
                match ours.next() {
                    Some(path) => update(settings, event, &steps(&path), &line)?,
                    None => self.add(settings, event, &line)?,
                }
            }
            for path in ours.rev() {
                let path = steps(&path);
                let is_alone_in_group = !is_flat && settings.get(&path[..4]).get(1).is_none();
                settings.remove(if is_alone_in_group { &path[..3] } else { &path })?;
            }
        }
        // The version goes with the last hook, if we added it.
        let hooks = settings.get(&["hooks"]).as_object();
        if is_flat
            && hooks.is_none_or(|events| events.is_empty())
            && settings.blanks.remove("version").is_some()
        {
            settings.remove(&["version"])?;
        }
        Ok(())
    }

    /// Returns the path of each handler of ours for an event.
    fn find(&self, event: &Event, settings: &Document, is_ours: IsOurs) -> Vec<Vec<String>> {
        let elements = |list: Vec<String>| {
            let length = settings.get(&steps(&list)).as_array().map_or(0, Vec::len);
            (0..length).map(move |index| [&list[..], &[index.to_string()]].concat())
        };
        let listed = elements(vec!["hooks".into(), event.name.into()]);
        let mut handlers: Vec<_> = match self.layout {
            Layout::Flat => listed.collect(),
            Layout::Grouped => listed
                .flat_map(|group| elements([group, vec!["hooks".into()]].concat()))
                .collect(),
        };
        handlers.retain(|path| {
            let words = words_of(settings.get(&steps(path)));
            // A wrapper such as `env` or `timeout` may come first.
            event
                .position_in(&words)
                .is_some_and(|at| (0..at).any(|from| is_ours(&words[from..])))
        });
        handlers
    }

    fn add(&self, settings: &mut Document, event: &Event, line: &[String]) -> Edit {
        let handler = (self.handler)(line);
        let mut element = match self.layout {
            Layout::Grouped => json!({"hooks": [handler]}),
            Layout::Flat => handler,
        };
        if let Some(matcher) = event.matcher {
            element["matcher"] = matcher.into();
        }
        settings.push(&["hooks", event.name], element)
    }
}

/// Points a handler at `line`. What the user wrote after our words stays.
fn update(settings: &mut Document, event: &Event, path: &[&str], line: &[String]) -> Edit {
    let handler = settings.get(path).clone();
    let old = words_of(&handler);
    let after_subcommand = event.position_in(&old).map_or(0, |at| at + 2);
    let (start, client) = line.split_at(line.len() - 2);
    let (head, tail) = old.split_at(after_subcommand);
    let names_client = tail.iter().any(|word| word.starts_with("--client"));
    let added = if names_client { &[] } else { client };
    let is_current = head.ends_with(start);
    if is_current && names_client {
        return Ok(());
    }
    let key = |key| [path, &[key]].concat();
    if handler["args"].is_array() {
        let words = [if is_current { head } else { start }, added, tail].concat();
        settings.set(&key("command"), json!(words[0]))?;
        return settings.set(&key("args"), json!(words[1..]));
    }
    let subcommand = format!(" hook {}", event.subcommand);
    let command = handler["command"].as_str().unwrap_or_default();
    let (old_start, tail) = command.split_once(&subcommand).unwrap_or((command, ""));
    let start = if is_current {
        format!("{old_start}{subcommand}")
    } else {
        shell::native(start)
    };
    let added: String = added.iter().map(|word| format!(" {word}")).collect();
    settings.set(&key("command"), format!("{start}{added}{tail}").into())
}

fn words_of(handler: &Value) -> Vec<String> {
    match handler["command"].as_str() {
        Some(command) if !handler["args"].is_array() => shlex::split(command).unwrap_or_default(),
        _ => command_line(handler),
    }
}

fn steps(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}
