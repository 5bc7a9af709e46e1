//! The files that the owner has excluded, in Obsidian's settings or in Larder's.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::files;
use crate::notes::fold_case;

/// Filters as Obsidian reads them: the start of a path, or a `/regular expression/`, in any case.
#[derive(Default)]
pub struct Exclusions {
    prefixes: Vec<String>,
    patterns: Vec<regress::Regex>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct AppSettings {
    user_ignore_filters: Option<Vec<String>>,
}

impl Exclusions {
    /// Returns the file in which Obsidian keeps its "Excluded files".
    pub fn settings_file(vault: &Path) -> PathBuf {
        vault.join(".obsidian").join("app.json")
    }

    /// Reads the vault's filters and adds `more`. It fails if it cannot tell what is excluded,
    /// since guessing could hand private notes to an agent.
    pub fn read(vault: &Path, more: &[String]) -> Result<Self> {
        let file = Self::settings_file(vault);
        let text = file.exists().then(|| files::read_text(&file)).transpose()?;
        let settings = text.map(|text| serde_json::from_str::<AppSettings>(&text));
        let settings = settings.transpose().map_err(|error| {
            Error::Failed(format!(
                "cannot tell which notes are excluded, as {} is damaged: {error}. \
                 Correct it, or save the settings again in Obsidian",
                file.display()
            ))
        })?;
        let own = settings.unwrap_or_default().user_ignore_filters;
        let mut exclusions = Self::default();
        for filter in own.iter().flatten().chain(more) {
            exclusions.add(filter.trim())?;
        }
        Ok(exclusions)
    }

    /// Tells whether a note is excluded, or all that is in a folder, whose id ends in `/`.
    pub fn covers(&self, id: &str) -> bool {
        let folded = fold_case(id);
        let matches = |pattern: &regress::Regex| pattern.find(id).is_some();
        self.prefixes.iter().any(|start| folded.starts_with(start))
            || (!id.ends_with('/') && self.patterns.iter().any(matches))
    }

    fn add(&mut self, filter: &str) -> Result<()> {
        let pattern = filter.strip_prefix('/').and_then(|f| f.strip_suffix('/'));
        if let Some(pattern) = pattern.filter(|pattern| !pattern.is_empty()) {
            let pattern = regress::Regex::with_flags(pattern, "i").map_err(|error| {
                Error::Invalid(format!(
                    "the excluded files' filter {filter} is no regular expression: {error}. \
                     Correct it in Obsidian's settings or in LARDER_OBSIDIAN_EXCLUDE"
                ))
            })?;
            self.patterns.push(pattern);
        } else if !filter.is_empty() {
            self.prefixes.push(fold_case(filter));
        }
        Ok(())
    }
}
