//! The embedding model, and the variables that every Hugging Face client honours.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::layers::absolute;
use super::{Layers, variable};
use crate::error::Result;
use crate::scalar;

/// The key under which `larder model fetch` saves its model's folder.
pub const KEY: &str = "model";

#[derive(Debug, Clone)]
pub struct ModelSettings {
    pub folder: Option<PathBuf>,
    /// `LARDER_MODEL` is set, so the settings file has no say.
    pub set_by_variable: bool,
    pub hub: HubSettings,
}

#[derive(Debug, Clone)]
pub struct HubSettings {
    pub cache: PathBuf,
    pub endpoint: String,
    /// Holds the token of `hf auth login`.
    pub token_file: PathBuf,
    pub offline: bool,
    /// How long a download may go without a byte.
    pub timeout: Duration,
}

impl ModelSettings {
    pub(super) fn resolve(layers: &Layers) -> Result<Self> {
        let is_off = layers.text(KEY, &[]).and_then(|text| scalar::switch(&text)) == Some(false);
        Ok(Self {
            folder: layers.path(KEY, &[]).filter(|_| !is_off),
            set_by_variable: variable("LARDER_MODEL").is_some(),
            hub: HubSettings::resolve(layers),
        })
    }
}

impl HubSettings {
    fn resolve(layers: &Layers) -> Self {
        let expand = |path: &str| absolute(&layers.expand_home(Path::new(path)));
        let path = |name| variable(name).map(|path| expand(&path));
        let home = path("HF_HOME").unwrap_or_else(|| {
            let caches = path("XDG_CACHE_HOME").unwrap_or_else(|| expand("~/.cache"));
            caches.join("huggingface")
        });
        let cache = path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE"));
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.parse().ok());
        Self {
            cache: cache.unwrap_or_else(|| home.join("hub")),
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            token_file: path("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token")),
            offline: variable("HF_HUB_OFFLINE").and_then(|text| scalar::switch(&text))
                == Some(true),
            timeout: Duration::from_secs(seconds.unwrap_or(60)),
        }
    }

    /// Reads the token. Only a download does, so that no other command holds it.
    pub fn token(&self) -> Option<String> {
        let token = variable("HF_TOKEN").or_else(|| std::fs::read_to_string(&self.token_file).ok());
        token
            .map(|token| token.trim().to_owned())
            .filter(|token| !token.is_empty())
    }
}
