//! Finding cards and whiteboards.

use std::ops::Range;

use rusqlite::params_from_iter;
use rusqlite::types::Value;
use schemars::JsonSchema;
use serde::Deserialize;

use super::parsed::OBJECT;
use super::words::{QueryWord, fold_tag};
use super::{CardQuery, Object, ParsedBackup, kind_list};
use crate::error::Result;
use crate::heptabase::format::Kind;
use crate::model::Timestamp;

/// BM25 over more hits than this is slow and says little: the words are everywhere.
const MAX_RANKED: i64 = 2_000;
/// How many longer words one fragment may stand for.
const MAX_EXPANSIONS: i64 = 500;

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ContentType {
    Text,
    Image,
    Link,
}

/// A range of creation times, with both ends included.
#[derive(Debug, Clone, Copy, Default)]
pub struct Period {
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
}

#[derive(Default)]
pub struct CardFilter<'a> {
    pub query: Option<&'a CardQuery>,
    pub kinds: &'a [Kind],
    pub tags: &'a [String],
    pub whiteboard: Option<&'a str>,
    pub content_type: Option<ContentType>,
    pub period: Period,
}

#[derive(Default)]
pub struct BoardFilter<'a> {
    pub query: Option<&'a CardQuery>,
    pub has_cards: Option<bool>,
    pub space: Option<&'a str>,
    pub period: Period,
}

/// Conditions on `objects o`, and their values.
#[derive(Default)]
struct Conditions {
    tests: Vec<String>,
    values: Vec<Value>,
}

impl Conditions {
    /// The placeholder that stands for `value`.
    fn bind(&mut self, value: impl Into<Value>) -> String {
        self.values.push(value.into());
        format!("?{}", self.values.len())
    }

    /// Adds a test in which each `?` is `value`.
    fn add(&mut self, test: &str, value: impl Into<Value>) {
        let placeholder = self.bind(value);
        self.tests.push(test.replace('?', &placeholder));
    }

    fn during(&mut self, period: Period) {
        for (test, time) in [
            ("o.created >= ?", period.start),
            ("o.created <= ?", period.end),
        ] {
            if let Some(time) = time {
                self.add(test, time.millis());
            }
        }
    }

    fn holding_symbols(&mut self, query: &CardQuery) {
        for word in query.words.iter().filter(|word| word.needs_text()) {
            self.add(
                "(SELECT instr(lower(o.title || ' ' || text), ?) FROM bodies WHERE number = o.number)",
                word.folded.clone(),
            );
        }
    }

    fn take(&mut self) -> String {
        let tests = std::mem::take(&mut self.tests);
        if tests.is_empty() {
            "1".to_owned()
        } else {
            tests.join(" AND ")
        }
    }
}

impl ParsedBackup {
    /// Finds cards: best first for a query, and otherwise last edited first.
    pub fn find_cards(&self, filter: &CardFilter, range: Range<usize>) -> Result<Vec<Object>> {
        self.by_words(filter.query, range, |words, range| {
            let mut wanted = Conditions::default();
            wanted.tests.push(format!("o.kind IN ({})", kind_list(filter.kinds)));
            wanted.during(filter.period);
            for tag in filter.tags {
                wanted.add("+o.number IN (SELECT number FROM tags WHERE folded = ?)", fold_tag(tag));
            }
            if let Some(id) = filter.whiteboard {
                wanted.add("o.id IN (SELECT object FROM placements WHERE whiteboard = ?)", id.to_owned());
            }
            wanted.tests.extend(filter.content_type.map(|content_type| {
                let column = match content_type {
                    ContentType::Text => "has_text",
                    ContentType::Image => "has_image",
                    ContentType::Link => "has_link",
                };
                format!("(SELECT {column} FROM traits WHERE number = o.number)")
            }));
            if let Some(query) = filter.query {
                wanted.holding_symbols(query);
            }
            let tests = wanted.take();
            let Some(words) = words else {
                let sql = format!("SELECT {OBJECT} FROM objects o WHERE {tests} ORDER BY edited DESC, number DESC");
                return self.page(&sql, wanted, range);
            };
            let is_common = self.is_common(words)?;
            let all = wanted.bind(words.to_owned());
            let hits = format!("SELECT {OBJECT} FROM words CROSS JOIN objects o ON o.number = words.rowid WHERE {tests} AND words MATCH");
            let sql = if is_common {
                // Each half is read in the index's own order, and only as far as the page needs.
                let half = |pattern: String| format!("SELECT * FROM ({hits} {pattern} ORDER BY words.rowid DESC LIMIT {})", range.end);
                let titled = half(format!("'title: (' || {all} || ')'"));
                let others = half(format!("'(' || {all} || ') NOT title: (' || {all} || ')'"));
                format!("{titled} UNION ALL {others}")
            } else {
                format!("{hits} {all} ORDER BY bm25(words, 10, 1), o.number")
            };
            self.page(&sql, wanted, range)
        })
    }

