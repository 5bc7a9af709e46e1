//! Our hooks in Claude Code's settings, and the plugin that does the same for OpenCode.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::document::{Document, Edit};
use super::entry::command_line;
use super::launch::{Launch, runs_larder};
use crate::platform::Platform;

const PLUGIN: &str = include_str!("opencode-plugin.js");
const PLUGIN_COMMAND: &str = r#"["larder"]"#;
const TIMEOUT_SECONDS: u32 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Hooks {
    /// No hooks
    None,
    /// The opening block, when a conversation starts
    #[value(alias = "session-start", alias = "default")]
    Start,
    /// The opening block, and a small one for each prompt
    All,
}

/// The file that holds a client's hooks.
pub enum HookFile {
    /// A JSON file that the user and other programs write to as well.
    Settings(PathBuf),
    OpenCodePlugin(PathBuf),
}

struct Hook {
    event: &'static str,
    subcommand: &'static str,
    wanted_from: Hooks,
}

const HOOKS: [Hook; 2] = [
    Hook {
        event: "SessionStart",
        subcommand: "session-start",
        wanted_from: Hooks::Start,
    },
    Hook {
        event: "UserPromptSubmit",
        subcommand: "prompt",
        wanted_from: Hooks::All,
    },
];

/// Leaves exactly the wanted hooks of ours in the settings. `larder` is the line that starts it.
pub fn arrange(settings: &mut Document, wanted: Hooks, larder: &[String], launch: &Launch) -> Edit {
    for hook in &HOOKS {
        let mut ours = hook.find(settings, launch);
        if wanted >= hook.wanted_from {
            if ours.is_empty() {
                hook.add(settings, larder)?
            } else {
                hook.update(settings, &ours.remove(0), larder)?
            }
        }
        for [group, index] in ours.iter().rev() {
            let path = ["hooks", hook.event, group, "hooks", index];
            let is_alone = settings
                .get(&path[..4])
                .as_array()
                .is_some_and(|all| all.len() == 1);
            settings.remove(if is_alone { &path[..3] } else { &path })?;
        }
    }
    Ok(())
}

pub fn opencode_plugin(larder: &[String]) -> String {
    PLUGIN.replacen(PLUGIN_COMMAND, &json!(larder).to_string(), 1)
}

impl Hook {
    /// The indexes of the group and of the handler in it, for each handler of ours.
    fn find(&self, settings: &Document, launch: &Launch) -> Vec<[String; 2]> {
        let numbered = |list: &Value| {
            list.as_array()
                .cloned()
                .unwrap_or_default()
                .into_iter()
                .enumerate()
        };
        let mut ours = Vec::new();
        for (group_index, group) in numbered(settings.get(&["hooks", self.event])) {
            for (index, handler) in numbered(&group["hooks"]) {
                let words = words_of(&handler);
                let starts_larder = |from| runs_larder(&words[from..]) || launch.is_like(&words);
                if self
                    .position_in(&words)
                    .is_some_and(|at| (0..at).any(starts_larder))
                {
                    ours.push([group_index.to_string(), index.to_string()]);
                }
            }
        }
        ours
    }

    fn position_in(&self, words: &[String]) -> Option<usize> {
        words
            .windows(2)
            .position(|pair| pair == ["hook", self.subcommand])
    }

    fn line(&self, larder: &[String]) -> Vec<String> {
        [larder, &["hook".into(), self.subcommand.into()]].concat()
    }

    fn add(&self, settings: &mut Document, larder: &[String]) -> Edit {
        let line = self.line(larder);
        // Windows may run a command in any of several shells, and with `args` it runs in none.
        let mut handler = match Platform::CURRENT {
            Platform::Windows => json!({"type": "command", "command": line[0], "args": line[1..]}),
            _ => json!({"type": "command", "command": quoted(&line)?}),
        };
        handler["timeout"] = TIMEOUT_SECONDS.into();
        settings.push(&["hooks", self.event], json!({"hooks": [handler]}))
    }

    /// What follows the subcommand is the user's, and stays.
    fn update(
        &self,
        settings: &mut Document,
        [group, index]: &[String; 2],
        larder: &[String],
    ) -> Edit {
        let path = |key| ["hooks", self.event, group, "hooks", index, key];
        let handler = settings.get(&path("")[..5]).clone();
        let (old, line) = (words_of(&handler), self.line(larder));
        let (head, tail) = old.split_at(self.position_in(&old).map_or(0, |at| at + 2));
        if head.ends_with(&line) {
            return Ok(());
        }
        if handler["args"].is_array() {
            settings.set(&path("command"), json!(line[0]))?;
            return settings.set(&path("args"), json!([&line[1..], tail].concat()));
        }
        let command = handler["command"].as_str().unwrap_or_default();
        let tail = command.split_once(&format!(" hook {}", self.subcommand));
        let command = quoted(&line)? + tail.map_or("", |(_, tail)| tail);
        settings.set(&path("command"), command.into())
    }
}

fn words_of(handler: &Value) -> Vec<String> {
    match handler["command"].as_str() {
        Some(command) if !handler["args"].is_array() => shlex::split(command).unwrap_or_default(),
        _ => command_line(handler),
    }
}

fn quoted(line: &[String]) -> Edit<String> {
    shlex::try_join(line.iter().map(String::as_str)).map_err(|error| error.to_string())
}
