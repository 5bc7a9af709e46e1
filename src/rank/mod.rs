//! Scores: BM25, decay and their fusion. Pure functions.

mod bm25;
mod decay;
mod feedback;
pub mod fusion;
mod phrasing;
mod reading;

pub use bm25::{Matches, Scorer, term_frequency};
pub use decay::{Usage, tie_break};
pub use feedback::likeness_to_best;
pub use phrasing::phrasing;
pub use reading::Reader;
use serde::Serialize;

/// A memory or note that a search found.
#[derive(Debug, Clone, Default)]
pub struct Hit {
    /// Which of the searched files holds it.
    pub corpus: usize,
    pub number: i64,
    /// About 1 for a text that has every word of the query.
    pub score: f64,
    /// It has the query's code or phrase as typed, and so goes before all that do not.
    pub is_exact: bool,
    /// The query is its title, and so it goes first.
    pub is_titled: bool,
    /// It is tied to a file that the query names, and so goes before all that are not.
    pub is_tied: bool,
    /// The query has no subject, and asks for the memories of this one's time or kind.
    pub is_asked_for: bool,
    /// Its counts of the query's terms, which are empty unless it was among the best by words.
    pub matches: Matches,
    /// Where its meaning stands between the store's typical text (0) and one that is closer to the
    /// query than chance explains (1). It is `None` when the model cannot tell.
    pub closeness: Option<f64>,
    pub parts: Parts,
    /// Where the passage starts that matched by meaning, in bytes of the content.
    pub passage: Option<usize>,
    /// The bytes of a long content where the most terms stand together.
    pub densest: Option<std::ops::Range<usize>>,
}

/// What a score is made of, for `--explain`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Parts {
    /// BM25, as a share of what a text with every word once would get.
    pub words: f64,
    /// The bonus for having code or a phrase as it was typed, the title, or a tie to a named file.
    pub exact: f64,
    /// The bonus for related forms, stop words, and words that stand close together.
    pub phrasing: f64,
    /// The bonus for being like the best hits.
    pub feedback: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meaning: Option<f64>,
    /// The factor from use and decay, or 0 until that is looked up.
    pub strength: f64,
}

impl Hit {
    /// Returns what puts a hit before others whatever their scores. The greater goes first.
    pub fn tier(&self) -> [bool; 3] {
        [self.is_titled, self.is_tied, self.is_exact]
    }
}

/// Orders hits best first. Ties go to the earlier corpus and then the newer memory, so pages are stable.
pub fn by_rank(a: &Hit, b: &Hit) -> std::cmp::Ordering {
    b.tier()
        .cmp(&a.tier())
        .then(b.score.total_cmp(&a.score))
        .then(a.corpus.cmp(&b.corpus))
        .then(b.number.cmp(&a.number))
}
