//! The skills. Claude Code's command files are the source, and every other form is made from them.

use std::path::{Path, PathBuf};

use super::clients::Client;
use super::machine::under;

const ARGUMENTS: &str = "$ARGUMENTS";

pub struct Skill {
    pub name: &'static str,
    /// What the words after the command are.
    pub argument: &'static str,
    source: &'static str,
}

pub const SKILLS: [Skill; 2] = [
    Skill {
        name: "kb-use",
        argument: "topic",
        source: include_str!("../../skills/claude/commands/kb-use.md"),
    },
    Skill {
        name: "kb-update",
        argument: "focus",
        source: include_str!("../../skills/claude/commands/kb-update.md"),
    },
];

impl Skill {
    pub fn description(&self) -> &'static str {
        let mut lines = self.source.lines();
        lines
            .find_map(|line| line.strip_prefix("description: "))
            .unwrap_or_default()
    }

    /// The instructions, for a client that fills in no arguments.
    pub fn instructions(&self, argument: Option<&str>) -> String {
        let body = self.source.splitn(3, "---").last().unwrap_or_default();
        let argument = argument.unwrap_or("whatever the user named, if anything.");
        body.trim().replace(ARGUMENTS, argument)
    }

    /// Its files in a client's folder. OpenCode's menu shows commands, and its model picks skills.
    pub(super) fn files(&self, client: Client, folder: &Path) -> Vec<(PathBuf, String)> {
        let name = self.name;
        let mut files = vec![(
            under(folder, &format!("commands/{name}.md")),
            self.source.into(),
        )];
        if client == Client::OpenCode {
            let (description, body) = (self.description(), self.instructions(None));
            let skill = format!("---\nname: {name}\ndescription: {description}\n---\n\n{body}\n");
            files.push((under(folder, &format!("skills/{name}/SKILL.md")), skill));
        }
        files
    }

    /// A file of the same name in another place that the client reads, which ours would clash with.
    pub(super) fn namesake(&self, client: Client, folder: &Path) -> Option<PathBuf> {
        let places: &[&str] = match client {
            Client::OpenCode => &["command/*.md", "skill/*/SKILL.md"],
            _ => &["skills/*/SKILL.md"],
        };
        let path = |place: &&str| under(folder, &place.replace('*', self.name));
        places.iter().map(path).find(|path| path.exists())
    }
}
