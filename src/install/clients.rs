//! The table of clients: where each keeps its files, and whether it is here.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::document::Syntax;
use super::machine::{Machine, under};
use crate::files::folder_of;
use crate::platform::Platform;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Client {
    Cline,
    Roo,
    ZooCode,
    ClaudeCode,
    Cursor,
    ClaudeDesktop,
    VsCode,
    Windsurf,
    Gemini,
    Codex,
    OpenCode,
}

/// Where a client reads, for the user or for one project.
#[derive(Default)]
pub struct Places {
    /// The files that list its servers. None, when it has no such file for a project.
    pub configs: Vec<PathBuf>,
    /// Files that it would also read, or once did, and that may hold an entry of ours.
    pub other_configs: Vec<PathBuf>,
    /// The folder of its skills and hooks, where it has them.
    pub extras: Option<PathBuf>,
}

const EDITORS: [&str; 6] = [
    "Code",
    "Code - Insiders",
    "VSCodium",
    "Cursor",
    "Windsurf",
    "Devin",
];

impl Client {
    pub const ALL: [Self; 11] = [
        Self::Cline,
        Self::Roo,
        Self::ZooCode,
        Self::ClaudeCode,
        Self::Cursor,
        Self::ClaudeDesktop,
        Self::VsCode,
        Self::Windsurf,
        Self::Gemini,
        Self::Codex,
        Self::OpenCode,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cline => "cline",
            Self::Roo => "roo",
            Self::ZooCode => "zoocode",
            Self::ClaudeCode => "claude-code",
            Self::Cursor => "cursor",
            Self::ClaudeDesktop => "claude-desktop",
            Self::VsCode => "vscode",
            Self::Windsurf => "windsurf",
            Self::Gemini => "gemini",
            Self::Codex => "codex",
            Self::OpenCode => "opencode",
        }
    }

    pub fn syntax(self) -> Syntax {
        match self {
            Self::Codex => Syntax::Toml,
            _ => Syntax::Json,
        }
    }

    /// A command line client makes its folder only when first run, so its program counts too.
    pub fn is_present(self, machine: &Machine) -> bool {
        let program = match self {
            Self::ClaudeCode => Some("claude"),
            Self::Cline | Self::Gemini | Self::Codex | Self::OpenCode => Some(self.name()),
            _ => None,
        };
        let places = self.user_places(machine);
        let has_marks = |config: &PathBuf| match self {
            Self::ClaudeCode => config.exists(),
            Self::Cline if machine.named_or("CLINE_DIR", ".cline").exists() => true,
            Self::VsCode => folder_of(folder_of(config)).exists(),
            _ => application_folder(config).exists(),
        };
        places.configs.iter().any(has_marks)
            || places.extras.is_some_and(|folder| folder.exists())
            || program.is_some_and(|program| machine.on_path(program).is_some())
    }

    pub fn places(self, machine: &Machine, project: Option<&Path>) -> Places {
        match project {
            Some(root) => self.project_places(root),
            None => self.user_places(machine),
        }
    }

    fn user_places(self, machine: &Machine) -> Places {
        let home = |path| under(&machine.home, path);
        let application = |path: &str| under(&machine.applications(), path);
        match self {
            Self::Cline => cline(machine),
            Self::Roo => in_use(extension(
                machine,
                "rooveterinaryinc.roo-cline",
                "mcp_settings.json",
            )),
            Self::ZooCode => in_use(extension(
                machine,
                "zoocodeorganization.zoo-code",
                "mcp_settings.json",
            )),
            Self::ClaudeCode => {
                let named = machine.named("CLAUDE_CONFIG_DIR");
                let config = named.as_ref().unwrap_or(&machine.home).join(".claude.json");
                only(config).with_extras(named.unwrap_or_else(|| home(".claude")))
            }
            Self::Cursor => only(home(".cursor/mcp.json")),
            Self::ClaudeDesktop => claude_desktop(machine),
            Self::VsCode => {
                let config = |editor: &&str| application(&format!("{editor}/User/mcp.json"));
                in_use(EDITORS[..3].iter().map(config).collect())
            }
            Self::Windsurf => {
                let settings = match machine.platform {
                    Platform::Windows => machine.applications(),
                    _ => machine.dot_config(),
                };
                let devin = under(&settings, "devin/mcp_config.json");
                in_use(vec![home(".codeium/windsurf/mcp_config.json"), devin])
            }
            Self::Gemini => {
                let home = machine
                    .named("GEMINI_CLI_HOME")
                    .unwrap_or(machine.home.clone());
                only(under(&home, ".gemini/settings.json"))
            }
            Self::Codex => only(machine.named_or("CODEX_HOME", ".codex").join("config.toml")),
            Self::OpenCode => {
                let folder = machine.dot_config().join("opencode");
                opencode(&[&folder]).with_extras(folder)
            }
        }
    }

    fn project_places(self, root: &Path) -> Places {
        let file = |path| only(under(root, path));
        match self {
            Self::Cline | Self::ClaudeDesktop | Self::Windsurf => Places::default(),
            Self::Roo | Self::ZooCode => file(".roo/mcp.json"),
            Self::ClaudeCode => file(".mcp.json").with_extras(root.join(".claude")),
            Self::Cursor => file(".cursor/mcp.json"),
            Self::VsCode => file(".vscode/mcp.json"),
            Self::Gemini => file(".gemini/settings.json"),
            Self::Codex => file(".codex/config.toml"),
            Self::OpenCode => {
                let folder = root.join(".opencode");
                opencode(&[root, &folder]).with_extras(folder)
            }
        }
    }
}

