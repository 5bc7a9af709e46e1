//! One setting, looked up as a `LARDER_*` variable and then in the settings file.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::files::{self, Readers};
use crate::scalar;

/// The key `half_life_days` is `LARDER_HALF_LIFE_DAYS` as a variable.
pub struct Layers {
    file: PathBuf,
    home: Option<PathBuf>,
    entries: Vec<(String, String)>,
    asked: RefCell<BTreeSet<String>>,
    warnings: RefCell<Vec<String>>,
}

struct Setting {
    text: String,
    /// Names the variable or the file entry, for an error.
    place: String,
    in_file: bool,
}

impl Layers {
    pub(super) fn load(file: &Path, home: Option<&Path>) -> Result<Self> {
        let mut entries = Vec::new();
        if file.is_file() {
            let table = read_settings(file)?
                .parse()
                .map_err(|error| unreadable(file, error))?;
            flatten("", table, &mut entries);
        }
        Ok(Self {
            file: file.to_owned(),
            home: home.map(Path::to_owned),
            entries,
            asked: RefCell::default(),
            warnings: RefCell::default(),
        })
    }

    /// Looks up a setting. `also` names other tools' variables, which rank between ours and the file.
    pub fn text(&self, key: &str, also: &[&str]) -> Option<String> {
        self.find(key, also).map(|found| found.text)
    }

    pub fn switch(&self, key: &str, also: &[&str]) -> Result<Option<bool>> {
        self.parsed(key, also, "on or off", scalar::switch)
    }

    /// Looks up a number that is zero or more.
    pub fn number<T: FromStr>(&self, key: &str, also: &[&str]) -> Result<Option<T>> {
        self.parsed(key, also, "a number, zero or more", |text| {
            let in_range = text
                .parse()
                .is_ok_and(|number: f64| (0.0..1e15).contains(&number));
            text.parse().ok().filter(|_| in_range)
        })
    }

    /// Looks up a path and makes it absolute. A relative one in the file starts at the file's folder.
    pub fn path(&self, key: &str, also: &[&str]) -> Option<PathBuf> {
        let found = self.find(key, also)?;
        let base = if found.in_file {
            files::folder_of(&self.file)
        } else {
            Path::new("")
        };
        self.checked_path(&found.place, Path::new(&found.text), base)
    }

    /// Makes the value of the setting `name` an absolute path. A value that is plainly no path is
    /// ignored with a warning, unless it names something that exists.
    pub(super) fn checked_path(&self, name: &str, value: &Path, base: &Path) -> Option<PathBuf> {
        let path = absolute(&base.join(self.expand_home(value)));
        let text = value.to_string_lossy();
        let is_word = scalar::switch(&text).is_some()
            || ["", "null", "none", "undefined"].contains(&text.trim().to_lowercase().as_str());
        // What comes after the last variable may be still to be made.
        let names_variable = |path: &&Path| path.file_name().is_some_and(has_variable);
        let (suspect, cause) = match path
            .ancestors()
            .take(value.iter().count())
            .find(names_variable)
        {
            Some(part) => (part, "has a variable that was not expanded"),
            None if is_word => (path.as_path(), "is no path"),
            None => return Some(path),
        };
        if suspect.exists() && !text.trim().is_empty() {
            return Some(path);
        }
        // A client leaves a whole placeholder for a setting that the user has left empty, and
        // `off` turns some settings off.
        if !is_placeholder(&text)
            && (scalar::switch(&text) != Some(false) || name.to_lowercase().contains("db"))
        {
            let warning = format!("{name} is ignored: {text:?} {cause}. Correct or remove it");
            self.warnings.borrow_mut().push(warning);
        }
        None
    }

    /// Returns a warning for each setting that was ignored.
    pub(super) fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    /// Replaces a leading `~` with the home folder.
    pub fn expand_home(&self, path: &Path) -> PathBuf {
        files::expand_home(path, self.home.as_deref())
    }

    /// Returns the keys in the file that nothing has asked for, most likely misspelt.
    pub(super) fn unknown_keys(&self) -> Vec<String> {
        let asked = self.asked.borrow();
        let keys = self.entries.iter().map(|(key, _)| key);
        keys.filter(|key| !asked.contains(*key)).cloned().collect()
    }

