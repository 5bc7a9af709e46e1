//! The Bear notes app: its database, which is only read, and its URLs, which make every change.

mod database;
pub mod doctor;
mod locate;
pub mod names;
mod opener;
pub mod pieces;
mod schema;
pub mod sink;
pub mod source;
pub mod tools;
pub mod url;
mod writer;

pub use database::{Database, Listing, Note};
pub use locate::locate;
pub use opener::{Opener, is_running};
pub use writer::{SendResult, Writer};
