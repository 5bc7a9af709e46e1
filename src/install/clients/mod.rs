//! The table of clients. Each has a file that says where it keeps things, and in what form.

mod claude_code;
mod claude_desktop;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod roo;
mod vscode;
mod windsurf;

use std::fmt;
use std::path::Path;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::document::{Document, Syntax};
use super::launch::Launch;
use super::machine::Machine;
use super::places::Places;

/// Every client, in the order of reports.
pub const CLIENTS: &[&Client] = &[
    &cline::CLIENT,
    &roo::ROO,
    &roo::ZOO_CODE,
    &claude_code::CLIENT,
    &cursor::CLIENT,
    &claude_desktop::CLIENT,
    &vscode::CLIENT,
    &windsurf::CLIENT,
    &gemini::CLIENT,
    &codex::CLIENT,
    &opencode::CLIENT,
    &copilot::CLIENT,
];

/// The client whose entry has the plain form that most others read too.
pub const PLAINEST: &Client = &claude_desktop::CLIENT;

/// Paths of keys in a config file.
type KeyPaths = &'static [&'static [&'static str]];

/// All that the installer knows of one client.
pub struct Client {
    /// Its name in `--target`.
    pub name: &'static str,
    /// Its command. A command line client makes its folder only when first run.
    program: Option<&'static str>,
    user_places: fn(&Machine) -> Places,
    project_places: fn(&Path) -> Places,
    pub syntax: Syntax,
    /// Gives the places where a file lists servers. A new server goes into the first.
    pub server_lists: fn(&Document) -> KeyPaths,
    /// Makes a server's entry from its command line.
    pub entry: fn(&[String], &Launch) -> Value,
    /// The key of the variables in an entry.
    pub variables_key: &'static str,
    /// Says whether it fills in `${workspaceFolder}`, given whether the file is a project's.
    pub expands_workspace: fn(bool) -> bool,
    /// It merges its config files, so an entry in any of them is the one to update.
    pub merges_configs: bool,
    /// It starts a project's servers only after the user has approved them.
    pub asks_for_trust: bool,
    /// What the user must do before it runs any hook.
    pub hook_advice: Option<&'static str>,
    /// Gives what the user should know about this name for the server.
    pub name_advice: fn(&str) -> Option<&'static str>,
}

/// What holds for a client unless its file says otherwise: no skills, hooks or project file.
const DEFAULTS: Client = Client {
    name: "",
    program: None,
    user_places: |_| Places::default(),
    project_places: |_| Places::default(),
    syntax: Syntax::Json,
    server_lists: |_| &[&["mcpServers"]],
    entry: |line, _| json!({"command": line[0], "args": line[1..]}),
    variables_key: "env",
    expands_workspace: |_| false,
    merges_configs: false,
    asks_for_trust: false,
    hook_advice: None,
    name_advice: |_| None,
};

impl Client {
    /// Returns whether the client is installed on this computer.
    pub fn is_present(&self, machine: &Machine) -> bool {
        let is_on_path = |program| machine.on_path(program).is_some();
        let marks = (self.user_places)(machine).marks;
        marks.iter().any(|mark| mark.exists()) || self.program.is_some_and(is_on_path)
    }

    /// Returns the files that it reads for a project, or with `None` for the user.
    pub fn places(&self, machine: &Machine, project: Option<&Path>) -> Places {
        match project {
            Some(root) => (self.project_places)(root),
            None => (self.user_places)(machine),
        }
    }
}

impl PartialEq for Client {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Display for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name)
    }
}

impl Serialize for Client {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use rstest::rstest;

    use super::*;
    use crate::install::machine::under;
    use crate::platform::Platform::{self, MacOs, Windows};

    fn configs(client: &Client, platform: Platform, home: &Path) -> Vec<PathBuf> {
        let machine = Machine {
            platform,
            home: home.into(),
            variables: Default::default(),
        };
        client.places(&machine, None).configs
    }

    #[rstest]
    #[case(
        &claude_desktop::CLIENT,
        MacOs,
        "Library/Application Support/Claude/claude_desktop_config.json"
    )]
    #[case(
        &claude_desktop::CLIENT,
        Windows,
        "AppData/Roaming/Claude/claude_desktop_config.json"
    )]
    #[case(
        &vscode::CLIENT,
        MacOs,
        "Library/Application Support/Code/User/mcp.json"
    )]
    #[case(&vscode::CLIENT, Windows, "AppData/Roaming/Code/User/mcp.json")]
    #[case(
        &roo::ROO,
        Windows,
        "AppData/Roaming/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"
    )]
    #[case(&opencode::CLIENT, MacOs, ".config/opencode/opencode.json")]
    #[case(&opencode::CLIENT, Windows, ".config/opencode/opencode.json")]
    #[case(&codex::CLIENT, Windows, ".codex/config.toml")]
    fn paths_follow_the_platform(
        #[case] client: &Client,
        #[case] platform: Platform,
        #[case] expected: &str,
    ) {
        let home = tempfile::tempdir().unwrap();
        assert_eq!(
            configs(client, platform, home.path()),
            [under(home.path(), expected)]
        );
    }

    #[test]
    fn the_store_build_of_claude_desktop_reads_inside_its_package() {
        let home = tempfile::tempdir().unwrap();
        let package = under(home.path(), "AppData/Local/Packages/Claude_pzs8sxrjxfjjc");
        std::fs::create_dir_all(&package).unwrap();
        let expected = under(
            &package,
            "LocalCache/Roaming/Claude/claude_desktop_config.json",
        );
        assert_eq!(
            configs(&claude_desktop::CLIENT, Windows, home.path()),
            [expected]
        );
    }
}
