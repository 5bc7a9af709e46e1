//! The sources that need no app of their own, and the table that gives each kind its source.

mod claude;
mod files;

use std::sync::Arc;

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
        SourceKind::Files => Arc::new(files::Files::new(settings)),
    })
}

/// The note apps, which have tools and sinks as well as a source.
pub struct Apps<'a> {
    pub bear: &'a Arc<Bear>,
    pub obsidian: &'a Obsidian,
    pub heptabase: &'a Arc<Heptabase>,
}
