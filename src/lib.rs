//! Long-term memory for coding agents.
//!
//! Larder is a program, not a library: its interfaces are the MCP tools and the command line.

// What only the embedding model uses, such as the vector tables, is left to the linker.
#![cfg_attr(not(feature = "meaning"), allow(dead_code))]

mod activity;
mod app;
mod backup;
mod bear;
mod calls;
mod cli;
mod config;
mod embed;
mod error;
mod features;
mod files;
mod front_matter;
#[cfg(any(fuzzing, test))]
pub mod fuzz;
mod git;
mod heptabase;
mod import;
mod install;
mod kb;
mod mcp;
mod model;
mod notes;
mod obsidian;
mod paging;
mod platform;
mod progress;
mod promote;
mod rank;
mod recall;
mod scalar;
mod search;
mod sources;
mod staleness;
mod store;
mod suggest;
mod sync;
mod text;
mod triggers;
mod viewer;

/// Runs the `larder` program with the arguments and environment of this process.
pub fn run() -> std::process::ExitCode {
    platform::survive_file_size_limit();
    store::count_no_allocations();
    cli::run()
}
