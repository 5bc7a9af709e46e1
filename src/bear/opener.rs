//! The program that hands a URL to Bear.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::url::Url;
use crate::error::{Error, Result};
use crate::platform::Platform;

const TOKEN_VARIABLES: [&str; 2] = ["LARDER_BEAR_API_TOKEN", "MNEMEX_BEAR_API_TOKEN"];
/// Launch Services gave up waiting for the app, which may still act on the URL.
const EVENT_TIMED_OUT: &str = "-1712";
const HUNG_AFTER: Duration = Duration::from_secs(120);

pub struct Opener {
    program: String,
    arguments: Vec<String>,
    /// It is the system's `open`, so there is a real Bear to look for.
    pub is_system: bool,
}

/// What became of handing a URL over. The causes never
/// quote the opener, whose messages repeat the URL.
pub(super) enum Handover {
    Done,
    /// The URL may or may not have reached Bear.
    Unknown(String),
    Refused(String),
    NotStarted(String),
}

impl Opener {
    pub fn new(command: Option<&[String]>) -> Self {
        let (program, arguments) = match command.and_then(<[_]>::split_first) {
            Some((program, arguments)) => (program.clone(), arguments.to_vec()),
            None => ("/usr/bin/open".into(), vec!["-g".into()]),
        };
        Self {
            program,
            arguments,
            is_system: command.is_none(),
        }
    }

    /// Checks that URLs can be sent. Outside macOS, `open` is some other program.
    pub fn check(&self) -> Result<()> {
        if self.is_system && Platform::CURRENT != Platform::MacOs {
            return Err(Error::Invalid(
                "Bear can be written to only on macOS. \
                 Elsewhere, set LARDER_BEAR_OPENER to a command that takes a bear:// URL"
                    .into(),
            ));
        }
        Ok(())
    }

    pub fn program(&self) -> &str {
        &self.program
    }

    pub(super) fn hand_over(&self, url: &Url, timeout: Duration) -> Handover {
        if let Err(error) = self.check() {
            return Handover::NotStarted(error.to_string());
        }
        // A file, because a pipe stays open for as long as anything that the opener started.
        let messages = tempfile::tempfile().ok();
        let stderr = messages.as_ref().and_then(|file| file.try_clone().ok());
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(url.as_str());
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(stderr.map_or_else(Stdio::null, Stdio::from));
        for name in TOKEN_VARIABLES {
            command.env_remove(name);
        }
        let name = format!("the opener {}", self.program);
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(error) => {
                let cause = format!("cannot start {name}: {error}. Check LARDER_BEAR_OPENER");
                return Handover::NotStarted(cause);
            }
        };
        let Some(status) = wait(&mut child, timeout) else {
            std::thread::spawn(move || reap(child));
            return Handover::Unknown(format!("{name} has not finished"));
        };
        if status.success() {
            return Handover::Done;
        }
        let number = messages.and_then(error_number);
        let may_have_arrived =
            status.code().is_none() || number.as_deref() == Some(EVENT_TIMED_OUT);
        let number = number.map(|number| format!(", error {number}"));
        let cause = format!("{name} failed ({status}{})", number.unwrap_or_default());
        if may_have_arrived {
            Handover::Unknown(cause)
        } else {
            Handover::Refused(cause)
        }
    }
}

/// Tells whether Bear is running, or returns `None` where that cannot be told.
pub fn is_running() -> Option<bool> {
    let mut pgrep = Command::new("/usr/bin/pgrep");
    let found = pgrep.args(["-x", "Bear"]).output().ok()?;
    match found.status.code()? {
        0 => Some(true),
        1 => Some(false),
        _ => None,
    }
}

fn wait(child: &mut Child, timeout: Duration) -> Option<ExitStatus> {
    let started = Instant::now();
    loop {
        match child.try_wait() {
            Ok(None) if started.elapsed() < timeout => {
                let pause = started.elapsed() / 8;
                std::thread::sleep(pause.max(Duration::from_millis(1)));
            }
            ended => return ended.ok().flatten(),
        }
    }
}

/// A slow opener may yet deliver its URL, so it is given a long while before it is ended.
fn reap(mut child: Child) {
    if wait(&mut child, HUNG_AFTER).is_none() {
        let _ = child.kill();
        let _ = child.wait();
    }
}

/// Returns the negative number that macOS puts in a message such as "failed with error -600".
fn error_number(mut messages: File) -> Option<String> {
    let mut bytes = Vec::new();
    messages.rewind().ok()?;
    messages.take(4096).read_to_end(&mut bytes).ok()?;
    let messages = String::from_utf8_lossy(&bytes);
    let before_url = messages.split("bear://").next()?;
    let mut words = before_url.split(|c: char| c != '-' && !c.is_ascii_alphanumeric());
    let number = words.find(|word| word.parse().is_ok_and(|number: i32| number < 0));
    number.map(str::to_owned)
}
