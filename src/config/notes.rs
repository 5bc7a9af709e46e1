//! Bear, Obsidian, and which memories are promoted to them.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Layers;
use super::sources::{SourceKind, SourceSettings};
use crate::error::{Error, Result};

/// A place that memories are promoted to.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Bear,
    Obsidian,
}

impl Target {
    pub fn name(self) -> &'static str {
        self.source().name()
    }

    /// Returns the source in which its notes are searched.
    pub fn source(self) -> SourceKind {
        match self {
            Self::Bear => SourceKind::Bear,
            Self::Obsidian => SourceKind::Obsidian,
        }
    }
}

#[derive(Debug, Clone)]
pub struct NotesSettings {
    pub bear: BearSettings,
    pub vault: Option<PathBuf>,
    /// Where in the vault promoted notes go.
    pub vault_folder: PathBuf,
    /// What the search leaves out of the vault, beyond its own excluded files.
    pub vault_excluded: Vec<String>,
    pub sources: SourceSettings,
    /// How long a tool call waits for a source to be indexed.
    pub index_wait: Duration,
    /// The first tag of every promoted note.
    pub tag_prefix: String,
    pub promotion: PromotionSettings,
}

#[derive(Debug, Clone)]
pub struct BearSettings {
    pub enabled: bool,
    pub database: Option<PathBuf>,
    pub token: Option<Token>,
    /// A program and its first arguments.
    pub opener: Option<Vec<String>>,
    pub timeout: Duration,
    pub resend_after: Duration,
}

#[derive(Debug, Clone)]
pub struct PromotionSettings {
    pub automatic: bool,
    pub target: Option<Target>,
    pub min_uses: u32,
    pub recent_days: f64,
    /// The uses that promote a memory of importance 1, however long ago it was used.
    pub pinned_min_uses: u32,
}

/// Bear's API token. Nothing can print it.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// Tells whether it looks like Bear's tokens: three groups of six letters and digits.
    pub fn has_usual_shape(&self) -> bool {
        let is_group =
            |group: &str| group.len() == 6 && group.chars().all(|c| c.is_ascii_alphanumeric());
        self.0.split('-').count() == 3 && self.0.split('-').all(is_group)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Token(hidden)")
    }
}

impl NotesSettings {
    pub(super) fn resolve(layers: &Layers) -> Result<Self> {
        let tag_prefix = layers.text("bear_tag_prefix", &["MNEMEX_BEAR_TAG_PREFIX"]);
        Ok(Self {
            bear: BearSettings::resolve(layers)?,
            vault: layers.path("obsidian_vault", &["LTM_VAULT_PATH"]),
            vault_folder: vault_folder(layers)?,
            vault_excluded: layers
                .text("obsidian_exclude", &[])
                .unwrap_or_default()
                .split(',')
                .map(str::to_owned)
                .collect(),
            sources: SourceSettings::resolve(layers)?,
            index_wait: Duration::from_millis(layers.number("index_wait_ms", &[])?.unwrap_or(8000)),
            tag_prefix: tag_prefix.unwrap_or_else(|| "larder".into()),
            promotion: PromotionSettings::resolve(layers)?,
        })
    }

    pub fn has_bear(&self) -> bool {
        self.bear.enabled
    }

    pub fn has_obsidian(&self) -> bool {
        self.vault.is_some()
    }

    /// Returns where a promotion goes when it names no target.
    pub fn usual_target(&self) -> Target {
        let only_obsidian = self.has_obsidian() && !self.has_bear();
        self.promotion.target.unwrap_or(if only_obsidian {
            Target::Obsidian
        } else {
            Target::Bear
        })
    }
}

impl BearSettings {
    fn resolve(layers: &Layers) -> Result<Self> {
        let enabled = layers.switch("bear_enabled", &["MNEMEX_BEAR_ENABLED"])?;
        let token = layers.text("bear_api_token", &["MNEMEX_BEAR_API_TOKEN"]);
        let timeout_ms = layers.number("bear_timeout_ms", &[])?;
        let resend_after_s = layers.number("bear_resend_after_s", &[])?;
        Ok(Self {
            enabled: enabled.unwrap_or(false),
            database: layers.path("bear_db_path", &["MNEMEX_BEAR_DB_PATH"]),
            token: token.map(Token),
            opener: opener(layers)?,
            timeout: Duration::from_millis(timeout_ms.unwrap_or(5000)),
            resend_after: Duration::from_secs_f64(resend_after_s.unwrap_or(300.0)),
        })
    }
}

impl PromotionSettings {
    fn resolve(layers: &Layers) -> Result<Self> {
        let target = layers.text("promote_target", &[]).map(|name| {
            clap::ValueEnum::from_str(&name, true).map_err(|_| {
                Error::Usage(format!(
                    "promote_target is {name:?}. It must be bear or obsidian"
                ))
            })
        });
        Ok(Self {
            automatic: layers.switch("auto_promote", &[])?.unwrap_or(false),
            target: target.transpose()?,
            min_uses: layers.number("promote_min_uses", &[])?.unwrap_or(5),
            recent_days: layers.number("promote_recent_days", &[])?.unwrap_or(14.0),
            pinned_min_uses: layers.number("promote_pinned_min_uses", &[])?.unwrap_or(2),
        })
    }
}

/// Splits the command as a shell would, though no shell ever runs it.
fn opener(layers: &Layers) -> Result<Option<Vec<String>>> {
    let Some(command) = layers.text("bear_opener", &[]) else {
        return Ok(None);
    };
    let expand = |program: &str| layers.expand_home(Path::new(program));
    let words = if expand(&command).is_file() {
        Some(vec![command.clone()])
    } else {
        shlex::split(&command)
    };
    let mut words = words.filter(|words| !words.is_empty()).ok_or_else(|| {
        Error::Usage(format!(
            "bear_opener is {command:?}. It must be a command, with every quote closed"
        ))
    })?;
    words[0] = expand(&words[0]).to_string_lossy().into_owned();
    Ok(Some(words))
}

fn vault_folder(layers: &Layers) -> Result<PathBuf> {
    let folder = layers.text("obsidian_folder", &[]);
    let folder = Path::new(folder.as_deref().unwrap_or("Larder"));
    let parts = folder
        .components()
        .filter(|part| *part != Component::CurDir);
    let is_visible = |part: Component| matches!(part, Component::Normal(name) if !name.to_string_lossy().starts_with('.'));
    if !parts.clone().all(is_visible) {
        return Err(Error::Usage(format!(
            "obsidian_folder is {folder:?}. It must be a visible folder inside the vault, \
             such as Inbox/Larder"
        )));
    }
    Ok(parts.collect())
}
