//! A source's cache: how it is filled, and how notes leave it.

use std::fs;
use std::time::{Duration, Instant};

use super::{cache_holds, ids, search, with_vault};
use crate::harness::{Sandbox, assert_mentions};

fn cache_files(sandbox: &Sandbox, ending: &str) -> Vec<std::path::PathBuf> {
    let entries = fs::read_dir(sandbox.home.join(".cache/larder/sources")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.to_str().unwrap().ends_with(ending))
        .collect()
}

#[test]
fn a_search_answers_from_what_is_there_while_indexing_goes_on() {
    let mut sandbox = with_vault();
    sandbox.file("vault/Old.md", "walrus");
    sandbox.json(&["search", "walrus"]);
    // Holding the cache's lock makes indexing take for as long as the test likes.
    let lock = fs::File::open(&cache_files(&sandbox, ".lock")[0]).unwrap();
    lock.lock().unwrap();
    sandbox.file("vault/New.md", "walrus");
    sandbox.set("LARDER_INDEX_WAIT_MS", "200");
    let mut client = sandbox.serve(&[]);
    let reply = search(&mut client, "walrus");
    assert_eq!(reply["results"].as_array().unwrap().len(), 1);
    assert_mentions(
        &reply["warnings"].to_string(),
        &["obsidian", "more is coming"],
    );

    drop(lock);
    let deadline = Instant::now() + Duration::from_secs(120);
    while search(&mut client, "walrus").get("warnings").is_some() {
        assert!(Instant::now() < deadline, "indexing never ended");
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_eq!(ids(&mut client, "walrus").len(), 2);
}

#[test]
fn a_server_clears_deleted_notes_from_a_large_cache_after_the_search() {
    let sandbox = with_vault();
    let filler: String = (0..20_000).map(|number| format!("w{number} ")).collect();
    sandbox.file("vault/Filler.md", filler);
    let secret = sandbox.file("vault/Secret.md", "xyzzyplugh");
    let mut client = sandbox.serve(&[]);
    assert_eq!(ids(&mut client, "xyzzyplugh").len(), 1);
    assert!(cache_holds(&sandbox, "xyzzyplugh"));
    fs::remove_file(secret).unwrap();
    assert_eq!(ids(&mut client, "xyzzyplugh"), [""; 0]);
    let deadline = Instant::now() + Duration::from_secs(120);
    while cache_holds(&sandbox, "xyzzyplugh") {
        assert!(Instant::now() < deadline, "the text never left");
        std::thread::sleep(Duration::from_millis(500));
    }
    assert_eq!(ids(&mut client, "w19999").len(), 1);
}

#[test]
fn an_older_larders_cache_of_the_same_source_is_removed() {
    let sandbox = with_vault();
    sandbox.json(&["search", "walrus"]);
    let current = cache_files(&sandbox, ".db").remove(0);
    let (start, _) = current.to_str().unwrap().rsplit_once("-v").unwrap();
    let (older, newer) = (format!("{start}-v4.db"), format!("{start}-v999.1.db"));
    fs::copy(&current, &newer).unwrap();
    fs::rename(&current, &older).unwrap();
    sandbox.json(&["search", "walrus"]);
    assert!(!fs::exists(older).unwrap() && fs::exists(newer).unwrap());
}
