//! Decoding a `bear://` URL strictly, and doing what it says.

use std::collections::HashMap;
use std::path::Path;

use percent_encoding::percent_decode_str;
use rusqlite::{Connection, TransactionBehavior};

use super::library;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn apply(database: &Path, url: &str) -> Result<()> {
    let (action, given) = decode(url)?;
    let get = |name| given.get(name).map(String::as_str);
    let need = |name| get(name).ok_or(format!("{action} needs {name}"));
    let mut db = library::open(database)?;
    let db = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    match action {
        "create" => drop(library::create(&db, need("text")?)?),
        "add-text" => {
            let (old, text) = (library::text(&db, need("id")?)?, need("text")?);
            let needs_break = get("new_line") == Some("yes") && !old.ends_with('\n');
            let new = match need("mode")? {
                "append" if needs_break => format!("{old}\n{text}"),
                "append" => old + text,
                "prepend" => {
                    let body = library::body(&old);
                    let below = body.split_once('\n').map_or("", |(_, below)| below);
                    let above = old[..old.len() - below.len()].trim_end();
                    format!("{above}\n{text}\n{below}")
                }
                "replace_all" => text.to_owned(),
                mode => return Err(format!("unknown mode {mode}").into()),
            };
            library::save(&db, need("id")?, &new)?;
        }
        "trash" => library::set_flag(&db, need("id")?, "ZTRASHED")?,
        "archive" => library::set_flag(&db, need("id")?, "ZARCHIVED")?,
        "rename-tag" => retag(&db, need("name")?, Some(need("new_name")?))?,
        "delete-tag" => retag(&db, need("name")?, None)?,
        _ => drop(library::text(&db, need("id")?)?),
    }
    Ok(db.commit()?)
}

fn decode(url: &str) -> Result<(&str, HashMap<&str, String>)> {
    let call = url.strip_prefix("bear://x-callback-url/");
    let (action, query) = (call.and_then(|call| call.split_once('?'))).ok_or("not a Bear URL")?;
    let known = match action {
        "create" => "text open_note new_window show_window",
        "add-text" => "id text mode new_line open_note new_window show_window",
        "open-note" | "trash" | "archive" => "id show_window",
        "rename-tag" => "name new_name show_window",
        "delete-tag" => "name show_window",
        _ => return Err(format!("unknown action {action}").into()),
    };
    let mut given = HashMap::new();
    for pair in query.split('&') {
        let (name, value) = pair.split_once('=').ok_or("a parameter has no value")?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~%".contains(c);
        let is_escape =
            |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
        if !value.chars().all(is_plain) || !value.split('%').skip(1).all(is_escape) {
            return Err(format!("{name} is not fully percent-encoded").into());
        }
        let value = percent_decode_str(value).decode_utf8()?.into_owned();
        if !known.split(' ').any(|known| known == name) || given.insert(name, value).is_some() {
            return Err(format!("{name} is unknown or repeated in {action}").into());
        }
    }
    let window = given.get("show_window").map(String::as_str);
    if action != "open-note" && window != Some("no") {
        return Err(format!("{action} would bring up Bear's window").into());
    }
    Ok((action, given))
}

fn retag(db: &Connection, name: &str, new_name: Option<&str>) -> Result<()> {
    let mut notes =
        db.prepare("SELECT ZUNIQUEIDENTIFIER, ZTEXT FROM ZSFNOTE WHERE ZTEXT NOTNULL")?;
    let notes = notes.query_map([], |row| row.try_into())?;
    for (id, old) in notes.collect::<rusqlite::Result<Vec<(String, String)>>>()? {
        let mut text = old.clone();
        for (written, tag) in library::tags(&old).into_iter().rev() {
            let nested = tag.strip_prefix(name);
            if let Some(nested) = nested.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
                let start = written.as_ptr().addr() - old.as_ptr().addr();
                let new = new_name.map_or(String::new(), |new| format!("#{new}{nested}#"));
                text.replace_range(start..start + written.len(), &new);
            }
        }
        library::save(db, &id, &text)?;
    }
    Ok(())
}
