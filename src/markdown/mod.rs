//! The Markdown that Larder writes. Pure functions.

pub mod note;
pub mod shared;
