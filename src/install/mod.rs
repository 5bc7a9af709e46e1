//! Wiring Larder into MCP clients, and out again. Opens no store.

mod clients;
mod doctor;
pub mod document;
mod entry;
mod hooks;
mod installer;
mod launch;
mod machine;
mod places;
mod receipt;
mod report;
pub mod skills;
mod targets;
mod writer;

pub use doctor::checks;
pub use hooks::Hooks;
pub use installer::{Installer, Request};
pub use launch::Mode;
pub use report::{Listing, Outcome, Printout, Report, Status};
pub use targets::Target;
pub use writer::{Action, Change};

pub const DEFAULT_SERVER_NAME: &str = "larder";
