//! Pure functions over text: folding, splitting into words, queries and excerpts.

mod fold;
pub mod secrets;
mod shorten;

pub use fold::fold;
pub use shorten::{harmless, one_line, shorten};
