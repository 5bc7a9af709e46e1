//! Wiring Larder into MCP clients, and out again. Opens no store.

mod clients;
mod doctor;
mod document;
mod entry;
mod hooks;
mod installer;
mod launch;
mod machine;
mod receipt;
pub mod skills;
mod targets;
mod writer;

pub use clients::Client;
pub use doctor::checks;
pub use hooks::Hooks;
pub use installer::{Installer, Listing, Outcome, Report, Request, Status};
pub use launch::Mode;
pub use targets::Target;
pub use writer::{Action, Change};

pub const DEFAULT_SERVER_NAME: &str = "larder";