    fn parsed<T>(
        &self,
        key: &str,
        also: &[&str],
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(Setting { text, place, .. }) = self.find(key, also) else {
            return Ok(None);
        };
        let refusal = || Error::Usage(format!("{place} is {text:?}. It must be {expected}"));
        parse(&text).map(Some).ok_or_else(refusal)
    }

    fn find(&self, key: &str, also: &[&str]) -> Option<Setting> {
        self.asked.borrow_mut().insert(key.to_owned());
        let ours = format!("LARDER_{}", key.to_ascii_uppercase());
        let mut names = std::iter::once(ours.as_str()).chain(also.iter().copied());
        let in_variable = names.find_map(|name| {
            Some(Setting {
                text: variable(name)?,
                place: name.to_owned(),
                in_file: false,
            })
        });
        in_variable.or_else(|| {
            let (_, text) = self
                .entries
                .iter()
                .find(|(name, text)| name == key && !text.is_empty())?;
            let place = format!("{key} in {}", self.file.display());
            Some(Setting {
                text: text.clone(),
                place,
                in_file: true,
            })
        })
    }
}

/// Reads a variable. A blank one counts as unset, as does a `${placeholder}` left unfilled.
pub fn variable(name: &str) -> Option<String> {
    let text = std::env::var(name).ok()?.trim().to_owned();
    (!text.is_empty() && !is_placeholder(&text)).then_some(text)
}

pub(super) fn is_placeholder(text: &str) -> bool {
    text.starts_with("${") && text.ends_with('}')
}

/// Says whether a file's name holds `$NAME`, `${…}`, `$(…)`, `%NAME%`, `{{…}}` or `{env:…}`.
pub(super) fn has_variable(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let starts_name = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_alphabetic() || "_{(".contains(first))
    };
    let is_name =
        |text: &str| starts_name(text) && text.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    let between_percents = name
        .split('%')
        .skip(1)
        .take(name.matches('%').count().saturating_sub(1));
    name.split('$').skip(1).any(starts_name)
        || between_percents.into_iter().any(is_name)
        || name.contains("{env:")
        || name.contains("{{")
}

pub(super) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Sets one key in the settings file, keeping the rest as its owner wrote it.
pub fn save_setting(file: &Path, key: &str, value: impl Into<toml_edit::Value>) -> Result<()> {
    let text = if file.is_file() {
        read_settings(file)?
    } else {
        String::new()
    };
    let mut document: toml_edit::DocumentMut =
        text.parse().map_err(|error| unreadable(file, error))?;
    let spelt = document
        .iter()
        .map(|(name, _)| name)
        .find(|name| normal_key(name) == key);
    let spelt = spelt.unwrap_or(key).to_owned();
    document[&spelt] = toml_edit::value(value);
    files::write_atomically(file, document.to_string().as_bytes(), Readers::Owner)
}

fn read_settings(file: &Path) -> Result<String> {
    let text = files::read_text(file).map_err(|error| Error::Usage(error.to_string()))?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn unreadable(file: &Path, error: impl ToString) -> Error {
    // The middle lines quote the file, which may hold a token.
    let error = error.to_string();
    let (place, cause) = (error.lines().next(), error.lines().last());
    Error::Usage(format!(
        "{}: {}: {}. Correct the file or move it away",
        file.display(),
        place.unwrap_or_default(),
        cause.unwrap_or_default(),
    ))
}

fn normal_key(key: &str) -> String {
    let key = key.trim().to_lowercase().replace('-', "_");
    key.strip_prefix("larder_").unwrap_or(&key).to_owned()
}

/// `[bear]` with `enabled = true` means `bear_enabled = true`. Top-level keys come first and win.
fn flatten(prefix: &str, table: toml::Table, entries: &mut Vec<(String, String)>) {
    let mut tables = Vec::new();
    for (key, value) in table {
        let key = format!("{prefix}{}", normal_key(&key));
        match value {
            toml::Value::Table(inner) => tables.push((key, inner)),
            value => entries.push((key, plain_text(&value))),
        }
    }
    for (key, inner) in tables {
        flatten(&format!("{key}_"), inner, entries);
    }
}

fn plain_text(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.trim().to_owned(),
        toml::Value::Array(items) => items.iter().map(plain_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
