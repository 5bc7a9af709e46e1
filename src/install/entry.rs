//! Our entry in a client's list of servers.

use serde_json::{Map, Value, json};

use super::DEFAULT_SERVER_NAME;
use super::clients::Client;
use super::document::{Document, Edit};
use super::launch::{BEAR_TOKENS, Launch, runs_larder};

/// Codex starts a server with only the variables that its entry names.
const PASSED_BY_CODEX: [&str; 8] = [
    "LARDER_BEAR_ENABLED",
    "LARDER_BEAR_DB_PATH",
    BEAR_TOKENS[0],
    "LARDER_BEAR_TAG_PREFIX",
    "LARDER_HEPTABASE_PATH",
    "LARDER_OBSIDIAN_VAULT",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];

pub struct Entry<'a> {
    pub client: Client,
    pub name: &'a str,
    pub in_project: bool,
}

impl Entry<'_> {
    /// Adds or updates the entry, and gives its command line.
    pub fn write(&self, document: &mut Document, launch: &Launch) -> Edit<Vec<String>> {
        let path = self.path(document);
        let old = document.get(&path);
        let old_line = command_line(old);
        let line = launch.command_line(&old_line);
        let fresh = self.fresh(&line, launch);
        if !old.is_object() {
            document.set(&path, Value::Object(fresh))?;
            return Ok(line);
        }
        let is_remote = ["url", "httpUrl", "serverUrl"]
            .iter()
            .any(|key| starter(old).get(key).is_some());
        if is_remote || !(self.name == DEFAULT_SERVER_NAME || launch.is_like(&old_line)) {
            return Err(format!(
                "another server has the name {:?}, which --server-name would avoid",
                self.name
            ));
        }
        let path = if old["transport"].is_object() {
            [&path[..], &["transport"]].concat()
        } else {
            path
        };
        for (key, value) in fresh {
            let place = [&path[..], &[&key]].concat();
            let is_unset = document.get(&place).is_null();
            match value {
                Value::Object(variables) if !is_unset => {
                    for (name, value) in variables {
                        document.set(&[&place[..], &[&name]].concat(), value)?;
                    }
                }
                _ if key == "command" || key == "args" || is_unset => {
                    document.set(&place, value)?
                }
                _ => {}
            }
        }
        Ok(line)
    }

    pub fn exists(&self, document: &Document) -> bool {
        !document.get(&self.path(document)).is_null()
    }

    /// Takes the entry out, unless it is another server's.
    pub fn remove(&self, document: &mut Document, launch: &Launch) -> Edit {
        let path = self.path(document);
        let was_added = document.blanks.remove(&path.join("/")).is_some();
        if (was_added && self.name == DEFAULT_SERVER_NAME)
            || launch.is_like(&command_line(document.get(&path)))
        {
            document.remove(&path)
        } else {
            Ok(())
        }
    }

    fn path(&self, document: &Document) -> Vec<&str> {
        let lists = server_lists(self.client, document);
        let paths = lists.iter().map(|list| [*list, &[self.name]].concat());
        let taken = paths.clone().find(|path| !document.get(path).is_null());
        taken.unwrap_or_else(|| [lists[0], &[self.name]].concat())
    }

    fn fresh(&self, line: &[String], launch: &Launch) -> Map<String, Value> {
        let (program, args) = (&line[0], &line[1..]);
        let entry = match self.client {
            // Without `alwaysLoad` and `codemode`, the model must search for the tools first.
            Client::ClaudeCode => {
                json!({"type": "stdio", "command": program, "args": args, "alwaysLoad": true})
            }
            Client::OpenCode => json!({"type": "local", "command": line, "codemode": false}),
            Client::VsCode => json!({"type": "stdio", "command": program, "args": args}),
            Client::Codex if !launch.is_in_container() => {
                json!({"command": program, "args": args, "env_vars": PASSED_BY_CODEX})
            }
            _ => json!({"command": program, "args": args}),
        };
        let mut entry = entry.as_object().cloned().unwrap_or_default();
        let mut variables = launch.variables.clone();
        if self.fills_in_its_folder() && !launch.is_in_container() {
            // Unlike LARDER_PROJECT, this leads from a subfolder to its repository's store.
            variables.insert("CLAUDE_PROJECT_DIR".into(), "${workspaceFolder}".into());
        }
        if !variables.is_empty() {
            let key = if self.client == Client::OpenCode {
                "environment"
            } else {
                "env"
            };
            entry.insert(key.into(), json!(variables));
        }
        entry
    }

    /// In the user's file VS Code may have no value for it, and then starts no server at all.
    /// There, as in the other clients, roots or the working directory name the project.
    fn fills_in_its_folder(&self) -> bool {
        self.client == Client::Cursor || (self.client == Client::VsCode && self.in_project)
    }
}

/// The name and command line of each entry that runs Larder.
pub fn larder_entries(client: Client, document: &Document) -> Vec<(String, Vec<String>)> {
    let lists = server_lists(client, document);
    let entries = lists
        .iter()
        .filter_map(|list| document.get(list).as_object())
        .flatten();
    entries
        .map(|(name, entry)| (name.clone(), command_line(entry)))
        .filter(|(name, line)| {
            runs_larder(line) || (name == DEFAULT_SERVER_NAME && !line.is_empty())
        })
        .collect()
}

/// `command` as a word or a list, then `args`.
pub fn command_line(entry: &Value) -> Vec<String> {
    let words = |key| match &starter(entry)[key] {
        Value::Array(words) => words.as_slice(),
        word => std::slice::from_ref(word),
    };
    let words = words("command").iter().chain(words("args"));
    words.filter_map(Value::as_str).map(str::to_owned).collect()
}

/// Cline may nest how a server starts.
fn starter(entry: &Value) -> &Value {
    entry
        .get("transport")
        .filter(|inner| inner.is_object())
        .unwrap_or(entry)
}

/// Where a file lists servers. A new one goes into the first.
fn server_lists(client: Client, document: &Document) -> &'static [&'static [&'static str]] {
    match client {
        Client::VsCode => &[&["servers"]],
        Client::Codex => &[&["mcp_servers"]],
        Client::OpenCode => match document.get(&["mcp", "servers"]) {
            Value::Object(list) if !list.contains_key("type") => &[&["mcp", "servers"], &["mcp"]],
            _ => &[&["mcp"]],
        },
        _ => &[&["mcpServers"]],
    }
}
