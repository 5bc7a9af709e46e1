use super::Shelf;
use crate::app::Larder;
use crate::error::Result;
use crate::rank::Hit;
use crate::text::Query;

pub struct Fused {
    /// In any order. May hold hits that share no word with the query.
    pub hits: Vec<Hit>,
    pub used_model: bool,
    pub warning: Option<String>,
}

/// `hits` are the best by words, best first: at most 100, and the same for every page.
pub fn fuse(_larder: &Larder, _query: &Query, _shelves: &[Shelf], hits: Vec<Hit>) -> Result<Fused> {
    Ok(Fused {
        hits,
        used_model: false,
        warning: None,
    })
}
