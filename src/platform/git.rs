//! Runs git to read from a repository, with a time limit.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Instant;

/// These keep a repository's settings from starting other programs or changing the output.
const SETTINGS: [&str; 6] = [
    "core.fsmonitor=false",
    "log.showSignature=false",
    "log.follow=false",
    "log.showRoot=true",
    "color.ui=false",
    "protocol.allow=never",
];

/// Prepares git in `root`, so that it takes no lock, fetches nothing and reads paths literally.
pub fn command(root: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    // Inside a git hook, these would lead to the repository that runs the hook.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    command
        .arg("--literal-pathspecs")
        .args(arguments)
        .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1")])
        .current_dir(root)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    command
}

/// Returns all that git prints, or `None` if it is missing, fails or passes the deadline.
pub fn run(root: &Path, arguments: &[&str], deadline: Instant) -> Option<String> {
    let time_left = deadline.checked_duration_since(Instant::now())?;
    let mut child = command(root, arguments).spawn().ok()?;
    let (mut stdout, (sender, receiver)) = (child.stdout.take()?, mpsc::channel());
    std::thread::spawn(move || {
        let mut output = Vec::new();
        let _ = sender.send(stdout.read_to_end(&mut output).map(|_| output));
    });
    let output = receiver.recv_timeout(time_left).ok().and_then(Result::ok);
    if output.is_none() {
        let _ = child.kill();
    }
    let succeeded = child.wait().is_ok_and(|status| status.success());
    Some(String::from_utf8_lossy(&output.filter(|_| succeeded)?).into_owned())
}
