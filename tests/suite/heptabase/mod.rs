//! Heptabase backups, through the tools and the command line.

mod backups;
mod boards;
mod compare;
mod content;
mod fixture;
mod refusals;
mod samples;
mod search;
