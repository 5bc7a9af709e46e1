//! Takes one scope out of a source, which for some tools means one project.

use std::collections::{BTreeMap, HashSet};

use super::formats::{Entry, ParsedSource};
use crate::error::{Error, Result};
use crate::model::fields;
use crate::text::counted;

/// The most scopes that a message names.
const MAX_NAMED: usize = 30;

/// Keeps only the records in `wanted` and below it. Without one, it warns of several projects.
pub fn select(parsed: &mut ParsedSource, wanted: Option<&str>, default_scope: &str) -> Result<()> {
    let scope_of = |entry: &Entry| {
        let scope = entry.record.scope.as_deref().unwrap_or(default_scope);
        fields::scope(scope).unwrap_or_default()
    };
    let Some(wanted) = fields::scope_filter(wanted)? else {
        if parsed.format.has_projects() {
            let named = parsed
                .entries
                .iter()
                .filter(|entry| entry.record.scope.is_some());
            let (count, names) = summary(named.map(scope_of));
            if count > 1 {
                let warning = format!(
                    "the source holds {count} projects: {names}. Each is a scope here. To take only one, pass --scope NAME"
                );
                parsed.warnings.push(warning);
            }
        }
        return Ok(());
    };
    let is_wanted = |entry: &Entry| {
        fields::scope_covers(&wanted.to_lowercase(), &scope_of(entry).to_lowercase())
    };
    let others: Vec<_> = parsed
        .entries
        .extract_if(.., |entry| !is_wanted(entry))
        .collect();
    if others.is_empty() {
        return Ok(());
    }
    let (_, names) = summary(others.iter().map(scope_of));
    if parsed.entries.is_empty() {
        return Err(Error::Invalid(format!(
            "the source has nothing in {wanted:?}. Give --scope one of: {names}"
        )));
    }
    let left = counted(others.len(), "record");
    parsed
        .warnings
        .push(format!("--scope leaves {left} behind: {names}"));
    let names = others
        .iter()
        .flat_map(|entry| entry.record.id.iter().chain(&entry.record.aliases));
    let left: HashSet<_> = names.collect();
    parsed
        .links
        .retain(|link| !left.contains(&link.from) && !left.contains(&link.to));
    Ok(())
}

/// Returns how many scopes there are, and the largest as `app (12), shop (3)`.
fn summary(scopes: impl Iterator<Item = String>) -> (usize, String) {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for scope in scopes {
        *counts.entry(scope).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let named = counts
        .iter()
        .take(MAX_NAMED)
        .map(|(scope, count)| format!("{scope} ({count})"));
    let more = (counts.len() > MAX_NAMED).then(|| "…".to_owned());
    (counts.len(), Vec::from_iter(named.chain(more)).join(", "))
}
