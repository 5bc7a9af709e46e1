//! `larder hook`: a block of memory for a client's hook. It never fails or holds up a prompt.

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::{Invocation, output};
use crate::app::context::ContextBlock;
use crate::config::{Flags, Settings};
use crate::error::{Error, Result};
use crate::features;
use crate::hooks::HookEvent;

const TIMEOUT: Duration = Duration::from_secs(3);
/// The opening block needs no input, and a caller may leave stdin open and silent.
const OPTIONAL_INPUT_TIMEOUT: Duration = Duration::from_millis(500);
const MAX_INPUT_BYTES: u64 = 16 << 20;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// When the client calls. It sends its JSON on stdin
    #[arg(value_enum)]
    event: Event,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Event {
    /// Print the most important memories
    SessionStart,
    /// Print the few that bear on the prompt and have not been shown yet
    Prompt,
}

/// Prints the block for an event. The exit code is 0 whatever happens.
pub fn run(args: Args, invocation: &Invocation) -> Result<ExitCode> {
    let flags = invocation.flags.clone();
    let late = || Error::Failed("the input or the store was not ready in time".into());
    let block =
        with_timeout(TIMEOUT, move || recall(args.event, &flags)).unwrap_or_else(|| Err(late()));
    let block = block.inspect(|block| output::warnings(&block.warnings));
    let printed = block.and_then(|block| match (invocation.json, block.context.trim_end()) {
        (true, _) => output::json(&block),
        (false, "") => Ok(()),
        (false, text) => output::raw(&format!("{text}\n")),
    });
    if let Err(error) = printed {
        output::remark(&format!("Larder recalled nothing: {error}"));
    }
    Ok(ExitCode::SUCCESS)
}

fn recall(event: Event, flags: &Flags) -> Result<ContextBlock> {
    let wait = match event {
        Event::SessionStart => OPTIONAL_INPUT_TIMEOUT,
        Event::Prompt => TIMEOUT,
    };
    let input = with_timeout(wait, read_input).flatten().unwrap_or_default();
    let event = match event {
        Event::SessionStart => HookEvent::Start {
            is_resumed: input["source"] == "resume",
        },
        Event::Prompt => HookEvent::Prompt(input["prompt"].as_str().unwrap_or_default()),
    };
    let folder = input["cwd"].as_str().map(PathBuf::from);
    let larder = features::open(Settings::resolve(flags, folder.as_deref())?)?;
    larder.hook(event, input["session_id"].as_str())
}

fn read_input() -> Option<Value> {
    let mut stdin = io::stdin().lock();
    if stdin.is_terminal() {
        return None;
    }
    let (mut bytes, mut limited) = (Vec::new(), stdin.by_ref().take(MAX_INPUT_BYTES));
    // A client ends its JSON with a line end or by closing the pipe, and need not do both.
    while limited.read_until(b'\n', &mut bytes).ok()? > 0 {
        if bytes.trim_ascii_end().ends_with(b"}")
            && let Some(input) = parse(&bytes)
        {
            return Some(input);
        }
    }
    // Taking the rest spares the client a broken pipe.
    io::copy(&mut stdin, &mut io::sink()).ok()?;
    None
}

fn parse(bytes: &[u8]) -> Option<Value> {
    let text = String::from_utf8_lossy(bytes);
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}

/// Runs `work` on a thread that ends with the process. Returns `None` when it is late or panics.
fn with_timeout<T: Send + 'static>(
    time: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || sender.send(work()).is_ok())
        .ok()?;
    receiver.recv_timeout(time).ok()
}
