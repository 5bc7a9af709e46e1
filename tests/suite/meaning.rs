//! Search by meaning, with a tiny model. `tests/e2e/meaning.py` tries a real one.

mod fetching;
mod loading;
mod tiny_model;

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::{Client, Sandbox};

const DEPLOYS: &str = "Deploys go through the release pipeline";
const CAR: &str = "The car needs new brakes";

fn with_model() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let folder = model_folder(&sandbox);
    tiny_model::write(&folder, 1);
    sandbox.set("LARDER_MODEL", folder);
    sandbox
}

fn model_folder(sandbox: &Sandbox) -> PathBuf {
    sandbox.root.join("model")
}

fn write(sandbox: &Sandbox, args: &[&str]) -> String {
    let written = sandbox.json(&[&["write"], args].concat());
    written["id"].as_str().unwrap().to_owned()
}

/// How many texts `larder model index` had to embed.
fn index(sandbox: &Sandbox) -> u64 {
    sandbox.json(&["model", "index"])["embedded"]
        .as_u64()
        .unwrap()
}

fn titles(reply: &Value) -> Vec<String> {
    let hits = reply["results"].as_array().unwrap().iter();
    hits.map(|hit| hit["title"].as_str().unwrap().to_owned())
        .collect()
}

fn search(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    titles(&sandbox.json(&[&["search"], args].concat()))
}

