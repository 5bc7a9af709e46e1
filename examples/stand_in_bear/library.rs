//! Notes in Bear's schema, with the titles and tags that Bear derives from their text.
//! It shares no code with Larder, so that the two cannot share a mistake.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, Result};

const NOW: &str = "(unixepoch('subsec') - 978307200)";

pub fn open(path: &Path) -> Result<Connection> {
    let db = Connection::open(path)?;
    db.pragma_update(None, "synchronous", "OFF")?;
    if !db.table_exists(None, "ZSFNOTE")? {
        db.execute_batch(include_str!("schema.sql"))?;
    }
    Ok(db)
}

/// Gives the new note's id.
pub fn create(db: &Connection, text: &str) -> Result<String> {
    let id = uuid::Uuid::new_v4().to_string().to_uppercase();
    let sql = format!(
        "INSERT INTO ZSFNOTE (Z_ENT, Z_OPT, ZUNIQUEIDENTIFIER, ZCREATIONDATE) VALUES (5, 0, ?, {NOW})"
    );
    db.execute(&sql, [&id])?;
    save(db, &id, text).map(|()| id)
}

pub fn save(db: &Connection, id: &str, text: &str) -> Result<()> {
    let sql = format!(
        "UPDATE ZSFNOTE SET ZTEXT = ?, ZTITLE = ?, Z_OPT = Z_OPT + 1, ZMODIFICATIONDATE = {NOW}
         WHERE ZUNIQUEIDENTIFIER = ? RETURNING Z_PK"
    );
    let title = body(text).lines().next().unwrap_or_default();
    let title = title.trim_start_matches('#').trim();
    let note: i64 = db.query_row(&sql, (text, title, id), |row| row.get(0))?;
    db.execute("DELETE FROM Z_5TAGS WHERE Z_5NOTES = ?", [note])?;
    for (_, tag) in tags(text) {
        let ends = tag.match_indices('/').map(|(end, _)| end);
        for name in ends.chain([tag.len()]).map(|end| &tag[..end]) {
            let sql = "SELECT Z_PK FROM ZSFNOTETAG WHERE ZTITLE = ?";
            let known = db.query_row(sql, [name], |row| row.get(0)).optional()?;
            let sql = "INSERT INTO ZSFNOTETAG (Z_ENT, ZTITLE) VALUES (13, ?) RETURNING Z_PK";
            let tag: i64 = known.map_or_else(|| db.query_row(sql, [name], |row| row.get(0)), Ok)?;
            db.execute("INSERT OR IGNORE INTO Z_5TAGS VALUES (?, ?)", [note, tag])?;
        }
    }
    Ok(())
}

pub fn text(db: &Connection, id: &str) -> Result<String> {
    let sql = "SELECT ZTEXT FROM ZSFNOTE WHERE ZUNIQUEIDENTIFIER = ?";
    db.query_row(sql, [id], |row| row.get(0))
}

pub fn set_flag(db: &Connection, id: &str, column: &str) -> Result<()> {
    let sql =
        format!("UPDATE ZSFNOTE SET {column} = 1, Z_OPT = Z_OPT + 1 WHERE ZUNIQUEIDENTIFIER = ?");
    db.execute(&sql, [id]).map(drop)
}

/// Without its front matter.
pub fn body(text: &str) -> &str {
    let rest = text.strip_prefix("---\n");
    let split = rest.and_then(|rest| rest.split_once("\n---\n"));
    split.map_or(text, |(_, body)| body)
}

/// Each tag as it is written, and its name.
pub fn tags(text: &str) -> Vec<(&str, &str)> {
    let mut tags = Vec::new();
    let mut fence = 0;
    for line in body(text).lines() {
        let ticks = line.trim_start().chars().take_while(|c| *c == '`').count();
        match fence {
            0 if ticks >= 3 => fence = ticks,
            0 => tags.extend(line.split('`').step_by(2).flat_map(tags_in_prose)),
            _ if ticks >= fence => fence = 0,
            _ => {}
        }
    }
    tags
}

fn tags_in_prose(prose: &str) -> Vec<(&str, &str)> {
    let tag_at = |(hash, _): (usize, &str)| {
        let (before, rest) = (&prose[..hash], &prose[hash + 1..]);
        let starts_word = before.is_empty() || before.ends_with(char::is_whitespace);
        if !starts_word || !rest.starts_with(|c: char| c != '#' && !c.is_whitespace()) {
            return None;
        }
        let closed = rest.split_once('#').map(|(name, _)| name);
        if let Some(name) = closed.filter(|name| !name.ends_with([' ', '\\'])) {
            return Some((&prose[hash..hash + name.len() + 2], name));
        }
        let word = rest.split_whitespace().next()?;
        let name = word.trim_end_matches([',', '.', ';', ':', '!', '?', ')']);
        Some((&prose[hash..=hash + name.len()], name))
    };
    prose.match_indices('#').filter_map(tag_at).collect()
}
