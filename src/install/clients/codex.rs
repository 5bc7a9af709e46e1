//! Codex.

use serde_json::{Value, json};

use super::{Client, DEFAULTS};
use crate::install::document::Syntax;
use crate::install::launch::{BEAR_TOKENS, Launch};
use crate::install::machine::under;
use crate::install::places::Places;

/// Codex starts a server with only the variables that its entry names.
const PASSED_VARIABLES: [&str; 8] = [
    "LARDER_BEAR_ENABLED",
    "LARDER_BEAR_DB_PATH",
    BEAR_TOKENS[0],
    "LARDER_BEAR_TAG_PREFIX",
    "LARDER_HEPTABASE_PATH",
    "LARDER_OBSIDIAN_VAULT",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];

pub const CLIENT: Client = Client {
    name: "codex",
    program: Some("codex"),
    user_places: |machine| {
        Places::only(machine.named_or("CODEX_HOME", ".codex").join("config.toml"))
    },
    project_places: |root| Places::only(under(root, ".codex/config.toml")),
    syntax: Syntax::Toml,
    server_lists: |_| &[&["mcp_servers"]],
    entry,
    asks_for_trust: true,
    ..DEFAULTS
};

fn entry(line: &[String], launch: &Launch) -> Value {
    let mut entry = (DEFAULTS.entry)(line, launch);
    if !launch.is_in_container() {
        entry["env_vars"] = json!(PASSED_VARIABLES);
    }
    entry
}
