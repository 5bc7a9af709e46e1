//! Where Heptabase's backups are, and what to do with them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::layers::absolute;
use super::{Flags, Layers};
use crate::error::{Error, Result};
use crate::files;
use crate::scalar;

pub const PATH_KEY: &str = "heptabase_path";
pub const WATCH_KEY: &str = "heptabase_watch";
pub const EXTRACT_KEY: &str = "heptabase_auto_extract";
/// The variable that heptabase-mcp reads.
pub const OTHER_PATH_VARIABLE: &str = "HEPTABASE_BACKUP_PATH";

#[derive(Debug, Clone)]
pub struct HeptabaseSettings {
    /// A folder of backups, or one backup.
    pub path: Option<PathBuf>,
    pub watch: bool,
    pub auto_extract: bool,
    pub extraction_path: Option<PathBuf>,
    /// The `.mcp-settings.json` that gave the path, and so outranks a saved one.
    pub path_file: Option<PathBuf>,
}

impl HeptabaseSettings {
    pub(super) fn resolve(layers: &Layers, flags: &Flags) -> Result<Self> {
        let mut settings = Self {
            path: layers.path(PATH_KEY, &[OTHER_PATH_VARIABLE]),
            watch: layers
                .switch(WATCH_KEY, &["HEPTABASE_WATCH_DIRECTORY"])?
                .unwrap_or(true),
            auto_extract: layers
                .switch(EXTRACT_KEY, &["HEPTABASE_AUTO_EXTRACT"])?
                .unwrap_or(false),
            extraction_path: layers
                .path("heptabase_extraction_path", &["HEPTABASE_EXTRACTION_PATH"]),
            path_file: None,
        };
        if let Some(file) = &flags.settings {
            settings.take_from(&absolute(&layers.expand_home(file)), layers)?;
        }
        Ok(settings)
    }

    /// Reads heptabase-mcp's `.mcp-settings.json`. It is named by a flag, so it comes first.
    fn take_from(&mut self, file: &Path, layers: &Layers) -> Result<()> {
        let refusal = |cause: String| {
            Error::Usage(format!(
                "{}: {cause}. Correct the file or --settings",
                file.display()
            ))
        };
        let text = files::read_text(file).map_err(|error| Error::Usage(error.to_string()))?;
        let entries: serde_json::Map<String, Value> =
            jsonc_parser::parse_to_serde_value(&text, &Default::default())
                .map_err(|error| refusal(error.to_string()))?;
        let text_of = |key: &str| {
            let (_, value) = entries
                .iter()
                .find(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
            match value {
                Value::Null => None,
                Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
                other => Some(other.to_string()),
            }
        };
        let path = |key| {
            let path = layers.expand_home(Path::new(&text_of(key)?));
            Some(absolute(&files::folder_of(file).join(path)))
        };
        let switch = |key, usual| match text_of(key) {
            Some(text) => scalar::switch(&text)
                .ok_or_else(|| refusal(format!("{key} is {text:?}, and it must be true or false"))),
            None => Ok(usual),
        };
        if let Some(path) = path("backupPath") {
            self.path = Some(path);
            self.path_file = Some(file.to_owned());
        }
        self.extraction_path = path("extractionPath").or(self.extraction_path.take());
        self.watch = switch("watchDirectory", self.watch)?;
        self.auto_extract = switch("autoExtract", self.auto_extract)?;
        Ok(())
    }

    pub fn is_set_up(&self) -> bool {
        self.path.is_some()
    }
}
