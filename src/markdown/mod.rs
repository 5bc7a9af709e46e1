//! The Markdown that Larder writes. Pure functions.

pub mod block;
pub mod note;
pub mod shared;
