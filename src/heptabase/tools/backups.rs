//! Configuring, listing and loading backups.

use std::cmp::Reverse;
use std::path::Path;
use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Answer;
use super::paging::{Page, PageRequest, slice};
use crate::config::heptabase::{EXTRACT_KEY, OTHER_PATH_VARIABLE, PATH_KEY, WATCH_KEY};
use crate::config::{save_setting, variable};
use crate::error::{Error, Result};
use crate::heptabase::Heptabase;
use crate::heptabase::format::{Backup, ReadError};
use crate::heptabase::index::{Counts, Skipped, SubProgress};
use crate::progress::Progress;
use crate::text::non_blank;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfigureRequest {
    /// The folder that Heptabase writes backups to, or one backup.
    pub path: String,
    /// Switch to a new backup when it appears. On at first.
    pub watch_for_changes: Option<bool>,
    /// Have loadBackup unpack zips. Reading never needs it.
    pub auto_extract: Option<bool>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Configured {
    path: String,
    watch_for_changes: bool,
    auto_extract: bool,
    backup_count: usize,
    saved_in: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum BackupOrder {
    Date,
    Size,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListBackupsRequest {
    /// A folder other than the configured one.
    pub path: Option<String>,
    /// Newest first by default, or largest first.
    pub sort_by: Option<BackupOrder>,
    #[serde(flatten)]
    pub paging: PageRequest,
}

#[derive(Debug, Serialize)]
pub struct Backups {
    pub backups: Vec<Backup>,
    pub total: usize,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LoadRequest {
    /// A .zip, an export folder or its All-Data.json.
    pub backup_path: Option<String>,
    /// From listBackups.
    pub backup_id: Option<String>,
    /// Also unpack the zip, for its attachments.
    pub extract: Option<bool>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadedBackup {
    backup: Backup,
    counts: Counts,
    skipped: Skipped,
    #[serde(skip_serializing_if = "Option::is_none")]
    extracted_to: Option<String>,
}

impl Heptabase {
    /// Sets the backup folder, and saves it for later sessions.
    pub fn configure_backup_path(&self, request: ConfigureRequest) -> Result<Configured> {
        let path = self.typed_path(&request.path, Path::new(""))?;
        let backup_count = Backup::list(&path)?.len();
        let shown = path.display().to_string();
        let file = &self.config_file;
        save_setting(file, PATH_KEY, shown.as_str())?;
        let mut settings = self.settings();
        let switches = [
            (WATCH_KEY, request.watch_for_changes, &mut settings.watch),
            (
                EXTRACT_KEY,
                request.auto_extract,
                &mut settings.auto_extract,
            ),
        ];
        for (key, asked, setting) in switches {
            if let Some(asked) = asked {
                save_setting(file, key, asked)?;
                *setting = asked;
            }
        }

        let mut warnings = Vec::new();
        if backup_count == 0 {
            warnings.push(format!("{shown} holds no Heptabase backup yet"));
        }
        let started_with = &self.initial_settings;
        let variables = ["LARDER_HEPTABASE_PATH", OTHER_PATH_VARIABLE].into_iter();
        let outranking = (started_with
            .path_file
            .iter()
            .map(|file| file.display().to_string()))
        .chain(
            variables
                .filter(|name| variable(name).is_some())
                .map(str::to_owned),
        )
        .next();
        if let Some(source) = outranking.filter(|_| started_with.path.as_ref() != Some(&path)) {
            warnings.push(format!(
                "{source} names another folder, and wins at the next start. Change or remove it"
            ));
        }
        let configured = Configured {
            path: shown,
            watch_for_changes: settings.watch,
            auto_extract: settings.auto_extract,
            backup_count,
            saved_in: file.display().to_string(),
            warnings,
        };
        settings.path = Some(path);
        let mut selection = self.selection();
        selection.configured = Some(settings);
        selection.pin = None;
        Ok(configured)
    }

    /// Lists the backups in the configured folder, or in another.
    pub fn list_backups(&self, request: ListBackupsRequest) -> Result<Page<Backups>> {
        let other = non_blank(&request.path)
            .map(|path| self.typed_path(path, Path::new("")))
            .transpose()?;
        let mut backups = Backup::list(&other.clone().map_or_else(|| self.backup_folder(), Ok)?)?;
        if other.is_some() {
            self.selection().listed = other;
        }
        if let Some(BackupOrder::Size) = request.sort_by {
            backups.sort_by_key(|backup| Reverse(backup.size));
        }
        let total = backups.len();
        request.paging.list(20, |range| {
            let backups = slice(&backups, &range).to_vec();
            Ok((Backups { backups, total }, total))
        })
    }

    /// Chooses the backup to answer from, and extracts it if asked.
    pub fn load_backup(
        &self,
        request: LoadRequest,
        progress: &dyn Progress,
    ) -> Result<Answer<LoadedBackup>> {
        let settings = self.settings();
        let extract = request
            .extract
            .unwrap_or(settings.auto_extract && !self.read_only);
        if extract && self.read_only {
            return Err(Error::Invalid(
                "a read-only server extracts nothing. Leave extract out".into(),
            ));
        }
        let named = match (
            non_blank(&request.backup_id),
            non_blank(&request.backup_path),
        ) {
            (Some(id), _) => Some(self.backup_by_id(id)?),
            (None, Some(path)) => Some(self.backup_by_path(path)?),
            (None, None) => None,
        };
        self.rate.admit(Instant::now())?;
        let loaded_at = if extract { 500 } else { 1000 };
        let (loading, extracting) = (
            SubProgress(progress, 0..loaded_at),
            SubProgress(progress, loaded_at..1000),
        );
        let current = match named {
            Some(backup) => {
                let current = self.open_backup(backup, &loading)?;
                self.pin_backup(&current.backup);
                current
            }
            None => {
                self.selection().pin = None;
                self.current_backup(&loading)?
            }
        };
        let parent = settings
            .extraction_path
            .unwrap_or_else(|| self.cache_dir.join("heptabase-extracted"));
        let extracted = match extract.then(|| current.backup.extract(&parent, &extracting)) {
            None => None,
            Some(Ok(folder)) => folder,
            Some(Err(ReadError::Stopped(error))) => return Err(error),
            Some(Err(fault)) => {
                return Err(Error::Failed(format!(
                    "cannot extract {}: {fault}. It is loaded all the same",
                    current.backup.path.display()
                )));
            }
        };
        Ok(current.answer(LoadedBackup {
            backup: current.backup.clone(),
            counts: current.parsed.summary.counts.clone(),
            skipped: current.parsed.summary.skipped.clone(),
            extracted_to: extracted.map(|folder| folder.display().to_string()),
        }))
    }
}
