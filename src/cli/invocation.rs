use std::process::ExitCode;

use serde::Serialize;

use super::output;
use crate::app::Larder;
use crate::config::{Flags, Settings};
use crate::error::Result;
use crate::features;

/// What every subcommand is given.
pub struct Invocation {
    pub flags: Flags,
    pub json: bool,
}

impl Invocation {
    pub fn settings(&self) -> Result<Settings> {
        Settings::resolve(&self.flags, None)
    }

    pub fn larder(&self) -> Result<Larder> {
        features::open(self.settings()?)
    }

    /// Prints the result as JSON under `--json`, and otherwise as `readable` words it.
    pub fn show<T: Serialize>(
        &self,
        result: &T,
        readable: impl FnOnce(&T) -> String,
    ) -> Result<ExitCode> {
        if self.json {
            output::json(result)?
        } else {
            match readable(result) {
                text if text.is_empty() => {}
                text => output::line(&text)?,
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Like `show`, for a result with warnings, which a person gets on stderr.
    pub fn show_warned<T: Serialize>(
        &self,
        result: &T,
        warnings: &[String],
        readable: impl FnOnce(&T) -> String,
    ) -> Result<ExitCode> {
        if !self.json {
            output::warnings(warnings);
        }
        self.show(result, readable)
    }
}
