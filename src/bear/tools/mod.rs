//! The `bear` toolset, as methods of [`Bear`](super::Bear).

mod read;
pub mod write;
