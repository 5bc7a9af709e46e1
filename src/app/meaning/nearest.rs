//! One file's vectors, kept in memory and in step with the file.

use super::model::Model;
use crate::embed::{Likeness, Matrix, Probe};
use crate::error::Result;
use crate::store::{Db, NumberSet};

/// How many of a file's entries a search can find by their meaning alone.
const NEAREST: usize = 100;

pub struct Loaded {
    matrix: Matrix,
    /// The last row of the file that is in the matrix.
    position: i64,
}

impl Loaded {
    pub fn new(model: &Model) -> Self {
        Self {
            matrix: Matrix::new(model.dimensions()),
            position: 0,
        }
    }

    pub fn entries(&self) -> usize {
        self.matrix.entries()
    }

    pub fn catch_up(&mut self, db: &Db, model: &Model) -> Result<()> {
        let last = db.last_vector_position()?;
        if last < self.position || self.matrix.is_wasteful() {
            *self = Self::new(model);
        }
        if last > self.position {
            let matrix = &mut self.matrix;
            db.vectors_after(model.identity(), self.position, |number, packed| {
                matrix.set(number, packed)
            })?;
            self.position = last;
        }
        Ok(())
    }

    /// The likeness of each of `found_by_words` that has vectors, and of the allowed entries
    /// nearest to the question.
    pub fn compare(
        &self,
        db: &Db,
        model: &Model,
        question: &Question,
        allowed: Option<&NumberSet>,
        found_by_words: &NumberSet,
    ) -> Result<Vec<Likeness>> {
        let Question { probe, least } = question;
        let mut depth = NEAREST;
        loop {
            let mut likenesses = self.matrix.nearest(probe, depth, allowed);
            likenesses.retain(|likeness| likeness.similarity >= *least);
            let is_all = likenesses.len() < depth;
            likenesses.retain(|likeness| !found_by_words.contains(&likeness.entry));
            let of_words = found_by_words
                .iter()
                .filter_map(|&number| self.matrix.likeness(probe, number));
            likenesses.extend(of_words);

            // The matrix does not hear of edits and deletions, so the file has the last word.
            let numbers: Vec<i64> = likenesses.iter().map(|likeness| likeness.entry).collect();
            let standing = db.embedded_among(model.identity(), &numbers)?;
            likenesses.retain(|likeness| standing.contains(&likeness.entry));
            let gone = numbers.len() - likenesses.len();
            if is_all || gone + NEAREST / 2 <= depth {
                return Ok(likenesses);
            }
            depth *= 4;
        }
    }
}

pub struct Question {
    pub probe: Probe,
    /// A text less similar than this is not found by its meaning alone.
    pub least: f32,
}
