//! What each sync folder held when it was last synced.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rusqlite::params;

use super::file::{Entry, Link, OtherKeys, render};
use crate::error::Result;
use crate::model::{Timestamp, digest};
use crate::store::values::Json;
use crate::store::{Db, Tx};

/// The last that was seen of one memory in one folder.
#[derive(Debug, Clone)]
pub struct Base {
    /// `None` once the memory is erased, like `entry`.
    pub path: Option<String>,
    pub entry: Option<Entry>,
    pub digest: String,
    pub presence: Presence,
    /// The memory's `deleted_at`, when it was deleted because its file went away.
    pub vanished_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Present,
    Deleted,
    /// Its file went along with every other file.
    Missing,
}

impl Presence {
    const ALL: [Self; 3] = [Self::Present, Self::Deleted, Self::Missing];

    fn name(self) -> &'static str {
        match self {
            Self::Present => "present",
            Self::Deleted => "deleted",
            Self::Missing => "missing",
        }
    }
}

impl Base {
    pub fn of(path: &str, entry: &Entry) -> Self {
        Self {
            path: Some(path.to_owned()),
            entry: Some(entry.clone()),
            digest: entry_digest(entry),
            presence: Presence::Present,
            vanished_at: None,
        }
    }

    /// Returns whether the file said this, which is known even after the text was erased.
    pub fn held(&self, entry: &Entry) -> bool {
        self.digest == entry_digest(entry)
    }
}

/// Stores hold these for erased memories, so a change to `render` must keep the old ones matching.
fn entry_digest(entry: &Entry) -> String {
    digest(render("", entry, &OtherKeys::new()))
}

impl Db {
    /// Returns a folder's bases by memory id, with those of memories that were erased after a sync
    /// with any other folder.
    pub fn sync_bases(&self, folder: &str) -> Result<BTreeMap<String, Base>> {
        let sql =
            "SELECT memory_id, path, entry, digest, iif(folder = ?1, presence, ''), vanished_at
                   FROM sync_bases WHERE folder = ?1 OR entry IS NULL ORDER BY folder = ?1";
        let rows = self.rows(sql, [folder], |row| {
            let presence: String = row.get(4)?;
            let presence = Presence::ALL
                .into_iter()
                .find(|known| known.name() == presence);
            let base = Base {
                path: row.get(1)?,
                entry: row.get::<_, Json<_>>(2)?.0,
                digest: row.get(3)?,
                presence: presence.unwrap_or(Presence::Missing),
                vanished_at: row.get(5)?,
            };
            Ok((row.get(0)?, base))
        })?;
        // This folder's own rows come last, and so replace the others.
        let mut bases = BTreeMap::new();
        bases.extend(rows);
        Ok(bases)
    }

    /// Returns every relation, by the id of the memory that it leads out of.
    pub fn outgoing_links(&self) -> Result<HashMap<String, BTreeSet<Link>>> {
        let rows = self.rows("SELECT from_id, rel, to_id FROM relations", [], |row| {
            let (rel, to) = (row.get(1)?, row.get(2)?);
            Ok((row.get(0)?, Link { rel, to }))
        })?;
        let mut links: HashMap<String, BTreeSet<Link>> = HashMap::new();
        for (from, link) in rows {
            links.entry(from).or_default().insert(link);
        }
        Ok(links)
    }
}

impl Tx<'_> {
    /// Saves a base. It keeps no text of a memory that was erased while sync was running.
    pub fn save_sync_base(&self, folder: &str, id: &str, base: &Base) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO sync_bases
                       (memory_id, folder, path, entry, digest, presence, vanished_at)
                   VALUES (?1, ?2, (SELECT ?3 FROM memories WHERE id = ?1),
                           (SELECT ?4 FROM memories WHERE id = ?1), ?5, ?6, ?7)";
        let (entry, presence) = (base.entry.as_ref().map(Json), base.presence.name());
        self.run(
            sql,
            params![
                id,
                folder,
                base.path,
                entry,
                base.digest,
                presence,
                base.vanished_at
            ],
        )?;
        Ok(())
    }
}
