//! What all note apps share: being searched, receiving promoted notes, and their Markdown.

pub mod markdown;
pub mod sink;
pub mod source;
