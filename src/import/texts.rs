//! Finds a repeat among many memories of one text, without comparing it with each.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::model::{Fields, fields};

/// The first item under each way in which a memory without a key can repeat it.
#[derive(Default)]
pub struct TextIndex<T>(HashMap<u64, T>);

/// What a repeat asks of the payload.
#[derive(Hash, Clone, Copy)]
enum Data<'a> {
    Any,
    Exactly(Option<&'a str>),
}

impl<T: Clone> TextIndex<T> {
    pub fn insert(&mut self, first: &Fields, item: &T) {
        let (text, title) = (text_key(first), first.shown_title());
        for title in [None, Some(title.as_str())] {
            for data in [Data::Any, Data::Exactly(first.data.as_deref())] {
                self.0
                    .entry(key(text, title, data))
                    .or_insert_with(|| item.clone());
            }
        }
    }

    /// Returns the items that `later` may repeat. `Fields::repeats` has the last word.
    pub fn candidates(&self, later: &Fields) -> Vec<T> {
        let wanted = match later.data.as_deref() {
            None => vec![Data::Any],
            data => vec![Data::Exactly(data), Data::Exactly(None)],
        };
        let text = text_key(later);
        let found = wanted
            .into_iter()
            .filter_map(|data| self.0.get(&key(text, later.title.as_deref(), data)));
        found.cloned().collect()
    }
}

/// Hashes a memory's scope and content.
pub fn text_key(fields: &Fields) -> u64 {
    hash((&fields.scope, fields.content_hash()))
}

fn key(text: u64, title: Option<&str>, data: Data) -> u64 {
    hash((text, title.map(fields::composed), data))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
