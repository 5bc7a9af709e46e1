//! Installing and uninstalling, one client at a time. One client's failure stops no other.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::clients::{Client, Places};
use super::document::{Document, Syntax};
use super::entry::{Entry, larder_entries};
use super::hooks::{self, Hooks};
use super::launch::{self, Launch, Mode};
use super::machine::{Machine, under};
use super::receipt::Receipt;
use super::report::{Listing, Outcome, Printout, Report, Sample, Status};
use super::skills::SKILLS;
use super::targets::{self, Target};
use super::writer::{Action, Writer, read_config};
use crate::config::{Flags, Settings, Toolset};
use crate::error::{Error, Result};

pub struct Request {
    pub targets: Vec<Target>,
    pub server_name: String,
    pub local: bool,
    pub dry_run: bool,
    pub mode: Mode,
}

impl Request {
    fn entry(&self, client: Client) -> Entry<'_> {
        Entry {
            client,
            name: &self.server_name,
            in_project: self.local,
        }
    }
}

pub struct Installer {
    request: Request,
    machine: Machine,
    /// The project whose own configs are meant, in place of the user's.
    project: Option<PathBuf>,
    launch: Launch,
    has_memory_tools: bool,
    receipt_file: PathBuf,
    writer: Writer,
    notes: Vec<String>,
}

impl Installer {
    pub fn new(request: Request, settings: &Settings, flags: &Flags) -> Result<Self> {
        let machine = Machine::current(settings)?;
        let project = settings
            .project
            .as_ref()
            .map(|project| project.root.clone());
        if request.local && project.is_none() {
            return Err(Error::Usage(
                "--local needs a project, and this folder is in none. \
                 Run it in the project, or name one with --project"
                    .into(),
            ));
        }
        let project = project.filter(|_| request.local);
        let receipt_file = settings.data_dir.join("installed.json");
        Ok(Self {
            launch: Launch::new(&request.mode, flags, &machine, project.as_deref())?,
            has_memory_tools: settings.toolsets().contains(&Toolset::Memory),
            writer: Writer {
                receipt: Receipt::load(&receipt_file),
                dry_run: request.dry_run,
                changes: Vec::new(),
            },
            notes: Vec::new(),
            request,
            machine,
            project,
            receipt_file,
        })
    }

    pub fn list(&self) -> Vec<Listing> {
        let clients = match self.request.targets[..] {
            [Target::Auto] => Client::ALL.into(),
            _ => self.clients(),
        };
        let listing = |client: Client| Listing {
            target: client,
            present: client.is_present(&self.machine),
            wired: !self.wired_names(client).is_empty(),
            paths: self.places(client).configs,
        };
        clients.into_iter().map(listing).collect()
    }

    pub fn print(mut self) -> Result<Printout> {
        self.launch.withhold_token("it would be shown");
        let mut clients = self.clients();
        if clients.is_empty() {
            // Its entry has the plain form that most clients read.
            clients.insert(Client::ClaudeDesktop);
        }
        let print = |client: Client| {
            let mut document = Document::parse(client.syntax(), None)?;
            self.request
                .entry(client)
                .write(&mut document, &self.launch)?;
            Ok(Sample {
                target: client,
                text: document.contents().unwrap_or_default(),
            })
        };
        let files: Result<_, String> = clients.into_iter().map(print).collect();
        Ok(Printout {
            entries: files.map_err(Error::Failed)?,
            notes: self.launch.notes,
        })
    }

    pub fn install(mut self, hooks: Hooks) -> Report {
        self.notes = self.launch.notes.clone();
        self.for_each_client(|installer, client| installer.wire(client, hooks))
    }

    pub fn uninstall(self) -> Report {
        self.for_each_client(Self::unwire)
    }

    fn for_each_client(mut self, work: impl Fn(&mut Self, Client) -> Result<()>) -> Report {
        let mut results = Vec::new();
        for target in self.clients() {
            let has_config = !self.places(target).configs.is_empty();
            let error = if has_config {
                work(&mut self, target).err().map(|error| error.to_string())
            } else {
                Some("it has no config file for a project. Leave out --local".into())
            };
            let files = std::mem::take(&mut self.writer.changes);
            let status = match error {
                Some(_) if has_config || self.request.targets.contains(&Target::One(target)) => {
                    Status::Failed
                }
                Some(_) => Status::Skipped,
                None if files.iter().all(|file| file.action == Action::Keep) => Status::Unchanged,
                None => Status::Changed,
            };
            results.push(Outcome {
                target,
                status,
                files,
                error,
            });
        }
        if !self.request.dry_run
            && let Err(error) = self.writer.receipt.save(&self.receipt_file)
        {
            self.notes.push(format!(
                "{error}. Uninstalling may leave empty files behind"
            ));
        }
        Report {
            dry_run: self.request.dry_run,
            results,
            notes: self.notes,
        }
    }

