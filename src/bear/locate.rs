//! Finding Bear's database in a home folder.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::platform::Platform;

const GROUP_SUFFIX: &str = ".net.shinyfrog.bear";
const DEFAULT_GROUP: &str = "9K33E3U3T4.net.shinyfrog.bear";
const OLDER_PLACES: [&str; 2] = [
    "Documents/Application Data",
    "Library/Application Support/net.shinyfrog.bear",
];

/// Returns the named path, or else the first of the usual places that exists.
pub fn locate(named: Option<&Path>, home: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = named {
        return Ok(path.to_owned());
    }
    // A file that macOS hides is most likely there, and opening it gives the right advice.
    let may_exist = |path: &PathBuf| match fs::metadata(path) {
        Ok(_) => true,
        Err(error) => error.kind() == ErrorKind::PermissionDenied,
    };
    let found = home.and_then(|home| places(home).into_iter().find(may_exist));
    found.ok_or_else(|| {
        Error::NotFound(match Platform::CURRENT {
            Platform::MacOs => "Bear's database was not found under ~/Library. \
                 Install Bear and open it once, or set LARDER_BEAR_DB_PATH"
                .into(),
            _ => "Bear is off: it runs only on macOS, and no database path is given. \
                 Set LARDER_BEAR_DB_PATH to read a copy of its database"
                .into(),
        })
    })
}

/// Returns the places where Bear has kept its database, newest layout first.
fn places(home: &Path) -> Vec<PathBuf> {
    let groups = home.join("Library/Group Containers");
    let listed = fs::read_dir(&groups).into_iter().flatten().flatten();
    let mut others: Vec<PathBuf> = listed
        .filter(|entry| entry.file_name().to_string_lossy().ends_with(GROUP_SUFFIX))
        .map(|entry| entry.path())
        .collect();
    others.sort();
    let local = home.join("Library/Containers/net.shinyfrog.bear/Data");
    std::iter::once(groups.join(DEFAULT_GROUP))
        .chain(others)
        .map(|group| group.join("Application Data"))
        .chain(OLDER_PLACES.map(|place| local.join(place)))
        .map(|folder| folder.join("database.sqlite"))
        .collect()
}
