//! Adds what the model finds to what the words found.

use super::Corpus;
use crate::app::Larder;
use crate::app::meaning::REBUILD;
use crate::app::meaning::model::Model;
use crate::app::meaning::nearest::Question;
use crate::error::Result;
use crate::platform::lock;
use crate::rank::Hit;
use crate::rank::fusion::{self, Meanings, Similar};
use crate::text::Query;

pub struct Fused {
    /// In any order. May hold hits that share no word with the query.
    pub hits: Vec<Hit>,
    pub used_model: bool,
    pub warning: Option<String>,
}

/// `hits` are the best by words, best first: at most 100, and the same for every page.
pub fn fuse(larder: &Larder, query: &Query, corpora: &[Corpus], hits: Vec<Hit>) -> Result<Fused> {
    let by_words = |hits, warning| Fused {
        hits,
        used_model: false,
        warning,
    };
    // Punctuation alone means nothing.
    if query.terms.is_empty() {
        return Ok(by_words(hits, None));
    }
    Ok(
        match larder.with_model(|model| compare(larder, model, query, corpora, &hits)) {
            Ok(Some(meanings)) => Fused {
                hits: fusion::fuse(hits, meanings),
                used_model: true,
                warning: None,
            },
            Ok(None) => by_words(hits, None),
            Err(error) => {
                let warning = format!(
                    "the vectors are damaged ({error}), so this search went by words alone. {REBUILD}"
                );
                by_words(hits, Some(warning))
            }
        },
    )
}

fn compare(
    larder: &Larder,
    model: &Model,
    query: &Query,
    corpora: &[Corpus],
    hits: &[Hit],
) -> Result<Meanings> {
    model.load()?;
    let mut meanings = Meanings::default();
    let mut asked = None;
    for (
        index,
        Corpus {
            store, db, allowed, ..
        },
    ) in corpora.iter().enumerate()
    {
        if db.vector_baseline(model.identity())?.is_none() {
            continue;
        }
        let question = match &asked {
            Some(question) => question,
            None => asked.insert(Question {
                probe: model.probe(&query.text, model.baseline(db)?)?,
                least: fusion::LEAST_SIMILARITY as f32,
            }),
        };
        let state = larder.file_state(store, model);
        let mut loaded = lock(&state.loaded);
        loaded.catch_up(db, model)?;
        let by_words = hits
            .iter()
            .filter(|hit| hit.corpus == index)
            .map(|hit| hit.number)
            .collect();
        let likenesses = loaded.compare(db, model, question, allowed.as_ref(), &by_words)?;
        meanings.compared += allowed
            .as_ref()
            .map_or(loaded.entries(), |allowed| allowed.len());
        meanings
            .similar
            .extend(likenesses.into_iter().map(|likeness| Similar {
                corpus: index,
                number: likeness.entry,
                similarity: likeness.similarity.into(),
                passage: likeness.start,
            }));
    }
    Ok(meanings)
}
