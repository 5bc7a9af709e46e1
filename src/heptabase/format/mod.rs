//! Heptabase's backup format, and nothing of ours.

mod archive;
mod backup;
pub mod board;
pub mod compare;
pub mod content;
pub mod diagram;
mod error;
mod json;
mod kind;
mod limits;
mod reader;
pub mod record;

pub use backup::Backup;
pub use error::ReadError;
pub use kind::{Kind, or_untitled};
pub use reader::ReadReport;
