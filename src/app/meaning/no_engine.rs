//! The engine of a build without the `meaning` feature. Searches go by words, and whatever
//! needs a model says how to get one.

use serde_json::{Value, json};

use super::{Fetched, Indexed, SearchedFile};
use crate::app::Larder;
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::model::Check;
use crate::progress::Progress;
use crate::rank::fusion::Meanings;

const CAUSE: &str = "this larder was built without search by meaning";
const FIX: &str = "Install it again with the Cargo feature `meaning`, which is on by default";

#[derive(Default)]
pub struct State {}

pub fn fetch_model(_: &Settings, _: Option<&str>, _: &dyn Progress) -> Result<Fetched> {
    Err(Error::Failed(format!("{CAUSE}. {FIX}")))
}

pub fn index(_: &Larder, _rebuild: bool, _: &dyn Progress) -> Result<Indexed> {
    Err(Error::Failed(format!("{CAUSE}. {FIX}")))
}

pub fn compare(_: &Larder, _query: &str, _: &[SearchedFile]) -> Result<Option<Meanings>> {
    Ok(None)
}

pub fn upkeep(_: &Larder) -> Result<bool> {
    Ok(false)
}

pub fn checks(larder: &Larder) -> Vec<Check> {
    vec![match larder.settings.model.folder {
        Some(_) => Check::warn("model", format!("one is set, but {CAUSE}")).with_fix(FIX),
        None => Check::ok("model", format!("none; {CAUSE}")),
    }]
}

pub fn stats(larder: &Larder) -> Result<Option<Value>> {
    let folder = larder.settings.model.folder.as_ref();
    Ok(folder
        .map(|path| json!({"path": path.to_string_lossy(), "error": format!("{CAUSE}. {FIX}")})))
}
