//! A scratch home and project, the binary run inside them, and a small MCP client.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_larder");

/// A file under `../shared/data`, for tests marked `#[ignore = "needs ../shared"]`.
pub fn shared_data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared/data")
        .join(path)
}

pub struct Sandbox {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    /// The working directory of every command, and so the project.
    pub project: PathBuf,
    variables: BTreeMap<String, OsString>,
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        let (home, project) = (root.join("home"), root.join("project"));
        std::fs::create_dir_all(&home).unwrap();
        std::fs::create_dir_all(project.join(".git")).unwrap();
        Self {
            _folder: folder,
            root,
            home,
            project,
            variables: BTreeMap::new(),
        }
    }

    pub fn set(&mut self, variable: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables
            .insert(variable.to_owned(), value.as_ref().to_owned());
        self
    }

    pub fn store(&self) -> PathBuf {
        self.project.join(".larder/memory.db")
    }

    /// Writes a file, and its folders, under the sandbox's root.
    pub fn file(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args).current_dir(&self.project).env_clear();
        for name in ["PATH", "SYSTEMROOT"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home)
            .envs(&self.variables);
        command
    }

    pub fn run(&self, args: &[&str]) -> Finished {
        finish(self.command(args), b"")
    }

    pub fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Finished {
        finish(self.command(args), input.as_ref())
    }

    /// Runs a command that must succeed, with `--json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let finished = self.run(&[&["--json"], args].concat());
        assert_eq!(finished.code, 0, "{args:?}: {finished:?}");
        serde_json::from_str(&finished.stdout).unwrap()
    }

    /// Starts a server and shakes hands with it.
    pub fn serve(&self, args: &[&str]) -> Client {
        let mut client = Client::start(self.command(args));
        client.initialize();
        client
    }
}

pub fn finish(mut command: Command, input: &[u8]) -> Finished {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    Finished {
        code: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

pub struct Client {
    pub child: Child,
    pub stdin: Option<ChildStdin>,
    stdout: BufReader<ChildStdout>,
    last_id: u64,
}

impl Client {
    pub fn start(mut command: Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (stdin, stdout) = (
            child.stdin.take(),
            BufReader::new(child.stdout.take().unwrap()),
        );
        Self {
            child,
            stdin,
            stdout,
            last_id: 0,
        }
    }

    pub fn initialize(&mut self) -> Value {
        let client = json!({"name": "suite", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let reply = self.request("initialize", params);
        self.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        reply["result"].clone()
    }

    pub fn send(&mut self, message: &Value) {
        self.stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{message}\n").as_bytes())
            .unwrap();
    }

    /// The next message, or `None` once the server has closed its output.
    pub fn receive(&mut self) -> Option<Value> {
        let mut line = String::new();
        self.stdout.read_line(&mut line).ok()?;
        line.ends_with('\n')
            .then(|| serde_json::from_str(&line).unwrap())
    }

    /// Sends a request without waiting, and returns its id.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    /// The whole reply, with its `result` or `error`.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        loop {
            let message = self.receive().expect("the server went away");
            if message["id"] == id && message.get("method").is_none() {
                return message;
            }
        }
    }

    /// The tool's whole result, with `content`, `structuredContent` and `isError`.
    pub fn call_raw(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        reply
            .get("result")
            .unwrap_or_else(|| panic!("{tool}: {reply}"))
            .clone()
    }

    /// The structured result of a call that must succeed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.call_raw(tool, arguments);
        assert_ne!(result["isError"], true, "{tool}: {result}");
        result["structuredContent"].clone()
    }

    /// The text of a call that must fail.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call_raw(tool, arguments);
        assert_eq!(result["isError"], true, "{tool}: {result}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
