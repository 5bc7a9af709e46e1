//! Copies of stores, and bringing a store back from one.

pub mod recovery;
pub mod snapshots;
