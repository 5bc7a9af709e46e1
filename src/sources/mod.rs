//! The sources that need no app of their own, and the table that gives each kind its source.

mod claude;
pub mod conversations;
mod discover;
mod files;
mod projects;

use std::sync::Arc;

pub use discover::discover;
pub use projects::Registration;

use crate::bear::Bear;
use crate::config::Settings;
use crate::heptabase::Heptabase;
use crate::notes::SourceKind;
use crate::notes::source::Source;
use crate::obsidian::Obsidian;

/// Makes the source of a kind. It touches no file, and the source may still be off.
pub fn open(kind: SourceKind, settings: &Settings, apps: &Apps) -> Option<Arc<dyn Source>> {
    Some(match kind {
        SourceKind::Bear => apps.bear.clone(),
        SourceKind::Obsidian => Arc::new(apps.obsidian.source()?),
        SourceKind::Heptabase => apps.heptabase.clone(),
        SourceKind::Projects => Arc::new(projects::Projects::new(settings)),
        SourceKind::Files => Arc::new(files::Files::new(settings)),
        SourceKind::Conversations => Arc::new(conversations::Conversations::new(settings)),
    })
}

/// Counts what a source would search, and names one such thing. A note app has its own check.
fn count(kind: SourceKind, settings: &Settings) -> Option<(usize, &'static str)> {
    Some(match kind {
        SourceKind::Bear | SourceKind::Obsidian | SourceKind::Heptabase => return None,
        SourceKind::Projects => (projects::Projects::new(settings).count(), "other project"),
        SourceKind::Files => (files::Files::new(settings).count(), "memory file"),
        SourceKind::Conversations => (
            conversations::Conversations::new(settings).count(),
            "past conversation",
        ),
    })
}

/// The note apps, which have tools and sinks as well as a source.
pub struct Apps<'a> {
    pub bear: &'a Arc<Bear>,
    pub obsidian: &'a Obsidian,
    pub heptabase: &'a Arc<Heptabase>,
}
