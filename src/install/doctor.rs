//! Which clients are wired, and whether the program that they name is still there.

use std::path::Path;

use super::clients::{CLIENTS, Client};
use super::entry::larder_entries;
use super::machine::Machine;
use super::writer::read_config;
use crate::config::Settings;
use crate::model::Check;

/// Returns one finding for each entry of ours, and for each client that is here without one.
pub fn checks(settings: &Settings) -> Vec<Check> {
    let Ok(machine) = Machine::current(settings) else {
        return Vec::new();
    };
    let project = settings
        .project
        .as_ref()
        .map(|project| project.root.as_path());
    let mut checks = Vec::new();
    for client in CLIENTS {
        let mut found = check_files(client, &machine, None);
        if project.is_some() {
            found.extend(check_files(client, &machine, project));
        }
        if found.is_empty() && client.is_present(&machine) {
            let check = Check::warn(title(client), "is here, and not wired");
            found.push(check.with_fix(fix(client, None)));
        }
        checks.extend(found);
    }
    if checks.is_empty() {
        checks.push(Check::ok(
            "clients",
            "none found. `larder install --list` shows where it looks",
        ));
    }
    checks
}

fn check_files(client: &'static Client, machine: &Machine, project: Option<&Path>) -> Vec<Check> {
    let mut checks = Vec::new();
    for path in client.places(machine, project).every_config() {
        let entries = match read_config(path, client.syntax) {
            Ok(document) => larder_entries(client, &document),
            Err(error) => {
                checks.push(Check::warn(title(client), error));
                continue;
            }
        };
        for (name, line) in entries {
            let (program, file) = (&line[0], path.display());
            let is_gone = Path::new(program).is_absolute() && !Path::new(program).is_file();
            checks.push(if !is_gone {
                Check::ok(title(client), format!("wired as {name:?} in {file}"))
            } else {
                Check::warn(
                    title(client),
                    format!("{file} starts {program}, which is gone"),
                )
                .with_fix(format!("{} --server-name {name}", fix(client, project)))
            });
        }
    }
    checks
}

fn title(client: &'static Client) -> String {
    format!("client {client}")
}

fn fix(client: &'static Client, project: Option<&Path>) -> String {
    let local = if project.is_some() { " --local" } else { "" };
    format!("larder install --target {client}{local}")
}
