//! How a client starts Larder: the command line and the variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::machine::{Machine, is_in_cache, under};
use crate::config::Flags;
use crate::error::{Error, Result};
use crate::model::digest;
use crate::scalar;

pub const BEAR_TOKENS: [&str; 2] = ["LARDER_BEAR_API_TOKEN", "MNEMEX_BEAR_API_TOKEN"];

/// The starts of the variables that hold for every project, and so belong in an entry.
const CARRIED: [&str; 13] = [
    "LARDER_BEAR_",
    "MNEMEX_BEAR_",
    "LARDER_HEPTABASE_",
    "HEPTABASE_BACKUP_PATH",
    "LARDER_OBSIDIAN_",
    "LTM_VAULT_PATH",
    "LARDER_MODEL",
    "LARDER_GLOBAL_DB",
    "LARDER_TOOLS",
    "LARDER_HALF_LIFE_DAYS",
    "LARDER_SOURCES",
    "LARDER_NOTE_FOLDERS",
    "LARDER_AUTO_SYNC",
];

/// The carried variables that mean the same on a teammate's computer.
const PORTABLE: [&str; 3] = ["LARDER_TOOLS", "LARDER_HALF_LIFE_DAYS", "LARDER_AUTO_SYNC"];

const PATH_FLAGS: [&str; 3] = ["--db", "--project", "--settings"];

#[derive(Debug, Clone)]
pub enum Mode {
    Binary,
    Docker { image: String },
}

#[derive(Clone)]
pub struct Launch {
    program: String,
    container: Option<Container>,
    flags: Vec<(&'static str, Option<String>)>,
    pub variables: BTreeMap<String, String>,
    /// What could not be passed on, and why.
    pub notes: Vec<String>,
}

#[derive(Clone)]
struct Container {
    image: String,
    volume: String,
    /// An option, its value, and the part of the value that marks an older one as the same.
    options: Vec<(&'static str, String, String)>,
}

impl Launch {
    /// `project` is the one whose own config is being written.
    pub fn new(
        mode: &Mode,
        flags: &Flags,
        machine: &Machine,
        project: Option<&Path>,
    ) -> Result<Self> {
        let mut launch = Self {
            program: "docker".into(),
            container: None,
            flags: server_flags(flags, machine)?,
            variables: carried_variables(machine)?,
            notes: Vec::new(),
        };
        if project.is_some() {
            launch.withhold_token("a project's file may be committed");
        }
        match mode {
            Mode::Binary if project.is_some() && machine.on_path("larder").is_some() => {
                launch.make_portable()
            }
            Mode::Binary => launch.name_program(machine.larder()?)?,
            Mode::Docker { image } => launch.move_into_container(image, project)?,
        }
        Ok(launch)
    }

    pub fn is_in_container(&self) -> bool {
        self.container.is_some()
    }

    pub fn withhold_token(&mut self, reason: &str) {
        for name in BEAR_TOKENS {
            if self.variables.remove(name).is_some() {
                self.notes.push(format!(
                    "{name} is left out, since {reason}. Set bear_api_token in Larder's config.toml"
                ));
            }
        }
    }

    /// The program and its arguments, with whatever the user has added to an older line.
    pub fn command_line(&self, old: &[String]) -> Vec<String> {
        let (old_options, old_flags) = dissect(old);
        let mut line = vec![self.program.clone()];
        if let Some(container) = &self.container {
            line.push("run".into());
            line.extend(container.options_over(old_options));
            line.push(container.image.clone());
        }
        let mut flags = old_flags.to_vec();
        for (flag, value) in &self.flags {
            let words = [flag.to_string()].into_iter().chain(value.clone());
            let place = find_flag(&flags, flag, value.is_some());
            let is_same = |old: &[String]| old.join("=") == Vec::from_iter(words.clone()).join("=");
            let place = place.unwrap_or(flags.len()..flags.len());
            if !is_same(&flags[place.clone()]) {
                flags.splice(place, words);
            }
        }
        [line, flags].concat()
    }

    /// Whether a command line is Larder's, from this copy of it or another.
    pub fn is_like(&self, line: &[String]) -> bool {
        let image = self.container.as_ref().map(|container| &container.image);
        runs_larder(line) || line.contains(image.unwrap_or(&self.program))
    }

    fn name_program(&mut self, program: PathBuf) -> Result<()> {
        if is_in_cache(&program) {
            let note = "this larder lies in a cache, and clients lose it when that is cleared. \
                        Install its wheel with `uv tool install` or `pipx install`, and run \
                        `larder install` again";
            self.notes.push(note.into());
        }
        self.program = text_of(program)?;
        Ok(())
    }

