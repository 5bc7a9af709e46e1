//! Search by meaning: getting a model, keeping vectors up to date, and reporting on both.

mod backlog;
pub mod model;
pub mod nearest;

use std::sync::{Arc, Mutex, OnceLock, Weak};

use serde::Serialize;
use serde_json::{Value, json};

use self::backlog::Backlog;
use self::model::{Model, WAY_OUT};
use self::nearest::Loaded;
use super::Larder;
use crate::config::{self, Settings, save_setting};
use crate::embed::hub;
use crate::error::{Error, Result};
use crate::model::{Check, Timestamp};
use crate::platform::lock;
use crate::progress::Progress;
use crate::store::{Filter, Store};

pub const REBUILD: &str = "`larder model index --rebuild` makes the vectors again";

#[derive(Default)]
pub struct State {
    model: OnceLock<Model>,
    warned: OnceLock<()>,
    files: Mutex<Vec<(Weak<Store>, Arc<FileState>)>>,
}

/// What is remembered of one open file. A file that is replaced is opened anew, and starts afresh.
pub struct FileState {
    pub loaded: Mutex<Loaded>,
    backlog: Mutex<Backlog>,
}

#[derive(Debug, Serialize)]
pub struct Fetched {
    pub model: String,
    pub path: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Indexed {
    /// By this run.
    pub embedded: u64,
    pub indexed: u64,
    pub pending: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Downloads a model and, once it has been seen to work, turns it on in the settings file.
pub fn fetch_model(
    settings: &Settings,
    name: Option<&str>,
    progress: &dyn Progress,
) -> Result<Fetched> {
    let model = hub::full_name(name)?;
    let folder = hub::fetch(&model, &settings.model.hub, progress)?;
    Model::at(folder.clone()).test()?;
    let path = folder.to_string_lossy().into_owned();
    save_setting(&settings.config_file, config::model::KEY, &path)?;
    let mut warnings = Vec::new();
    if settings.model.set_by_variable && settings.model.folder != Some(folder) {
        warnings.push("LARDER_MODEL is set, and overrides the fetched model. Unset it".into());
    }
    Ok(Fetched {
        model,
        path,
        warnings,
    })
}

impl Larder {
    /// Embeds all that lacks vectors, and drops the vectors of other models.
    pub fn index_meaning(&self, rebuild: bool, progress: &dyn Progress) -> Result<Indexed> {
        self.refuse_if_read_only()?;
        let no_model =
            "no model is set up. Run `larder model fetch`, or set LARDER_MODEL to a folder";
        let model = self.model().ok_or_else(|| Error::Failed(no_model.into()))?;
        model.test()?;

        let mut warnings = self.standing_warnings()?;
        for source in self.sources() {
            self.note_cache(source, &mut warnings);
        }
        let mut backlogs = Vec::new();
        for store in self.searched_files()? {
            store.write(|tx| {
                if rebuild {
                    tx.drop_vectors()
                } else {
                    tx.drop_vectors_except(model.identity())
                }
            })?;
            let mut backlog = Backlog::default();
            backlog.refresh(&store, model.identity())?;
            backlogs.push((store, backlog));
        }
        let total = backlogs
            .iter()
            .map(|(_, backlog)| backlog.len() as u64)
            .sum();
        let mut embedded = 0;
        for (store, backlog) in &mut backlogs {
            while backlog.len() > 0 {
                progress.report(embedded, Some(total))?;
                embedded += backlog.step(store, model)? as u64;
            }
        }
        let (indexed, pending) = self.count_vectors(model)?;
        Ok(Indexed {
            embedded,
            indexed,
            pending,
            warnings,
        })
    }

    /// The model that the settings name. The first call reads its files.
    fn model(&self) -> Option<&Model> {
        let folder = self.settings.model.folder.as_ref()?;
        Some(self.meaning.model.get_or_init(|| Model::at(folder.clone())))
    }

    /// Gives `None` when there is no model or it fails, which is logged once.
    pub fn with_model<T>(&self, work: impl FnOnce(&Model) -> Result<T>) -> Result<Option<T>> {
        let Some(model) = self.model() else {
            return Ok(None);
        };
        let outcome = model.fault().is_none().then(|| work(model));
        let Some(fault) = model.fault() else {
            return outcome.transpose();
        };
        self.meaning
            .warned
            .get_or_init(|| tracing::warn!("{fault}. Search goes by words alone. {WAY_OUT}"));
        Ok(None)
    }

    pub fn file_state(&self, store: &Arc<Store>, model: &Model) -> Arc<FileState> {
        let mut files = lock(&self.meaning.files);
        files.retain(|(file, _)| file.strong_count() > 0);
        let file = Arc::downgrade(store);
        if let Some((_, state)) = files.iter().find(|(known, _)| known.ptr_eq(&file)) {
            return Arc::clone(state);
        }
        let state = Arc::new(FileState {
            loaded: Mutex::new(Loaded::new(model)),
            backlog: Mutex::default(),
        });
        files.push((file, Arc::clone(&state)));
        state
    }

    /// How many searchable memories and notes have vectors, and how many lack them.
    fn count_vectors(&self, model: &Model) -> Result<(u64, u64)> {
        let (mut all, mut pending) = (0, 0);
        for store in self.searched_files()? {
            let db = store.reader()?;
            all += db.count(&Filter::default())?;
            pending += db.unembedded(model.identity())?.len() as u64;
        }
        Ok((all - pending, pending))
    }
}

/// For `larder doctor`.
pub fn checks(larder: &Larder) -> Vec<Check> {
    const NAME: &str = "model";
    let (Some(folder), Some(model)) = (&larder.settings.model.folder, larder.model()) else {
        return vec![Check::ok(
            NAME,
            "none; `larder model fetch` adds search by meaning",
        )];
    };
    let counts = model.test().and_then(|()| larder.count_vectors(model));
    let folder = folder.display();
    vec![match (model.fault(), counts) {
        (Some(fault), _) => Check::warn(NAME, fault).with_fix(WAY_OUT),
        (None, Err(error)) => Check::warn(NAME, error).with_fix(REBUILD),
        (None, Ok((indexed, 0))) => Check::ok(NAME, format!("{folder}: {indexed} with vectors")),
        (None, Ok((indexed, pending))) => Check::warn(
            NAME,
            format!("{folder}: {indexed} with vectors, {pending} pending"),
        )
        .with_fix("Run `larder model index`, or let a server catch up"),
    }]
}

/// A server calls this on a background thread every few seconds, and again at once while it
/// answers that more is left.
pub fn upkeep(larder: &Larder) -> Result<bool> {
    if larder.settings.read_only {
        return Ok(false);
    }
    let catch_up = |model: &Model| {
        // A file that fails, being read-only or damaged, must not hold up the others.
        let (mut has_more, mut failure) = (false, None);
        for store in larder.searched_files()? {
            match catch_up_a_little(larder, &store, model) {
                Ok(more) => has_more |= more,
                Err(error) => {
                    failure = Some(format!("cannot embed {}: {error}", store.path().display()))
                }
            }
        }
        failure
            .filter(|_| !has_more)
            .map_or(Ok(has_more), |failure| Err(Error::Failed(failure)))
    };
    Ok(larder.with_model(catch_up)?.unwrap_or(false))
}

fn catch_up_a_little(larder: &Larder, store: &Arc<Store>, model: &Model) -> Result<bool> {
    if store.read(|db| db.is_being_embedded(model.identity(), Timestamp::now()))? {
        return Ok(false);
    }
    let state = larder.file_state(store, model);
    let mut backlog = lock(&state.backlog);
    backlog.refresh(store, model.identity())?;
    if backlog.len() == 0 {
        return Ok(false);
    }
    backlog.step(store, model)?;
    Ok(true)
}

/// The `model` field of `memory_stats`.
pub fn stats(larder: &Larder) -> Result<Option<Value>> {
    let (Some(folder), Some(model)) = (&larder.settings.model.folder, larder.model()) else {
        return Ok(None);
    };
    let mut stats = json!({"path": folder.to_string_lossy()});
    match larder.count_vectors(model) {
        Ok((indexed, pending)) => {
            (stats["indexed"], stats["pending"]) = (indexed.into(), pending.into())
        }
        Err(error) => stats["error"] = format!("{error}. {REBUILD}").into(),
    }
    if let Some(fault) = model.fault() {
        stats["error"] = format!("{fault}. {WAY_OUT}").into();
    }
    Ok(Some(stats))
}
