//! Heptabase backups: their format, the index that is built from one, and the tools that read it.

pub mod format;
pub mod index;
pub mod tools;

pub use tools::Heptabase;
