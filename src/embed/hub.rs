//! Downloads from the Hugging Face Hub: the only code in Larder that reaches the internet.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hf_hub::api::tokio::{Api, ApiBuilder, ApiError};
use hf_hub::{Cache, CacheRepo};
use reqwest::header::HeaderName;

use super::folder::{self, CONFIG, OPTIONAL_FILES, TOKENIZER, WEIGHTS};
use crate::config::model::HubSettings;
use crate::error::{Error, Result};
use crate::files::folder_of;
use crate::progress::Progress;

const DEFAULT: &str = "intfloat/e5-small-v2";
const MULTILINGUAL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const MINI: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// The Hub's name for a model: `owner/name` as it is, or one of ours for short.
pub fn full_name(name: Option<&str>) -> Result<String> {
    let name = name.unwrap_or("default").trim();
    let name = name.strip_prefix("https://huggingface.co/").unwrap_or(name);
    let known = [
        ("default", DEFAULT),
        ("multilingual", MULTILINGUAL),
        ("mini", MINI),
    ];
    for (alias, full) in known {
        let mut spellings = full.split('/').skip(1).chain([alias, full]);
        if spellings.any(|spelling| spelling.eq_ignore_ascii_case(name)) {
            return Ok(full.to_owned());
        }
    }
    let is_plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    match name.split_once('/') {
        Some((owner, model)) if is_plain(owner) && is_plain(model) => Ok(name.to_owned()),
        _ => Err(Error::Usage(format!(
            "{name:?} is not a model's name. Give `default`, `multilingual`, `mini`, or the \
             owner/name of a BERT model on the Hugging Face Hub. For a folder, set LARDER_MODEL"
        ))),
    }
}