    /// Leaves out what is particular to this computer, since a project's files may be committed.
    fn make_portable(&mut self) {
        self.program = "larder".into();
        self.flags.retain(|(flag, _)| *flag != "--project");
        let own = self
            .variables
            .extract_if(.., |name, _| !PORTABLE.contains(&name.as_str()));
        let own = Vec::from_iter(own.map(|(name, _)| name)).join(", ");
        if !own.is_empty() {
            self.notes.push(format!(
                "the project's files leave out what is set on this computer alone: {own}. \
                 Larder's config.toml can hold your own settings"
            ));
        }
        for (flag, _) in self
            .flags
            .iter()
            .filter(|(flag, _)| PATH_FLAGS.contains(flag))
        {
            self.notes
                .push(format!("{flag} names a path that teammates may not have"));
        }
    }

    fn move_into_container(&mut self, image: &str, project: Option<&Path>) -> Result<()> {
        self.flags
            .retain(|(flag, _)| *flag != "--project" || project.is_none());
        let names_path = |flag: &&str| PATH_FLAGS.contains(flag);
        if let Some(flag) = self.flags.iter().map(|(flag, _)| *flag).find(names_path) {
            return Err(Error::Usage(format!(
                "{flag} names a path that a container cannot see. Leave it out, or use --mode binary"
            )));
        }
        let mut options = Vec::new();
        for (name, mut value) in std::mem::take(&mut self.variables) {
            let mount = match name.as_str() {
                "LARDER_HEPTABASE_PATH" | "HEPTABASE_BACKUP_PATH" => Some(("heptabase", ":ro")),
                "LARDER_OBSIDIAN_VAULT" | "LTM_VAULT_PATH" => Some(("obsidian", "")),
                _ => None,
            };
            if let Some((source, access)) = mount {
                let file = Path::new(&value)
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy();
                let (folder, outside) = (format!("/mnt/{source}/"), value.clone());
                value = format!("{folder}{file}");
                options.push((
                    "-v",
                    format!("{outside}:{value}{access}"),
                    format!(":{folder}"),
                ));
            } else if name.contains("_BEAR_") || holds_path(&name) {
                if !name.starts_with("XDG_") {
                    self.notes
                        .push(format!("{name} is left out: it needs --mode binary"));
                }
                continue;
            }
            options.push(("-e", format!("{name}={value}"), format!("{name}=")));
        }
        let volume = match project {
            Some(root) => format!(
                "larder-{}",
                &digest(root.as_os_str().as_encoded_bytes())[..12]
            ),
            None => {
                let note =
                    "every project shares the volume `larder`. With --local, one gets its own";
                self.notes.push(note.into());
                "larder".into()
            }
        };
        self.container = Some(Container {
            image: image.into(),
            volume,
            options,
        });
        Ok(())
    }
}

impl Container {
    fn options_over(&self, old: Option<&[String]>) -> Vec<String> {
        let usual = ["-i", "--rm", "-v", &format!("{}:/data", self.volume)].map(String::from);
        let mut words = old.unwrap_or(&usual).to_vec();
        for (option, value, mark) in &self.options {
            match words
                .iter()
                .position(|word| word.contains(mark) && !word.starts_with('-'))
            {
                Some(at) => words[at] = value.clone(),
                None => words.extend([option.to_string(), value.clone()]),
            }
        }
        words
    }
}

pub fn runs_larder(line: &[String]) -> bool {
    let is_larder = |word: &String| {
        let name = word.rsplit(['/', '\\']).next().unwrap_or_default();
        name.to_lowercase().starts_with("larder")
    };
    let is_our_volume = |word: &str| word.starts_with("larder") && word.ends_with(":/data");
    match dissect(line) {
        (Some(_), _) => line
            .iter()
            .any(|word| is_larder(word) || is_our_volume(word)),
        (None, _) => line.first().is_some_and(is_larder),
    }
}

/// Returns an entry's line as a hook needs it, so that both see the same stores. A desktop client
/// passes no variable to a hook, and shells differ in how one is set, so each becomes a flag.
pub fn for_hooks(line: &[String], variables: &BTreeMap<String, String>) -> Vec<String> {
    const OURS: [&str; 3] = ["LARDER_", "ENOS_", "XDG_"];
    const UNUSED: [&str; 6] = [
        "_BEAR_",
        "_HEPTABASE_",
        "_OBSIDIAN_",
        "_MODEL",
        "_TOOLS",
        "TOKEN",
    ];
    let (container, flags) = dissect(line);
    let mut words = line[..line.len() - flags.len()].to_vec();
    for (flag, takes_value) in [
        ("--db", true),
        ("--project", true),
        ("--global", false),
        ("--read-only", false),
    ] {
        words.extend_from_slice(&flags[find_flag(flags, flag, takes_value).unwrap_or_default()]);
    }
    for (name, value) in variables.iter().filter(|_| container.is_none()) {
        let is_used = OURS.iter().any(|start| name.starts_with(start))
            && !UNUSED.iter().any(|part| name.contains(part));
        // A client fills in `${…}` in an entry, but not in a hook.
        if is_used && !value.contains("${") {
            words.extend(["--env".into(), format!("{name}={value}")]);
        }
    }
    words
}

/// The options of `docker run` where it is that, and the arguments that reach Larder.
fn dissect(line: &[String]) -> (Option<&[String]>, &[String]) {
    const SWITCHES: [&str; 10] = [
        "-i",
        "-t",
        "-it",
        "-q",
        "--rm",
        "--init",
        "--interactive",
        "--quiet",
        "--read-only",
        "--privileged",
    ];
    let is_engine = |program: &str| {
        let name = Path::new(program).file_stem().unwrap_or_default();
        name == "docker" || name == "podman"
    };
    match line {
        [program, run, rest @ ..] if is_engine(program) && run == "run" => {
            let mut image = 0;
            while let Some(option) = rest.get(image).filter(|word| word.starts_with('-')) {
                let stands_alone = option.contains('=') || SWITCHES.contains(&option.as_str());
                image += if stands_alone { 1 } else { 2 };
            }
            (rest.get(..image), rest.get(image + 1..).unwrap_or_default())
        }
        [_, flags @ ..]
            if flags
                .first()
                .is_some_and(|first| first.starts_with("--") || first == "serve") =>
        {
            (None, flags)
        }
        // Another program's arguments, such as those of `npx`, would stop ours from starting.
        _ => (None, &[]),
    }
}

fn find_flag(words: &[String], flag: &str, takes_value: bool) -> Option<std::ops::Range<usize>> {
    let at = words
        .iter()
        .position(|word| word.split('=').next() == Some(flag))?;
    let length = if takes_value && words[at] == flag {
        2
    } else {
        1
    };
    Some(at..words.len().min(at + length))
}

fn server_flags(flags: &Flags, machine: &Machine) -> Result<Vec<(&'static str, Option<String>)>> {
    let path = |path: &Option<PathBuf>| {
        path.as_ref()
            .map(|path| text_of(machine.absolute(path)))
            .transpose()
    };
    let valued = [
        ("--db", path(&flags.db)?),
        ("--project", path(&flags.project)?),
        ("--settings", path(&flags.settings)?),
        ("--scope", flags.scope.clone()),
        ("--tools", flags.tools.clone()),
    ];
    let switches = [("--global", flags.global), ("--read-only", flags.read_only)];
    let switches = switches
        .into_iter()
        .filter_map(|(flag, on)| on.then_some((flag, None)));
    Ok(valued
        .into_iter()
        .filter(|(_, value)| value.is_some())
        .chain(switches)
        .collect())
}

/// Desktop clients and Codex pass on none of the shell's variables.
fn carried_variables(machine: &Machine) -> Result<BTreeMap<String, String>> {
    let is_moved = |name: &str, usual| machine.named_or(name, usual) != under(&machine.home, usual);
    let is_carried = |name: &str| match name {
        "XDG_CONFIG_HOME" => is_moved(name, ".config"),
        "XDG_DATA_HOME" => is_moved(name, ".local/share"),
        _ => CARRIED.iter().any(|start| name.starts_with(start)),
    };
    let carry = |(name, value): (&String, &String)| {
        let is_switch = scalar::switch(value).is_some();
        let value = if holds_path(name) && !is_switch {
            text_of(machine.absolute(Path::new(value)))?
        } else {
            value.clone()
        };
        Ok((name.clone(), value))
    };
    machine
        .variables
        .iter()
        .filter(|(name, _)| is_carried(name))
        .map(carry)
        .collect()
}

fn holds_path(variable: &str) -> bool {
    ["_PATH", "_VAULT", "_MODEL", "_DB", "_HOME"]
        .iter()
        .any(|end| variable.ends_with(end))
}

fn text_of(path: PathBuf) -> Result<String> {
    path.into_os_string().into_string().map_err(|path| {
        Error::Usage(format!(
            "{} is not valid Unicode, so no config file can name it. Move or rename it",
            path.display()
        ))
    })
}
