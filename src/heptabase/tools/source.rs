//! Cards and journals for the unified search. It is here, above `sources/`, because it reads the
//! snapshot in `store/` and the choice of backup.

use std::collections::HashMap;

use crate::app::Larder;
use crate::error::Result;
use crate::heptabase::format::or_untitled;
use crate::heptabase::index::Card;
use crate::model::Document;
use crate::notes::source::{Entry, Source};
use crate::progress::Unwatched;

pub(super) struct Cards<'a>(pub &'a Larder);

impl Source for Cards<'_> {
    fn identity(&self) -> String {
        self.0
            .heptabase_settings()
            .path
            .unwrap_or_default()
            .display()
            .to_string()
    }

    fn stamp(&self) -> Result<Option<String>> {
        let current = self.0.current_backup(&Unwatched)?;
        Ok(Some(format!(
            "{} {:?}",
            current.snapshot.file.display(),
            current.fallbacks
        )))
    }

    fn scan(
        &self,
        known: &HashMap<String, String>,
        visit: &mut dyn FnMut(Entry) -> Result<()>,
    ) -> Result<Vec<String>> {
        let current = self.0.current_backup(&Unwatched)?;
        current.snapshot.each_fingerprint(|id, fingerprint| {
            if known.get(&id).is_some_and(|known| known == fingerprint) {
                return visit(Entry::Unchanged(id));
            }
            match current.snapshot.card_by_id(&id)? {
                Some(card) => visit(Entry::Changed(document(
                    card.text_after_title().to_owned(),
                    card,
                ))),
                None => Ok(()),
            }
        })?;
        Ok(current.warnings())
    }

    fn fetch(&self, id: &str) -> Result<Option<Document>> {
        let card = self
            .0
            .reading(&Unwatched, |snapshot| snapshot.card_by_id(id))?
            .body;
        Ok(card.map(|card| {
            let properties = card
                .properties
                .iter()
                .map(|(name, value)| format!("\n\n{name}: {value}"));
            document(
                card.titled_markdown() + &properties.collect::<String>(),
                card,
            )
        }))
    }
}

fn document(text: String, card: Card) -> Document {
    Document {
        url: card.object.url(),
        title: or_untitled(&card.object.title).to_owned(),
        id: card.object.id,
        text,
        tags: card.tags,
        updated_at: card.object.edited.or(card.object.created),
        memory_id: None,
        fingerprint: card.fingerprint,
    }
}
