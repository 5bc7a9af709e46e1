//! Claude Code.

use std::path::PathBuf;

use serde_json::json;

use super::{Client, DEFAULTS};
use crate::install::hooks::HookFile;
use crate::install::machine::Machine;
use crate::install::places::Places;
use crate::install::skills::SkillFolder;

pub const CLIENT: Client = Client {
    name: "claude-code",
    program: Some("claude"),
    user_places,
    project_places: |root| places(root.join(".mcp.json"), root.join(".claude")),
    // Without `alwaysLoad`, the model must search for the tools first.
    entry: |line, _| json!({"type": "stdio", "command": line[0], "args": line[1..], "alwaysLoad": true}),
    asks_for_trust: true,
    ..DEFAULTS
};

fn user_places(machine: &Machine) -> Places {
    let named = machine.named("CLAUDE_CONFIG_DIR");
    let config = named.as_ref().unwrap_or(&machine.home).join(".claude.json");
    places(
        config,
        named.unwrap_or_else(|| machine.home.join(".claude")),
    )
}

fn places(config: PathBuf, folder: PathBuf) -> Places {
    Places {
        marks: vec![config.clone(), folder.clone()],
        hooks: Some(HookFile::Settings(folder.join("settings.json"))),
        skills: Some(SkillFolder {
            root: folder,
            command: Some("commands/*.md"),
            skill: None,
            namesakes: &["skills/*/SKILL.md"],
        }),
        ..Places::only(config)
    }
}
