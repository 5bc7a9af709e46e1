//! Reading one parsed backup.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rusqlite::types::Type;
use rusqlite::{Connection, OpenFlags, Params, Row};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{ParseSummary, kind_list};
use crate::error::Result;
use crate::heptabase::format::board::{Area, Board, Direction, Item, Line};
use crate::heptabase::format::content::escape_line;
use crate::heptabase::format::{Kind, or_untitled};
use crate::model::Timestamp;
use crate::text::fold;

pub(super) const OBJECT: &str = "o.number, o.id, o.kind, o.title, o.created, o.edited, o.space";

pub struct ParsedBackup {
    pub(super) db: Connection,
    /// The file's path differs for every backup, and for every state of one.
    pub file: PathBuf,
    pub summary: ParseSummary,
}

/// A card, a whiteboard, or a thing on one.
#[derive(Debug, Clone)]
pub struct Object {
    /// Its key within this parsed backup.
    pub number: i64,
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub created: Option<Timestamp>,
    pub edited: Option<Timestamp>,
    pub space: Option<String>,
}

impl Object {
    pub(super) fn read(row: &Row) -> rusqlite::Result<Self> {
        let time = |column| {
            Ok::<_, rusqlite::Error>(
                row.get::<_, Option<i64>>(column)?
                    .map(Timestamp::from_millis),
            )
        };
        Ok(Self {
            number: row.get(0)?,
            id: row.get(1)?,
            kind: row.get(2)?,
            title: row.get(3)?,
            created: time(4)?,
            edited: time(5)?,
            space: row.get(6)?,
        })
    }

    pub fn url(&self) -> String {
        self.kind.url(&self.id, self.space.as_deref())
    }
}

/// An object with all that it holds.
#[derive(Debug)]
pub struct Card {
    pub object: Object,
    /// The plain text, with its properties' values at the end.
    pub text: String,
    pub markdown: String,
    pub tags: Vec<String>,
    pub properties: BTreeMap<String, String>,
    pub fingerprint: String,
}

impl Card {
    /// Returns the Markdown, with the title added where a note does not open with it.
    pub fn titled_markdown(&self) -> String {
        if self.text.trim_start().starts_with(self.object.title.trim()) {
            self.markdown.clone()
        } else {
            self.under_title()
        }
    }

    /// Returns the Markdown under a heading, to stand among other cards.
    pub fn headed_markdown(&self) -> String {
        let first_line = self.text.lines().next().unwrap_or("").trim();
        if self.markdown.starts_with("# ") && first_line == self.object.title.trim() {
            self.markdown.clone()
        } else {
            self.under_title()
        }
    }

    fn under_title(&self) -> String {
        let title = escape_line(or_untitled(&self.object.title));
        format!("# {title}\n\n{}", self.markdown)
            .trim_end()
            .to_owned()
    }

    /// Returns the text after the line that repeats the title.
    pub fn text_after_title(&self) -> &str {
        let (first, rest) = self.text.split_once('\n').unwrap_or((&self.text, ""));
        if first.trim() == self.object.title.trim() {
            rest
        } else {
            &self.text
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EdgeKind {
    Connection,
    Link,
}

impl EdgeKind {
    pub const ALL: [Self; 2] = [Self::Connection, Self::Link];
}

/// A connection or a link in text, between objects' numbers.
#[derive(Debug)]
pub struct Edge {
    pub from: i64,
    pub to: i64,
    pub kind: EdgeKind,
    pub label: String,
    pub direction: Direction,
}

fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
    })
}

fn area(row: &Row, first: usize) -> rusqlite::Result<Area> {
    Ok(Area {
        x: row.get(first)?,
        y: row.get(first + 1)?,
        width: row.get(first + 2)?,
        height: row.get(first + 3)?,
    })
}

impl ParsedBackup {
    pub(super) fn open(file: &Path) -> Result<Self> {
        let db = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        // One read transaction for its whole life spares each query the file locks.
        db.execute_batch("BEGIN")?;
        let summary = db.query_row("SELECT json FROM summary", [], |row| from_json(row, 0))?;
        Ok(Self {
            db,
            file: file.to_owned(),
            summary,
        })
    }

    /// Removes a damaged parsed backup, so that the next load builds it again.
    pub fn discard(self) {
        drop(self.db);
        let _ = std::fs::remove_file(self.file);
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.db.prepare_cached(sql)?;
        Ok(statement
            .query_map(values, read)?
            .collect::<Result<_, _>>()?)
    }

    pub fn object(&self, id: &str) -> Result<Option<Object>> {
        let sql = format!("SELECT {OBJECT} FROM objects o WHERE id = ?");
        Ok(self.rows(&sql, [id], Object::read)?.pop())
    }

    pub fn numbered(&self, number: i64) -> Result<Object> {
        let sql = format!("SELECT {OBJECT} FROM objects o WHERE number = ?");
        Ok(self
            .db
            .prepare_cached(&sql)?
            .query_row([number], Object::read)?)
    }