    fn wire(&mut self, client: Client, hooks: Hooks) -> Result<()> {
        let places = self.places(client);
        let mut line = Vec::new();
        for path in self.configs_to_write(client, &places) {
            let entry = self.request.entry(client);
            line = self.writer.edit(&path, client.syntax(), |file| {
                entry.write(file, &self.launch)
            })?;
        }
        self.notes.extend(self.advice(client));
        let Some(folder) = places.extras.filter(|_| self.has_memory_tools) else {
            return Ok(());
        };
        for skill in &SKILLS {
            if let Some(namesake) = skill.namesake(client, &folder) {
                self.writer.keep(&namesake);
                continue;
            }
            for (path, text) in skill.files(client, &folder) {
                self.writer.place(&path, &text)?;
            }
        }
        self.arrange_hooks(client, &folder, hooks, &launch::for_hooks(&line))
    }

    fn unwire(&mut self, client: Client) -> Result<()> {
        let places = self.places(client);
        let mut others = self.wired_names(client);
        others.remove(&self.request.server_name);
        for path in places.every_config() {
            let entry = self.request.entry(client);
            self.writer.edit(path, client.syntax(), |file| {
                entry.remove(file, &self.launch)
            })?;
        }
        if let Some(name) = others.first() {
            // The skills and hooks serve that entry too.
            self.notes.push(format!(
                "{client} still starts Larder as {name:?}. To take that out, add --server-name {name}"
            ));
            return Ok(());
        }
        if let Some(folder) = &places.extras {
            for (path, text) in SKILLS.iter().flat_map(|skill| skill.files(client, folder)) {
                self.writer.withdraw(&path, &text)?;
            }
            self.arrange_hooks(client, folder, Hooks::None, &self.launch.command_line(&[]))?;
        }
        places
            .every_config()
            .for_each(|path| self.writer.receipt.forget(path));
        Ok(())
    }

    fn arrange_hooks(
        &mut self,
        client: Client,
        folder: &Path,
        wanted: Hooks,
        larder: &[String],
    ) -> Result<()> {
        if client == Client::OpenCode {
            let (path, text) = (
                under(folder, "plugins/larder.js"),
                hooks::opencode_plugin(larder),
            );
            return match wanted {
                Hooks::None => self.writer.withdraw(&path, &text),
                _ => self.writer.place(&path, &text),
            };
        }
        let path = folder.join("settings.json");
        let arrange =
            |settings: &mut Document| hooks::arrange(settings, wanted, larder, &self.launch);
        self.writer.edit(&path, Syntax::Json, arrange)?;
        if wanted == Hooks::None {
            self.writer.receipt.forget(&path);
        }
        Ok(())
    }

    /// OpenCode merges its files, so an entry in any of them is the one to update.
    fn configs_to_write(&self, client: Client, places: &Places) -> Vec<PathBuf> {
        let holds_entry = |path: &&PathBuf| {
            read_config(path, client.syntax())
                .is_ok_and(|file| self.request.entry(client).exists(&file))
        };
        let mut merged = places.every_config().filter(|_| client == Client::OpenCode);
        merged
            .find(holds_entry)
            .map_or_else(|| places.configs.clone(), |path| vec![path.clone()])
    }

    fn advice(&self, client: Client) -> Option<String> {
        let advice = match client {
            Client::Gemini if self.request.server_name.contains('_') => {
                "misreads a server name with `_` in its tool policies. Prefer `-`"
            }
            Client::ClaudeCode | Client::Cursor | Client::Codex | Client::Gemini
                if self.request.local =>
            {
                "starts a project's servers only after you have approved them or trusted the folder"
            }
            _ => return None,
        };
        Some(format!("{client} {advice}"))
    }

    fn clients(&self) -> BTreeSet<Client> {
        let has_file = |client| self.places(client).every_config().any(|path| path.exists());
        targets::choose(&self.request.targets, &self.machine, has_file)
    }

    fn places(&self, client: Client) -> Places {
        client.places(&self.machine, self.project.as_deref())
    }

    fn wired_names(&self, client: Client) -> BTreeSet<String> {
        let places = self.places(client);
        let files = places
            .every_config()
            .filter_map(|path| read_config(path, client.syntax()).ok());
        files
            .flat_map(|file| larder_entries(client, &file))
            .map(|(name, _)| name)
            .collect()
    }
}
