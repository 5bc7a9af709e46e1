//! A parsed backup's things in the form that they are compared in.

use super::{ParsedBackup, kind_list};
use crate::error::Result;
use crate::heptabase::format::board::Direction;
use crate::heptabase::format::compare::{Place, Version, Versions};
use crate::heptabase::format::{Kind, or_untitled};

impl ParsedBackup {
    pub fn versions(&self, kinds: &[Kind]) -> Result<Versions> {
        let kinds = kind_list(kinds);
        let sql = format!(
            "SELECT id, title, digest, tags, properties
             FROM traits CROSS JOIN objects USING (number) WHERE kind IN ({kinds})"
        );
        let mut versions = Versions::from_iter(self.rows(&sql, [], |row| {
            let names = ["title", "content", "tags", "properties"];
            let fields = names
                .into_iter()
                .zip(1..)
                .map(|(name, at)| Ok((name, row.get(at)?)));
            let version = Version {
                title: row.get(1)?,
                fields: fields.collect::<rusqlite::Result<_>>()?,
                places: Vec::new(),
            };
            Ok((row.get(0)?, version))
        })?);
        // Rounded, as the app nudges things by fractions of a pixel.
        let sql = format!(
            "SELECT object, whiteboard, round(x), round(y) FROM placements
             WHERE object IN (SELECT id FROM objects WHERE kind IN ({kinds})) ORDER BY 2, 3, 4"
        );
        for (id, whiteboard_id, x, y) in self.rows(&sql, [], |row| row.try_into())? {
            if let Some(version) = versions.get_mut::<String>(&id) {
                version.places.push(Place {
                    whiteboard_id,
                    x,
                    y,
                });
            }
        }
        Ok(versions)
    }

    pub fn connection_versions(&self) -> Result<Versions> {
        let sql = "SELECT c.id, a.id, a.title, b.id, b.title, label, direction FROM connections c
                   JOIN objects a ON a.id = (SELECT object FROM placements WHERE id = c.source)
                   JOIN objects b ON b.id = (SELECT object FROM placements WHERE id = c.target)
                   WHERE NOT is_branch";
        let versions = self.rows(sql, [], |row| {
            let text = |column: usize| row.get::<_, String>(column);
            let sign = row.get::<_, Direction>(6)?.sign();
            let version = Version {
                title: format!(
                    "{} {sign} {}",
                    or_untitled(&text(2)?),
                    or_untitled(&text(4)?)
                ),
                fields: vec![
                    ("from", text(1)?),
                    ("to", text(3)?),
                    ("label", text(5)?),
                    ("direction", sign.to_owned()),
                ],
                places: Vec::new(),
            };
            Ok((text(0)?, version))
        })?;
        Ok(Versions::from_iter(versions))
    }
}
