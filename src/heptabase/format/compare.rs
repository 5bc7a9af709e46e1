//! What differs between two backups.

use std::collections::BTreeMap;

use serde::Serialize;

/// One thing as one backup has it.
#[derive(Debug, Default)]
pub struct Version {
    pub title: String,
    /// Named values whose difference makes it modified.
    pub fields: Vec<(&'static str, String)>,
    /// Where it is placed, in a fixed order.
    pub places: Vec<Place>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub whiteboard_id: String,
    pub x: f64,
    pub y: f64,
}

/// A backup's versions by id.
pub type Versions = BTreeMap<String, Version>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Modified,
    Added,
    Removed,
    Moved,
}

pub struct Difference<'a> {
    pub id: &'a str,
    pub happening: ChangeKind,
    pub old: Option<&'a Version>,
    pub new: Option<&'a Version>,
}

impl Difference<'_> {
    pub fn changed_fields(&self) -> Vec<&'static str> {
        let (Some(old), Some(new)) = (self.old, self.new) else {
            return Vec::new();
        };
        let pairs = old.fields.iter().zip(&new.fields);
        pairs
            .filter(|(old, new)| old != new)
            .map(|(old, _)| old.0)
            .collect()
    }
}

/// Lists the differences. An object that was both edited and moved differs twice.
pub fn differences<'a>(old: &'a Versions, new: &'a Versions) -> Vec<Difference<'a>> {
    let added = new.keys().filter(|id| !old.contains_key(*id));
    let mut differences = Vec::new();
    for id in old.keys().chain(added) {
        let (old, new) = (old.get(id), new.get(id));
        let happenings = match (old, new) {
            (Some(old), Some(new)) => [
                (old.fields != new.fields).then_some(ChangeKind::Modified),
                (old.places != new.places).then_some(ChangeKind::Moved),
            ],
            (Some(_), None) => [Some(ChangeKind::Removed), None],
            (None, _) => [Some(ChangeKind::Added), None],
        };
        let differ = |happening| Difference {
            id,
            happening,
            old,
            new,
        };
        differences.extend(happenings.into_iter().flatten().map(differ));
    }
    differences
}
