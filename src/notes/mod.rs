//! What all note apps share: being searched, receiving promoted notes, and their Markdown.

mod case;
pub mod markdown;
pub mod sink;
pub mod source;

pub use case::fold_case;
pub use sink::{SendResult, Status};

pub use crate::config::sources::SourceKind;
