//! Tests of the built binary, a module a topic.
#![allow(dead_code)]

mod bear;
mod cli;
mod context;
mod durability;
mod harness;
mod heptabase;
mod hooks;
mod http;
mod import;
mod install;
mod kb;
mod limits;
mod meaning;
mod memory_tools;
mod model_check;
mod promotion;
mod protocol;
mod search;
mod skills;
mod snapshots;
mod stores;
mod sync;
mod tending;
mod unified;
mod viewer;