    pub fn whiteboards_named(&self, name: &str) -> Result<Vec<Object>> {
        let sql = format!("SELECT {OBJECT} FROM objects o WHERE kind = ?");
        let mut whiteboards = self.rows(&sql, [Kind::Whiteboard], Object::read)?;
        let name = fold(name.trim());
        whiteboards.retain(|whiteboard| !name.is_empty() && fold(whiteboard.title.trim()) == name);
        Ok(whiteboards)
    }

    /// Lists the whiteboards and then the cards, each last edited first.
    pub fn readable(&self, range: Range<usize>) -> Result<Vec<Object>> {
        let sql = format!(
            "SELECT {OBJECT} FROM objects o WHERE kind = ?1 OR kind IN ({})
             ORDER BY kind != ?1, kind, edited DESC, number LIMIT {} OFFSET {}",
            kind_list(Kind::CARDS),
            range.len(),
            range.start
        );
        self.rows(&sql, [Kind::Whiteboard], Object::read)
    }

    pub fn card(&self, object: Object) -> Result<Card> {
        let mut statement = self.db.prepare_cached(
            "SELECT text, markdown, tags, properties, fingerprint
             FROM bodies JOIN traits USING (number) WHERE number = ?",
        )?;
        Ok(statement.query_row([object.number], |row| {
            Ok(Card {
                text: row.get(0)?,
                markdown: row.get(1)?,
                tags: from_json(row, 2)?,
                properties: from_json(row, 3)?,
                fingerprint: row.get(4)?,
                object,
            })
        })?)
    }

    pub fn card_by_id(&self, id: &str) -> Result<Option<Card>> {
        self.object(id)?.map(|object| self.card(object)).transpose()
    }

    /// Visits the id and fingerprint of every card and journal.
    pub fn each_fingerprint(
        &self,
        mut visit: impl FnMut(String, &str) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.db.prepare(&format!(
            "SELECT id, fingerprint FROM traits CROSS JOIN objects USING (number) WHERE kind IN ({})",
            kind_list(Kind::CARDS)
        ))?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            visit(row.get(0)?, &row.get::<_, String>(1)?)?;
        }
        Ok(())
    }

    /// Returns the whiteboards that an object is on, and where.
    pub fn places(&self, id: &str) -> Result<Vec<(Object, Area)>> {
        let sql = format!(
            "SELECT {OBJECT}, x, y, width, height
             FROM placements p JOIN objects o ON o.id = p.whiteboard WHERE p.object = ?"
        );
        self.rows(&sql, [id], |row| Ok((Object::read(row)?, area(row, 7)?)))
    }

    pub fn cards_on(&self, whiteboard: &str) -> Result<u32> {
        let mut statement = self.db.prepare_cached(
            "SELECT count(DISTINCT object) FROM placements p CROSS JOIN objects o ON o.id = p.object
             WHERE whiteboard = ? AND kind = ?",
        )?;
        Ok(statement.query_row((whiteboard, Kind::Note), |row| row.get(0))?)
    }

    pub fn board(&self, whiteboard: &str) -> Result<Board> {
        let items = self.rows(
            "SELECT p.id, o.id, kind, title, x, y, width, height
             FROM placements p CROSS JOIN objects o ON o.id = p.object
             WHERE whiteboard = ? ORDER BY p.rowid",
            [whiteboard],
            |row| {
                Ok(Item {
                    placement: row.get(0)?,
                    id: row.get(1)?,
                    kind: row.get(2)?,
                    title: row.get(3)?,
                    area: area(row, 4)?,
                    section: None,
                    depth: 0,
                })
            },
        )?;
        let members: Vec<(String, String)> = self.rows(
            "SELECT placement, section FROM placements CROSS JOIN members ON section = object
             WHERE whiteboard = ?",
            [whiteboard],
            |row| row.try_into(),
        )?;
        let lines = self.rows(
            "SELECT id, source, target, label, direction, is_branch FROM connections WHERE whiteboard = ?",
            [whiteboard],
            |row| {
                let (id, from, to, label, direction, is_branch) = row.try_into()?;
                Ok(Line { id, from, to, label, direction, is_branch })
            },
        )?;
        Ok(Board::arrange(items, &members, lines))
    }

    /// Returns the edges at one object, or all that there are.
    pub fn edges(&self, at: Option<i64>) -> Result<Vec<Edge>> {
        let filter = at.map_or("", |_| "WHERE source = ?1 OR target = ?1");
        let sql = format!(
            "SELECT source, target, kind, label, direction FROM edges {filter} ORDER BY rowid"
        );
        self.rows(&sql, rusqlite::params_from_iter(at), |row| {
            let (from, to, kind, label, direction) = row.try_into()?;
            Ok(Edge {
                from,
                to,
                kind,
                label,
                direction,
            })
        })
    }

    /// Returns the ids at both ends of each edge that stays within a whiteboard.
    pub fn edges_within(&self, whiteboard: &str) -> Result<Vec<(String, String)>> {
        self.rows(
            "WITH placed AS (SELECT DISTINCT object FROM placements WHERE whiteboard = ?)
             SELECT a.id, b.id FROM placed CROSS JOIN objects a ON a.id = object
             CROSS JOIN edges ON source = a.number CROSS JOIN objects b ON b.number = target
             WHERE b.id IN placed",
            [whiteboard],
            |row| row.try_into(),
        )
    }
}