impl fmt::Display for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Serialize for Client {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Places {
    pub fn every_config(&self) -> impl Iterator<Item = &PathBuf> {
        self.configs.iter().chain(&self.other_configs)
    }

    fn with_extras(self, folder: PathBuf) -> Self {
        Self {
            extras: Some(folder),
            ..self
        }
    }
}

fn only(config: PathBuf) -> Places {
    Places {
        configs: vec![config],
        ..Places::default()
    }
}

/// Those whose application is here, or else the first.
fn in_use(candidates: Vec<PathBuf>) -> Places {
    let is_here = |config: &PathBuf| application_folder(config).exists();
    if candidates.iter().any(is_here) {
        split(candidates, is_here)
    } else {
        only(candidates[0].clone())
    }
}

fn split(candidates: Vec<PathBuf>, is_chosen: impl Fn(&PathBuf) -> bool) -> Places {
    let (configs, other_configs) = candidates.into_iter().partition(is_chosen);
    Places {
        configs,
        other_configs,
        extras: None,
    }
}

/// An extension makes its `settings` folder only when it first needs it.
fn application_folder(config: &Path) -> &Path {
    match folder_of(config) {
        folder if folder.ends_with("settings") => folder_of(folder),
        folder => folder,
    }
}

/// An extension's file, in each editor that can run it.
fn extension(machine: &Machine, id: &str, file: &str) -> Vec<PathBuf> {
    let editors = EDITORS
        .iter()
        .map(|editor| machine.applications().join(editor));
    editors
        .chain([under(&machine.home, ".vscode-server/data")])
        .map(|editor| under(&editor, &format!("User/globalStorage/{id}/settings/{file}")))
        .collect()
}

/// Older versions read a file in the editor's storage, which newer ones take over.
fn cline(machine: &Machine) -> Places {
    const FILE: &str = "cline_mcp_settings.json";
    let data = machine.named("CLINE_DATA_DIR");
    let data = data.unwrap_or_else(|| machine.named_or("CLINE_DIR", ".cline").join("data"));
    let current = machine.named("CLINE_MCP_SETTINGS_PATH");
    let current = current.unwrap_or_else(|| data.join("settings").join(FILE));
    let is_settled = current.exists() || !current.starts_with(machine.home.join(".cline"));
    let mut candidates = vec![current.clone()];
    candidates.extend(extension(machine, "saoudrizwan.claude-dev", FILE));
    if is_settled {
        split(candidates, |config| *config == current)
    } else {
        in_use(candidates)
    }
}

/// The Microsoft Store build ignores `%APPDATA%`, and reads a copy inside its package.
fn claude_desktop(machine: &Machine) -> Places {
    const FILE: &str = "Claude/claude_desktop_config.json";
    let packages = machine
        .named_or("LOCALAPPDATA", "AppData/Local")
        .join("Packages");
    let packages = packages.read_dir().into_iter().flatten().flatten();
    let packaged: Vec<_> = packages
        .filter(|_| machine.platform == Platform::Windows)
        .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|package| under(&package.path(), &format!("LocalCache/Roaming/{FILE}")))
        .collect();
    let usual = under(&machine.applications(), FILE);
    let is_read = packaged.is_empty() || usual.exists();
    let candidates = packaged.into_iter().chain([usual.clone()]).collect();
    split(candidates, |config| *config != usual || is_read)
}

/// The file that is there already, under either ending.
fn opencode(folders: &[&Path]) -> Places {
    let both = |folder: &&Path| [folder.join("opencode.jsonc"), folder.join("opencode.json")];
    let candidates: Vec<_> = folders.iter().flat_map(both).collect();
    let existing = candidates.iter().find(|config| config.exists());
    let chosen = existing.unwrap_or(&candidates[1]).clone();
    split(candidates, |config| *config == chosen)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use Platform::{MacOs, Windows};

    fn configs(client: Client, platform: Platform, home: &Path) -> Vec<PathBuf> {
        let machine = Machine {
            platform,
            home: home.into(),
            variables: Default::default(),
        };
        client.places(&machine, None).configs
    }

    #[rstest]
    #[case(
        Client::ClaudeDesktop,
        MacOs,
        "Library/Application Support/Claude/claude_desktop_config.json"
    )]
    #[case(
        Client::ClaudeDesktop,
        Windows,
        "AppData/Roaming/Claude/claude_desktop_config.json"
    )]
    #[case(
        Client::VsCode,
        MacOs,
        "Library/Application Support/Code/User/mcp.json"
    )]
    #[case(Client::VsCode, Windows, "AppData/Roaming/Code/User/mcp.json")]
    #[case(
        Client::Roo,
        Windows,
        "AppData/Roaming/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"
    )]
    #[case(Client::OpenCode, MacOs, ".config/opencode/opencode.json")]
    #[case(Client::OpenCode, Windows, ".config/opencode/opencode.json")]
    #[case(Client::Codex, Windows, ".codex/config.toml")]
    fn paths_follow_the_platform(
        #[case] client: Client,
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
            configs(Client::ClaudeDesktop, Windows, home.path()),
            [expected]
        );
    }
}