/// Brings a model into the cache and gives its folder. Files that are there and sound are kept.
pub fn fetch(name: &str, settings: &HubSettings, progress: &dyn Progress) -> Result<PathBuf> {
    let cache = Cache::new(settings.cache.clone());
    let cached = cache.model(name.to_owned());
    let at_hand = cached.get(WEIGHTS).map(|file| folder_of(&file).to_owned());
    if settings.offline {
        return at_hand.ok_or_else(|| {
            Error::Failed(format!(
                "{name} is not in {}, and HF_HUB_OFFLINE forbids a download. Unset it",
                settings.cache.display()
            ))
        });
    }
    let failure = |cause: &str| {
        Error::Failed(format!(
            "cannot download {name} from {}: {cause}",
            settings.endpoint
        ))
    };
    let api = ApiBuilder::from_cache(cache)
        .with_endpoint(settings.endpoint.clone())
        .with_token(settings.token())
        .build()
        .map_err(|error| failure(&explain(&error)))?;
    let download = Download {
        api,
        name,
        cached,
        meter: Meter::default(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let outcome = runtime
        .map_err(|error| failure(&error.to_string()))?
        .block_on(async {
            tokio::select! {
                outcome = download.model() => outcome,
                stop = download.meter.watch(settings.timeout, progress) => Err(stop),
            }
        });
    match (outcome, at_hand) {
        (Ok(folder), _) => Ok(folder),
        (Err(Stop::Hub(_, ApiError::RequestError(error))), Some(folder)) if error.is_connect() => {
            tracing::warn!("cannot reach the Hub, so the copy of {name} in the cache is used");
            Ok(folder)
        }
        (Err(Stop::Hub(file, error)), _) => Err(failure(&format!("{file}: {}", explain(&error)))),
        (Err(Stop::Unfit(cause)), _) => Err(failure(&cause)),
        (Err(Stop::Cancelled(error)), _) => Err(error),
    }
}

enum Stop {
    Hub(&'static str, ApiError),
    Unfit(String),
    Cancelled(Error),
}

struct Download<'a> {
    api: Api,
    name: &'a str,
    cached: CacheRepo,
    meter: Meter,
}

impl Download<'_> {
    /// The weights come last, so that a folder which has them is complete.
    async fn model(&self) -> Result<PathBuf, Stop> {
        let config = self.file(CONFIG).await?;
        folder::read_config(folder_of(&config)).map_err(|error| Stop::Unfit(error.to_string()))?;
        for name in OPTIONAL_FILES {
            match self.file(name).await {
                Err(Stop::Hub(_, error)) if status(&error) == Some(404) => {}
                other => drop(other?),
            }
        }
        self.file(TOKENIZER).await?;
        Ok(folder_of(&self.file(WEIGHTS).await?).to_owned())
    }

    async fn file(&self, name: &'static str) -> Result<PathBuf, Stop> {
        let failed = |error| Stop::Hub(name, error);
        let repository = self.api.model(self.name.to_owned());
        let url = repository.url(name);
        let published = self.describe(&url).await.map_err(failed)?;
        // Both become file names in the cache.
        let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if !is_plain(&published.commit) || !is_plain(published.etag.trim_start_matches("W/")) {
            return Err(Stop::Unfit(format!(
                "{name}: the answer is not that of a Hub"
            )));
        }
        let snapshot = self.cached.pointer_path(&published.commit);
        let file = snapshot.join(name);
        if !published.is_in(&snapshot, name) {
            // The client keeps whatever it finds under this name.
            let _ = fs::remove_file(&file);
            let downloaded = if published.is_plain_mirror {
                self.stream(&url, &file, published.size).await
            } else {
                repository
                    .download_with_progress(name, self.meter.clone())
                    .await
                    .map(drop)
            };
            downloaded.map_err(failed)?;
            if !published.is_in(&snapshot, name) {
                let _ = fs::remove_file(&file);
                return Err(Stop::Unfit(format!("{name} arrived damaged. Try again")));
            }
        }
        self.cached
            .create_ref(&published.commit)
            .map_err(|error| failed(error.into()))?;
        Ok(file)
    }

    async fn describe(&self, url: &str) -> Result<Published, ApiError> {
        match self.api.metadata(url).await {
            Err(ApiError::MissingHeader(_)) => {}
            other => {
                return other.map(|metadata| Published {
                    commit: metadata.commit_hash().to_owned(),
                    etag: metadata.etag().to_owned(),
                    size: metadata.size() as u64,
                    is_plain_mirror: false,
                });
            }
        }
        let answer = self
            .api
            .client()
            .head(url)
            .send()
            .await?
            .error_for_status()?;
        let header = |name| {
            let missing = || ApiError::MissingHeader(HeaderName::from_static(name));
            let value = answer.headers().get(name).ok_or_else(missing)?;
            Ok::<_, ApiError>(value.to_str()?.replace('"', ""))
        };
        Ok(Published {
            commit: header("x-repo-commit")?,
            etag: header("x-linked-etag").or_else(|_| header("etag"))?,
            size: header("content-length")?.parse()?,
            is_plain_mirror: true,
        })
    }

    async fn stream(&self, url: &str, file: &Path, size: u64) -> Result<(), ApiError> {
        let mut answer = self
            .api
            .client()
            .get(url)
            .send()
            .await?
            .error_for_status()?;
        fs::create_dir_all(folder_of(file))?;
        let create = |path: &Path| fs::File::create_new(path);
        let mut draft = tempfile::Builder::new().make_in(folder_of(file), create)?;
        self.meter.total.fetch_add(size, Relaxed);
        while let Some(bytes) = answer.chunk().await? {
            draft.write_all(&bytes)?;
            self.meter.done.fetch_add(bytes.len() as u64, Relaxed);
        }
        draft.persist(file).map_err(|failure| failure.error)?;
        Ok(())
    }
}

/// What the Hub says of one file.
struct Published {
    commit: String,
    etag: String,
    size: u64,
    /// Some mirrors describe a file only in answer to HEAD, as the Python client asks. `hf-hub`
    /// asks with a GET, and so cannot download from them by itself.
    is_plain_mirror: bool,
}

impl Published {
    /// The Hub tags a large file with its SHA-256. The small ones that we need are all JSON.
    fn is_in(&self, snapshot: &Path, name: &str) -> bool {
        fs::metadata(snapshot.join(name)).is_ok_and(|file| file.len() == self.size)
            && match self.etag.len() {
                64 => folder::checksum(snapshot, name).is_ok_and(|sum| sum == self.etag),
                _ => name == WEIGHTS || folder::read_json(snapshot, name).is_ok(),
            }
    }
}

fn status(error: &ApiError) -> Option<u16> {
    match error {
        ApiError::RequestError(error) => error.status().map(|status| status.as_u16()),
        _ => None,
    }
}

fn explain(error: &ApiError) -> String {
    match (error, status(error)) {
        (_, Some(status @ (401 | 403 | 404))) => format!(
            "not found or not open to you (HTTP {status}). Check the name, and set HF_TOKEN for a \
             private model"
        ),
        (ApiError::RequestError(error), _) => {
            let causes =
                std::iter::successors(Some(error as &dyn std::error::Error), |e| e.source());
            let root = causes.last().unwrap_or(error);
            format!("{root}. Check the connection, HF_ENDPOINT and HTTPS_PROXY, then try again")
        }
        (ApiError::IoError(error), _) => {
            format!("{error}. Check that the cache (HF_HOME) is writable and has room")
        }
        (ApiError::LockAcquisition(_), _) => {
            "another download of it is under way. Wait for that".into()
        }
        _ => format!("{error}. Check HF_ENDPOINT and HF_TOKEN"),
    }
}

/// The bytes received and expected, over all files so far.
#[derive(Clone, Default)]
struct Meter {
    done: Arc<AtomicU64>,
    total: Arc<AtomicU64>,
}

impl Meter {
    /// Reports progress until it ceases: the client has no time limit of its own.
    async fn watch(&self, timeout: Duration, progress: &dyn Progress) -> Stop {
        let (mut before, mut since) = (0, Instant::now());
        while since.elapsed() <= timeout {
            tokio::time::sleep(Duration::from_millis(100)).await;
            let done = self.done.load(Relaxed);
            if done != before {
                (before, since) = (done, Instant::now());
            }
            if let Err(error) = progress.report(done, Some(self.total.load(Relaxed))) {
                return Stop::Cancelled(error);
            }
        }
        Stop::Unfit(format!(
            "nothing arrived for {} s. Try again, or raise HF_HUB_DOWNLOAD_TIMEOUT",
            timeout.as_secs()
        ))
    }
}

impl hf_hub::api::tokio::Progress for Meter {
    async fn init(&mut self, size: usize, _name: &str) {
        self.total.fetch_add(size as u64, Relaxed);
    }

    async fn update(&mut self, size: usize) {
        self.done.fetch_add(size as u64, Relaxed);
    }

    async fn finish(&mut self) {}
}
