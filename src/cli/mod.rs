//! Arguments and terminal output. The only part that prints.

mod heptabase;
mod hook;
mod import;
mod install;
mod invocation;
mod model;
mod output;
mod promote;
mod review;
mod serve_http;
mod sync;
mod ui;

use std::process::ExitCode;

use clap::Parser;
use invocation::Invocation;

#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    Heptabase(heptabase::Args),
    Install(install::Args),
    Uninstall(install::UninstallArgs),
    Model(model::Args),
}

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let invocation = Invocation {
        flags: Default::default(),
        json: cli.json,
    };
    let done = match cli.command {
        Command::Heptabase(args) => heptabase::run(args, &invocation),
        Command::Install(args) => install::run(args, &invocation),
        Command::Uninstall(args) => install::uninstall(args, &invocation),
        Command::Model(args) => model::run(args, &invocation),
    };
    done.unwrap_or_else(|error| {
        output::remark(&format!("Error: {error}"));
        ExitCode::from(if matches!(error, crate::error::Error::Usage(_)) {
            2
        } else {
            1
        })
    })
}