    /// Finds whiteboards: those that a query names first, then those with the most that matches.
    pub fn find_boards(&self, filter: &BoardFilter, range: Range<usize>) -> Result<Vec<Object>> {
        self.by_words(filter.query, range, |words, range| {
            let mut wanted = Conditions::default();
            let hits = filter.query.map(|query| {
                wanted.holding_symbols(query);
                if let Some(words) = words {
                    wanted.add("o.number IN (SELECT rowid FROM words WHERE words MATCH ?)", words.to_owned());
                }
                wanted.take()
            });
            let whiteboard = Kind::Whiteboard as i64;
 wanted.add("o.kind = ?", whiteboard);
            wanted.during(filter.period);
            if let Some(space) = filter.space {
                wanted.add("o.space = ?", space.to_owned());
            }
            if let Some(has_cards) = filter.has_cards {
                let test = format!(
                    "? = EXISTS (SELECT 1 FROM placements p CROSS JOIN objects card ON card.id = p.object
                                 WHERE p.whiteboard = o.id AND card.kind IN ({}))",
                    kind_list(Kind::CARDS)
                );
                wanted.add(&test, has_cards);
            }
            let tests = wanted.take();
            let sql = match hits {
                None => format!("SELECT {OBJECT} FROM objects o WHERE {tests} ORDER BY edited DESC, number"),
                Some(hits) => format!(
                    "WITH hits AS (SELECT id, kind FROM objects o WHERE {hits}),
                     reasons (board, own) AS (
                         SELECT id, 1 FROM hits
                         UNION ALL SELECT whiteboard, 0 FROM hits CROSS JOIN placements ON object = hits.id
                         WHERE hits.kind != {whiteboard}
                     )
                     SELECT {OBJECT} FROM reasons CROSS JOIN objects o ON o.id = board WHERE {tests}
                     GROUP BY o.number ORDER BY max(own) DESC, count(*) DESC, o.number"
                ),
            };
            self.page(&sql, wanted, range)
        })
    }

    pub fn has_tag(&self, tag: &str) -> Result<bool> {
        Ok(self
            .db
            .prepare("SELECT 1 FROM tags WHERE folded = ?")?
            .exists([fold_tag(tag)])?)
    }

    /// Searches for words that start as typed, and if there are none, for words that hold it.
    fn by_words(
        &self,
        query: Option<&CardQuery>,
        range: Range<usize>,
        search: impl Fn(Option<&str>, Range<usize>) -> Result<Vec<Object>>,
    ) -> Result<Vec<Object>> {
        let words = query.into_iter().flat_map(|query| &query.words);
        let words: Vec<_> = words.filter(|word| !word.terms.is_empty()).collect();
        if words.is_empty() {
            return search(None, range);
        }
        let starting: Vec<_> = words.iter().map(|word| starting_with(word)).collect();
        let mut pattern = starting.join(" AND ");
        if words.len() > 1 {
            // Adds no hit, but ranks the words in a row above the same words apart.
            let terms: Vec<_> = words.iter().map(|word| word.terms.join(" ")).collect();
            pattern = format!("({pattern}) OR \"{}\"", terms.join(" "));
        }
        let found = search(Some(&pattern), range.clone())?;
        if !found.is_empty() || range.start > 0 && !search(Some(&pattern), 0..1)?.is_empty() {
            return Ok(found);
        }
        let holding = words.iter().map(|word| self.holding(word));
        search(
            Some(&holding.collect::<Result<Vec<_>>>()?.join(" AND ")),
            range,
        )
    }

    fn holding(&self, word: &QueryWord) -> Result<String> {
        let mut choices = vec![starting_with(word)];
        if let [fragment] = word.terms.as_slice() {
            choices.extend(self.rows(
                "SELECT '\"' || term || '\"' FROM vocabulary WHERE instr(term, ?) > 1 LIMIT ?",
                (fragment, MAX_EXPANSIONS),
                |row| row.get::<_, String>(0),
            )?);
        }
        Ok(format!("({})", choices.join(" OR ")))
    }

    fn is_common(&self, pattern: &str) -> Result<bool> {
        let mut statement = self
            .db
            .prepare_cached("SELECT 1 FROM words WHERE words MATCH ? LIMIT 1 OFFSET ?")?;
        Ok(statement.exists((pattern, MAX_RANKED))?)
    }

    fn page(&self, sql: &str, wanted: Conditions, range: Range<usize>) -> Result<Vec<Object>> {
        let sql = format!("{sql} LIMIT {} OFFSET {}", range.len(), range.start);
        self.rows(&sql, params_from_iter(wanted.values), Object::read)
    }
}

/// Terms hold only letters and digits, so quoting them is all the escaping that they need.
fn starting_with(word: &QueryWord) -> String {
    let is_whole = word
        .terms
        .last()
        .is_some_and(|last| last.chars().count() == 1);
    format!(
        "\"{}\"{}",
        word.terms.join(" "),
        if is_whole { "" } else { "*" }
    )
}
