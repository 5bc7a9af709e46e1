//! Everything that the command line prints goes through here.

use std::io::{self, ErrorKind, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::text::{escape_controls, escape_json_controls};

/// Prints a line for a person, with control characters spelt out.
pub fn line(text: &str) -> Result<()> {
    exact(&format!(
        "{}\n",
        escape_controls(text.trim_end_matches('\n'))
    ))
}

/// Prints text for a program, byte for byte, unless a terminal is reading.
pub fn raw(text: &str) -> Result<()> {
    if io::stdout().is_terminal() {
        exact(&escape_controls(text))
    } else {
        exact(text)
    }
}

pub fn json(value: &impl Serialize) -> Result<()> {
    let text = serde_json::to_string(value)
        .map_err(|error| Error::Failed(format!("cannot encode the result: {error}")))?;
    exact(&(escape_json_controls(text) + "\n"))
}

/// Prints a line on stderr.
pub fn remark(text: &str) {
    let _ = writeln!(io::stderr(), "{}", escape_controls(text));
}

pub fn warnings(warnings: &[String]) {
    const MAX_SHOWN: usize = 20;
    for warning in warnings.iter().take(MAX_SHOWN) {
        remark(&format!("Warning: {warning}"));
    }
    if warnings.len() > MAX_SHOWN {
        remark(&format!(
            "Warning: and {} more, which --json lists",
            warnings.len() - MAX_SHOWN
        ));
    }
}

fn exact(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(|source| Error::Io {
            action: "print".into(),
            source,
        }),
    }
}

/// A progress bar on stderr, drawn only in a terminal and cleared when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(doing: &str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len} {eta}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(
            ProgressBar::new(0)
                .with_style(style)
                .with_message(doing.to_owned()),
        )
    }
}

impl Progress for Bar {
    fn report(&self, done: u64, total: Option<u64>) -> Result<()> {
        self.0.set_length(total.unwrap_or(done));
        self.0.set_position(done);
        Ok(())
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