fn wait_for_vectors(server: &mut Client) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while server.call("memory_stats", json!({}))["model"]["pending"] != 0 {
        assert!(Instant::now() < deadline, "the server never caught up");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn stored_vectors(sandbox: &Sandbox) -> Vec<Vec<u8>> {
    let db = rusqlite::Connection::open(sandbox.store()).unwrap();
    let mut select = db.prepare("SELECT passages FROM vectors").unwrap();
    let rows = select.query_map([], |row| row.get(0)).unwrap();
    rows.map(Result::unwrap).collect()
}

#[test]
fn a_memory_is_found_by_its_words_at_once_and_by_its_meaning_once_indexed() {
    let sandbox = with_model();
    write(&sandbox, &[DEPLOYS]);
    write(&sandbox, &[CAR]);
    assert_eq!(sandbox.json(&["stats"])["model"]["pending"], 2);
    assert_eq!(search(&sandbox, &["pipeline"]), [DEPLOYS]);
    assert_eq!(search(&sandbox, &["How do we ship?"]), [""; 0]);

    assert_eq!(index(&sandbox), 2);
    assert_eq!(index(&sandbox), 0);
    let model = &sandbox.json(&["stats"])["model"];
    assert_eq!(
        (&model["indexed"], &model["pending"]),
        (&json!(2), &json!(0))
    );
    let reply = sandbox.json(&["search", "How do we ship?"]);
    assert_eq!(reply["mode"], "hybrid");
    assert_eq!(titles(&reply), [DEPLOYS]);

    write(&sandbox, &["Nightly rollout of the zeppelin"]);
    assert_eq!(search(&sandbox, &["zeppelin automobile"]).len(), 2);
}

#[test]
fn without_a_model_nothing_changes() {
    let sandbox = Sandbox::new();
    write(&sandbox, &[DEPLOYS]);
    let searched = sandbox.run(&["--json", "search", "pipeline"]);
    assert!(searched.stdout.contains(r#""mode":"fts""#), "{searched:?}");
    assert_eq!(searched.stderr, "");
    let indexed = sandbox.run(&["model", "index"]);
    assert_eq!(indexed.code, 1);
    assert!(indexed.stderr.contains("larder model fetch"), "{indexed:?}");
}

#[test]
fn reading_and_indexing_create_no_store() {
    let sandbox = with_model();
    assert_eq!(search(&sandbox, &["ship"]), [""; 0]);
    assert_eq!(index(&sandbox), 0);
    assert!(!sandbox.store().exists());
}

#[test]
fn a_server_catches_up_with_its_own_writes_and_those_of_others() {
    let sandbox = with_model();
    let id = write(&sandbox, &[DEPLOYS]);
    let mut server = sandbox.serve(&[]);
    server.call("memory_write", json!({"content": CAR, "store": "global"}));
    wait_for_vectors(&mut server);
    let ask =
        |server: &mut Client, query| titles(&server.call("memory_search", json!({"query": query})));
    assert_eq!(ask(&mut server, "ship"), [DEPLOYS]);
    assert_eq!(ask(&mut server, "vehicle"), [CAR]);

    write(
        &sandbox,
        &["See a doctor", "--title", "Health", "--id", &id],
    );
    assert_eq!(ask(&mut server, "ship"), [""; 0]);
    wait_for_vectors(&mut server);
    assert_eq!(ask(&mut server, "physician"), ["Health"]);
    sandbox.json(&["delete", &id, "--hard"]);
    assert_eq!(ask(&mut server, "physician"), [""; 0]);
}

#[test]
fn a_running_server_sees_the_vectors_of_a_rebuild() {
    let sandbox = with_model();
    write(&sandbox, &[DEPLOYS]);
    index(&sandbox);
    let mut server = sandbox.serve(&["--read-only"]);
    assert_eq!(server.search_ids("ship").len(), 1);
    let id = write(&sandbox, &[CAR]);
    sandbox.json(&["model", "index", "--rebuild"]);
    assert_eq!(server.search_ids("vehicle"), [id]);
}

#[test]
fn vectors_that_cannot_be_read_are_not_called_damaged() {
    let sandbox = with_model();
    write(&sandbox, &[DEPLOYS]);
    index(&sandbox);
    let db = rusqlite::Connection::open(sandbox.store()).unwrap();
    db.execute_batch("ALTER TABLE vectors RENAME passages TO other")
        .unwrap();
    let reply = sandbox.json(&["search", "pipeline"]);
    assert_eq!(titles(&reply), [DEPLOYS]);
    let warning = reply["warnings"][0].as_str().unwrap();
    assert!(
        warning.contains("no such column") && !warning.contains("damaged"),
        "{warning}"
    );
}

#[test]
fn only_a_change_of_text_or_model_needs_new_vectors() {
    let mut sandbox = with_model();
    let id = write(&sandbox, &[DEPLOYS]);
    index(&sandbox);
    write(&sandbox, &[DEPLOYS, "--importance", "0.9"]);
    assert_eq!(index(&sandbox), 0);
    write(&sandbox, &[DEPLOYS, "--id", &id, "--title", "Vehicle"]);
    assert_eq!(index(&sandbox), 1);
    assert_eq!(search(&sandbox, &["automobile"]), ["Vehicle"]);

    let moved = sandbox.root.join("moved");
    fs::rename(model_folder(&sandbox), &moved).unwrap();
    sandbox.set("LARDER_MODEL", &moved);
    assert_eq!(index(&sandbox), 0);

    tiny_model::write(&moved, 2);
    assert_eq!(sandbox.json(&["stats"])["model"]["pending"], 1);
    assert_eq!(search(&sandbox, &["automobile"]), [""; 0]);
    assert_eq!(index(&sandbox), 1);
    assert_eq!(stored_vectors(&sandbox).len(), 1);
}

#[test]
fn a_deleted_memory_is_not_found_and_a_hard_delete_takes_its_vector() {
    let mut sandbox = with_model();
    let id = write(&sandbox, &[DEPLOYS]);
    index(&sandbox);
    sandbox.json(&["delete", &id]);
    assert_eq!(search(&sandbox, &["ship"]), [""; 0]);
    sandbox.json(&["restore", &id]);
    assert_eq!(search(&sandbox, &["ship"]), [DEPLOYS]);

    let vector = stored_vectors(&sandbox).remove(0);
    sandbox.set("LARDER_MODEL", "off");
    sandbox.json(&["delete", &id, "--hard"]);
    let file = fs::read(sandbox.store()).unwrap();
    assert!(!file.windows(vector.len()).any(|bytes| bytes == vector));
    assert_eq!(stored_vectors(&sandbox).len(), 0);
}

#[test]
fn filters_apply_before_the_nearest_are_picked() {
    let sandbox = with_model();
    let mut crowd: Vec<Value> = (0..300)
        .map(|n| json!({"content": format!("rollout {n}")}))
        .collect();
    crowd.push(
        json!({"content": "deploys by car", "scope": "ops/eu", "tags": ["t"], "kind": "fact"}),
    );
    let export = sandbox.file("crowd.json", json!({"memories": crowd}).to_string());
    sandbox.json(&["import", export.to_str().unwrap()]);
    index(&sandbox);
    let mut server = sandbox.serve(&[]);
    let mut ask = |filter: &str, value: Value| {
        titles(&server.call("memory_search", json!({"query": "ship", filter: value})))
    };
    assert_eq!(ask("scope", json!("ops")), ["deploys by car"]);
    assert_eq!(ask("tags", json!(["t"])), ["deploys by car"]);
    assert_eq!(ask("kind", json!("fact")), ["deploys by car"]);
    assert_eq!(ask("store", json!("global")), [""; 0]);
    assert_eq!(ask("literal", json!(true)), [""; 0]);

    let mut seen = std::collections::BTreeSet::new();
    for offset in (0..100).step_by(10) {
        let page = ask("offset", json!(offset));
        assert!(page.into_iter().all(|title| seen.insert(title)));
    }
    assert_eq!(seen.len(), 100);
}

#[test]
fn an_exact_code_comes_before_a_closer_meaning() {
    let sandbox = with_model();
    let exact = "E0502 in the car, the doctor, the banana, the fruit and the password modules";
    write(&sandbox, &[exact]);
    write(&sandbox, &["borrow lifetime"]);
    index(&sandbox);
    assert_eq!(search(&sandbox, &["E0502"]), [exact, "borrow lifetime"]);
}

#[test]
fn a_long_text_is_found_by_its_last_passage_and_shows_it() {
    let sandbox = with_model();
    let text = "The car is red and nobody minds. ".repeat(80) + "\n\nAsk the physician first.";
    write(&sandbox, &[&text]);
    index(&sandbox);
    let reply = sandbox.json(&["search", "doctor"]);
    assert!(
        reply["results"][0]["excerpt"]
            .as_str()
            .unwrap()
            .contains("physician"),
        "{reply}"
    );
}

#[test]
fn the_block_takes_what_is_meant_and_nothing_unrelated() {
    let sandbox = with_model();
    write(&sandbox, &[DEPLOYS]);
    write(&sandbox, &[CAR]);
    index(&sandbox);
    let block = sandbox.json(&["context", "How do we ship?"]);
    assert_eq!(block["count"], 1);
    assert!(block["context"].as_str().unwrap().contains(DEPLOYS));
    assert_eq!(sandbox.json(&["context", "banana bread"])["count"], 0);
    assert_eq!(sandbox.json(&["context", "unheard of"])["count"], 0);
}

#[rstest]
#[case::no_weights("model.safetensors", None)]
#[case::bad_weights("model.safetensors", Some("rubbish"))]
#[case::bad_tokenizer("tokenizer.json", Some("{}"))]
#[case::bad_config("config.json", Some(""))]
fn a_damaged_model_falls_back_to_words_with_one_warning(
    #[case] file: &str,
    #[case] content: Option<&str>,
) {
    let sandbox = with_model();
    write(&sandbox, &[DEPLOYS]);
    index(&sandbox);
    let path = model_folder(&sandbox).join(file);
    content
        .map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text))
        .unwrap();

    let log = sandbox.root.join("log");
    let mut command = sandbox.command(&[]);
    command.stderr(fs::File::create(&log).unwrap());
    let mut server = Client::start(command);
    server.initialize();
    server.call("memory_write", json!({"content": CAR}));
    for _ in 0..3 {
        let reply = server.call("memory_search", json!({"query": "pipeline"}));
        assert_eq!(reply["mode"], "fts");
        assert_eq!(titles(&reply), [DEPLOYS]);
    }
    let error = server.call("memory_stats", json!({}))["model"]["error"].to_string();
    assert!(error.contains(file), "{error}");
    let log = fs::read_to_string(log).unwrap();
    assert!(log.lines().count() == 1 && log.contains(file), "{log}");

    assert_eq!(sandbox.run(&["model", "index"]).code, 1);
    assert!(sandbox.run(&["doctor"]).stdout.contains(file));
}

#[test]
fn writes_and_hooks_never_open_the_model() {
    let mut sandbox = Sandbox::new();
    sandbox.set("LARDER_MODEL", "no such folder");
    assert_eq!(sandbox.run(&["write", DEPLOYS]).stderr, "");
    let prompt = json!({"prompt": "the release pipeline", "session_id": "s"}).to_string();
    let hook = sandbox.run_with_input(&["hook", "prompt"], prompt);
    assert!(
        hook.stdout.contains(DEPLOYS) && hook.stderr.is_empty(),
        "{hook:?}"
    );
    assert!(
        sandbox
            .run(&["search", "pipeline"])
            .stderr
            .contains("no such folder")
    );
}

#[test]
fn notes_are_found_by_meaning_too() {
    let mut sandbox = with_model();
    let note = sandbox.file("vault/Garage.md", CAR);
    sandbox.set("LARDER_OBSIDIAN_VAULT", note.parent().unwrap());
    assert_eq!(index(&sandbox), 1);
    let reply = sandbox
        .serve(&[])
        .call("search_unified", json!({"query": "automobile"}));
    assert_eq!(reply["results"][0]["id"], "obsidian:Garage.md");
}

#[test]
fn a_note_keeps_its_vectors_until_its_text_changes() {
    let mut sandbox = with_model();
    let note = sandbox.file("vault/Garage.md", CAR);
    sandbox.set("LARDER_OBSIDIAN_VAULT", note.parent().unwrap());
    assert_eq!(index(&sandbox), 1);

    fs::remove_file(&note).unwrap();
    fs::write(&note, CAR).unwrap();
    assert_eq!(search(&sandbox, &["automobile"]), ["Garage"]);
    assert_eq!(index(&sandbox), 0);

    fs::write(&note, DEPLOYS).unwrap();
    assert_eq!(search(&sandbox, &["automobile"]), [""; 0]);
    assert_eq!(index(&sandbox), 1);
}

#[test]
fn the_vectors_of_a_released_store_are_used_as_they_are() {
    let sandbox = with_model();
    let released = include_bytes!("../fixtures/0.2.0/vectors.db");
    sandbox.file(sandbox.store(), released);
    assert_eq!(search(&sandbox, &["How do we ship?"]), [DEPLOYS]);
    assert_eq!(index(&sandbox), 0);
}

#[test]
fn the_vectors_of_an_earlier_encoder_are_kept_until_they_are_made_again() {
    let sandbox = with_model();
    let released = include_bytes!("../fixtures/0.1.0/vectors.db");
    sandbox.file(sandbox.store(), released);
    let before = stored_vectors(&sandbox);
    assert_eq!(search(&sandbox, &["pipeline"]), [DEPLOYS]);
    assert_eq!((before.len(), stored_vectors(&sandbox)), (2, before));

    let mut server = sandbox.serve(&[]);
    wait_for_vectors(&mut server);
    let reply = server.call("memory_search", json!({"query": "How do we ship?"}));
    assert_eq!(titles(&reply), [DEPLOYS]);
}

#[test]
fn a_cue_counts_for_the_meaning_of_its_memory() {
    let sandbox = with_model();
    let id = write(&sandbox, &["See a doctor"]);
    write(&sandbox, &[DEPLOYS]);
    assert_eq!(index(&sandbox), 2);
    assert_eq!(search(&sandbox, &["automobile"]), [""; 0]);

    write(&sandbox, &["--id", &id, "--when", "ask:car"]);
    assert_eq!(index(&sandbox), 1);
    assert_eq!(search(&sandbox, &["automobile"]), ["See a doctor"]);

    write(&sandbox, &["--id", &id, "--when", ""]);
    assert_eq!(search(&sandbox, &["automobile"]), [""; 0]);
}
