//! Reading the search index.

use rusqlite::params;

use super::Db;
use super::index::{LENGTH_BITS, row_range};
use crate::error::Result;
use crate::text::{DATA_MARK, EMPHASIS_MARK, Tokens};

pub type NumberSet = rustc_hash::FxHashSet<i64>;

/// Which of a memory's tokens to look among.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Text,
    /// Those of the text that are in the title, key or tags, or are repeated.
    Emphasised,
    Data,
}

#[derive(Debug, Clone, Copy)]
pub enum Lookup<'a> {
    AnyOf {
        tokens: &'a [String],
        prefix: Option<&'a str>,
    },
    AllOf(&'a [String]),
    InOrder(&'a [String]),
}

#[derive(Debug, Default)]
pub struct Postings {
    /// Row ids, newest first.
    rows: Vec<i64>,
    /// The limit was reached, so older memories were not looked at.
    pub is_cut: bool,
}

impl Postings {
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = i64> + '_ {
        self.rows.iter().map(|row| row >> LENGTH_BITS)
    }

    /// Each memory's number and the class of its length.
    pub fn entries(&self) -> impl Iterator<Item = (i64, u8)> + '_ {
        self.rows.iter().map(|row| (row >> LENGTH_BITS, *row as u8))
    }

    /// How many memories match, judged by the newest ones when the list is cut.
    pub fn estimated_total(&self) -> f64 {
        let read = self.rows.len() as f64;
        match (self.rows.first(), self.rows.last()) {
            (Some(&newest), Some(&oldest)) if self.is_cut && newest > oldest => {
                read * newest as f64 / (newest - oldest) as f64
            }
            _ => read,
        }
    }
}

impl Lookup<'_> {
    /// Every token is quoted, so that nothing in a query is FTS5 syntax.
    fn to_match(self, part: Part) -> String {
        let mark = match part {
            Part::Text => "",
            Part::Emphasised => EMPHASIS_MARK,
            Part::Data => DATA_MARK,
        };
        let quote = |token: &str| format!("\"{mark}{}\"", token.replace('"', "\"\""));
        let (tokens, prefix, joint) = match self {
            Self::AnyOf { tokens, prefix } => (tokens, prefix, " OR "),
            Self::AllOf(tokens) => (tokens, None, " AND "),
            Self::InOrder(tokens) => (tokens, None, " + "),
        };
        let prefix = prefix.map(|prefix| quote(prefix) + "*");
        let terms: Vec<String> = tokens
            .iter()
            .map(|token| quote(token))
            .chain(prefix)
            .collect();
        terms.join(joint)
    }
}

impl Db {
    /// The newest `limit` matches among the allowed memories.
    pub fn postings(
        &self,
        lookup: Lookup,
        part: Part,
        allowed: Option<&NumberSet>,
        limit: usize,
    ) -> Result<Postings> {
        let mut postings = Postings::default();
        let expression = lookup.to_match(part);
        if expression.is_empty() || allowed.is_some_and(NumberSet::is_empty) {
            return Ok(postings);
        }
        let sql = "SELECT rowid FROM search_index WHERE search_index MATCH ? ORDER BY rowid DESC";
        let mut statement = self.conn.prepare_cached(sql)?;
        let mut rows = statement.query([expression])?;
        while let Some(row) = rows.next()? {
            let row: i64 = row.get(0)?;
            if allowed.is_none_or(|allowed| allowed.contains(&(row >> LENGTH_BITS))) {
                postings.is_cut = postings.rows.len() == limit;
                if postings.is_cut {
                    break;
                }
                postings.rows.push(row);
            }
        }
        Ok(postings)
    }

    pub fn tokens(&self, number: i64) -> Result<Option<Tokens>> {
        Ok(self.indexed_row(number)?.map(|(_, tokens)| tokens))
    }

    /// Visits the indexed words, unstemmed, that start with `prefix`. Some may be out of use.
    pub fn each_word(&self, prefix: &str, mut visit: impl FnMut(&str)) -> Result<()> {
        let sql = "SELECT word FROM search_words WHERE word >= ? AND word < ?";
        let mut statement = self.conn.prepare_cached(sql)?;
        let mut rows = statement.query(params![prefix, format!("{prefix}{}", char::MAX)])?;
        while let Some(row) = rows.next()? {
            visit(row.get_ref(0)?.as_str().unwrap_or_default());
        }
        Ok(())
    }

    /// Reads FTS5's own copy of the text directly, which is several times quicker.
    pub(super) fn indexed_row(&self, number: i64) -> Result<Option<(i64, Tokens)>> {
        let sql = "SELECT id, c0, c1 FROM search_index_content WHERE id BETWEEN ? AND ?";
        let read = |row: &rusqlite::Row| {
            Ok((
                row.get(0)?,
                Tokens {
                    head: row.get(1)?,
                    body: row.get(2)?,
                },
            ))
        };
        Ok(self.rows(sql, row_range(number), read)?.pop())
    }
}
