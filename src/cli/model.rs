use std::process::ExitCode;

use super::{Invocation, output};
use crate::error::{Error, Result};

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _invocation: &Invocation) -> Result<ExitCode> {
    Err(Error::Usage("this command is not built yet".into()))
}
