//! The `bear` toolset, against the stand-in Bear in `examples/stand_in_bear`.

#[path = "../../../examples/stand_in_bear/library.rs"]
mod library;
#[path = "../../../examples/stand_in_bear/request.rs"]
mod request;

mod reading;
mod writing;

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use crate::harness::{BINARY, Sandbox};

/// The stand-in's folder, as its owner and a test see it.
pub struct Bear {
    folder: PathBuf,
}

/// A sandbox with an empty Bear set up.
pub fn with_bear() -> (Sandbox, Bear) {
    let mut sandbox = Sandbox::new();
    let folder = sandbox.root.join("bear");
    fs::create_dir(&folder).unwrap();
    let program = Path::new(BINARY).with_file_name("examples/stand_in_bear");
    let program = program.with_extension(std::env::consts::EXE_EXTENSION);
    assert!(
        program.is_file(),
        "run plain `cargo test`, or `cargo build --examples` first"
    );
    let opener = [program.to_str().unwrap(), folder.to_str().unwrap()];
    sandbox.set("LARDER_BEAR_OPENER", shlex::try_join(opener).unwrap());
    let bear = Bear { folder };
    bear.db();
    sandbox.set("LARDER_BEAR_ENABLED", "true");
    sandbox.set("LARDER_BEAR_DB_PATH", bear.path());
    sandbox.set("LARDER_BEAR_TIMEOUT_MS", PATIENT);
    (sandbox, bear)
}

/// Timeouts in milliseconds, for a write that will be seen and for one that will not.
pub const PATIENT: &str = "20000";
pub const HASTY: &str = "50";

impl Bear {
    pub fn path(&self) -> PathBuf {
        self.folder.join("database.sqlite")
    }

    pub fn db(&self) -> Connection {
        library::open(&self.path()).unwrap()
    }

    pub fn add(&self, text: &str) -> String {
        library::create(&self.db(), text).unwrap()
    }

    /// Adds a note with a flag such as `ZTRASHED` set.
    pub fn add_flagged(&self, text: &str, column: &str) -> String {
        let id = self.add(text);
        self.flag(&id, column);
        id
    }

    pub fn flag(&self, id: &str, column: &str) {
        library::set_flag(&self.db(), id, column).unwrap();
    }

    pub fn edit(&self, id: &str, text: &str) {
        library::save(&self.db(), id, text).unwrap();
    }

    pub fn text(&self, id: &str) -> String {
        library::text(&self.db(), id).unwrap()
    }

    /// The ids of the notes outside the trash, oldest first.
    pub fn notes(&self) -> Vec<String> {
        self.column("SELECT ZUNIQUEIDENTIFIER FROM ZSFNOTE WHERE ZTRASHED IS NOT 1")
    }

    #[track_caller]
    pub fn only_text(&self) -> String {
        let notes = self.notes();
        assert_eq!(notes.len(), 1);
        self.text(&notes[0])
    }

    /// Every tag that Bear has ever seen.
    pub fn tags(&self) -> Vec<String> {
        self.column("SELECT ZTITLE FROM ZSFNOTETAG ORDER BY 1")
    }

    /// What the stand-in does with its next URLs.
    pub fn script(&self, behaviours: &[&str]) {
        fs::write(self.folder.join("script"), behaviours.join("\n")).unwrap();
    }

    /// Every URL so far, all of which must have been well formed.
    #[track_caller]
    pub fn urls(&self) -> Vec<String> {
        assert_eq!(self.lines("errors"), [""; 0]);
        self.lines("urls")
    }

    /// Applies the URLs that were held back.
    pub fn catch_up(&self) {
        for url in self.lines("held") {
            request::apply(&self.path(), &url).unwrap();
        }
        fs::write(self.folder.join("held"), "").unwrap();
    }

    fn lines(&self, file: &str) -> Vec<String> {
        let text = fs::read_to_string(self.folder.join(file)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    fn column(&self, sql: &str) -> Vec<String> {
        let db = self.db();
        let mut statement = db.prepare(sql).unwrap();
        let rows = statement.query_map([], |row| row.get(0)).unwrap();
        rows.map(Result::unwrap).collect()
    }
}
