//! A memory or note as one entry of a search or a list.

use serde::Serialize;

use super::Larder;
use crate::model::{Fields, Memory, StoreKind, Timestamp};
use crate::rank::Parts;
use crate::text::{Matcher, excerpt, one_line, shorten};

/// Some clients cut the middle out of a result past 8,000 characters.
const PAGE_CHARS: usize = 7800;

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store: Option<StoreKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub title: String,
    pub excerpt: String,
    pub tags: Vec<String>,
    /// How many tags were left out to keep the page short.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_tags: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub importance: Option<f64>,
    pub updated_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<f64>,
    /// The link. It is present, if only as `null`, in every hit of a search across sources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<Option<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub likely_wrong: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explain: Option<Parts>,
    #[serde(flatten)]
    pub details: Option<crate::model::Details>,
}

impl Larder {
    /// Makes a memory's entry, with an excerpt around what the query matches.
    pub fn summarise(
        &self,
        store: StoreKind,
        memory: &Memory,
        matcher: &Matcher,
        excerpt_chars: usize,
    ) -> Summary {
        let fields = &memory.fields;
        let text = matching_data(fields, matcher).unwrap_or(&fields.content);
        Summary {
            excerpt: one_line(&excerpt(text, matcher, excerpt_chars)),
            ..self.summarise_without_excerpt(store, memory)
        }
    }

    pub(super) fn summarise_without_excerpt(&self, store: StoreKind, memory: &Memory) -> Summary {
        let (fields, staleness) = (&memory.fields, self.staleness(memory));
        Summary {
            id: memory.id.clone(),
            store: Some(store),
            scope: Some(fields.scope.clone()),
            key: fields.key.clone(),
            title: fields.shown_title(),
            tags: fields.tags.clone(),
            kind: Some(fields.kind.clone()),
            importance: Some(fields.importance),
            updated_at: memory.updated_at,
            stale: staleness.stale_files(),
            likely_wrong: staleness.is_likely_wrong(),
            shared: memory.shared,
            deleted: memory.deleted_at.is_some(),
            superseded_by: memory.superseded_by.clone(),
            ..Summary::default()
        }
    }
}

/// Returns the payload, when the query matches it and not the content.
pub fn matching_data<'a>(fields: &'a Fields, matcher: &Matcher) -> Option<&'a str> {
    let matches = |text: &str| !matcher.matches_in(text).is_empty();
    fields
        .data
        .as_deref()
        .filter(|data| !matches(&fields.content) && matches(data))
}

/// Shortens the longest entries until `default_count` of them fit a page beside `other_chars`.
pub fn fit_page(
    entries: &mut [Summary],
    matcher: &Matcher,
    default_count: usize,
    other_chars: usize,
) {
    let room =
        PAGE_CHARS.saturating_sub(other_chars) * entries.len().max(default_count) / default_count;
    for chars in [200, 140, 100, 70, 45, 24, 12] {
        let sizes: Vec<usize> = entries.iter().map(Summary::size).collect();
        if sizes.iter().sum::<usize>() <= room {
            return;
        }
        let share = room / sizes.len();
        for (entry, _) in entries
            .iter_mut()
            .zip(sizes)
            .filter(|(_, size)| *size > share)
        {
            entry.shorten_to(chars, matcher);
        }
    }
}

impl Summary {
    fn size(&self) -> usize {
        serde_json::to_string(self).map_or(0, |json| json.chars().count() + 1)
    }

    fn shorten_to(&mut self, chars: usize, matcher: &Matcher) {
        self.excerpt = excerpt(&self.excerpt, matcher, chars);
        self.title = shorten(&self.title, chars);
        for name in [&mut self.scope, &mut self.key, &mut self.kind]
            .into_iter()
            .flatten()
        {
            *name = shorten(name, chars * 2);
        }
        self.stale.truncate(chars.div_ceil(50));
        self.stale
            .iter_mut()
            .for_each(|path| *path = shorten(path, chars * 3));
        let (before, mut used) = (self.tags.len(), 0);
        self.tags.retain(|tag| {
            used += tag.chars().count() + 3;
            used <= chars
        });
        if self.tags.len() < before {
            *self.more_tags.get_or_insert(0) += before - self.tags.len();
        }
    }
}
