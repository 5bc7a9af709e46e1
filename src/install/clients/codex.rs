//! Codex.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Client, DEFAULTS};
use crate::install::document::Syntax;
use crate::install::hooks::{Event, Format, HookFile, Layout, TIMEOUT_SECONDS, shell};
use crate::install::launch::{BEAR_TOKENS, Launch};
use crate::install::places::Places;
use crate::install::skills::SkillFolder;

/// Codex starts a server with only the variables that its entry names.
const PASSED_VARIABLES: [&str; 9] = [
    "LARDER_BEAR_ENABLED",
    "LARDER_BEAR_DB_PATH",
    BEAR_TOKENS[0],
    "LARDER_BEAR_TAG_PREFIX",
    "LARDER_HEPTABASE_PATH",
    "LARDER_OBSIDIAN_VAULT",
    "LARDER_GLOBAL_DB",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];

pub const CLIENT: Client = Client {
    name: "codex",
    program: Some("codex"),
    user_places: |machine| places(machine.named_or("CODEX_HOME", ".codex"), &machine.home),
    project_places: |root| places(root.join(".codex"), root),
    syntax: Syntax::Toml,
    server_lists: |_| &[&["mcp_servers"]],
    entry,
    asks_for_trust: true,
    hook_advice: Some(
        "skips a hook until you trust it: type /hooks there, and again after a change",
    ),
    ..DEFAULTS
};

const HOOKS: Format = Format {
    client: "codex",
    layout: Layout::Grouped,
    events: &[
        Event::start("SessionStart"),
        Event::prompt("UserPromptSubmit"),
        Event::after_tool("PostToolUse", Some("Bash|apply_patch")),
    ],
    handler: |line| json!({"type": "command", "command": shell::native(line), "timeout": TIMEOUT_SECONDS}),
};

fn places(folder: PathBuf, root: &Path) -> Places {
    Places {
        skills: Some(SkillFolder::shared(root)),
        hooks: Some(HookFile::Settings(folder.join("hooks.json"), &HOOKS)),
        ..Places::only(folder.join("config.toml"))
    }
}

fn entry(line: &[String], launch: &Launch) -> Value {
    let mut entry = (DEFAULTS.entry)(line, launch);
    if !launch.is_in_container() {
        entry["env_vars"] = json!(PASSED_VARIABLES);
    }
    entry
}
