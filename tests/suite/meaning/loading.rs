//! A model's settings, and the cache of its converted weights.

use std::fs;
use std::path::PathBuf;

use rstest::rstest;
use serde_json::{Value, json};

use super::{DEPLOYS, index, search, stored_vectors, with_model, write};
use crate::harness::{Sandbox, assert_mentions};

const POOLING: &str = "1_Pooling/config.json";
const PROMPTS: &str = "config_sentence_transformers.json";

/// The vectors of one text under a model that has this file of settings.
fn vectors_with(file: &str, settings: &Value) -> Vec<Vec<u8>> {
    let sandbox = with_model();
    sandbox.file(format!("model/{file}"), settings.to_string());
    write(&sandbox, &["Ship the car to the doctor with a banana"]);
    index(&sandbox);
    stored_vectors(&sandbox)
}

#[rstest]
#[case::cls(
    (POOLING, json!({"pooling_mode": "cls"})),
    (POOLING, json!({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false})),
)]
#[case::list(
    (POOLING, json!({"pooling_mode": ["cls"]})),
    (POOLING, json!({"pooling_mode_cls_token": true})),
)]
#[case::length(
    ("tokenizer_config.json", json!({"model_max_length": 6})),
    ("sentence_bert_config.json", json!({"max_seq_length": 6})),
)]
#[case::document_before_passage(
    (PROMPTS, json!({"prompts": {"passage": "fruit ", "document": "car "}})),
    (PROMPTS, json!({"prompts": {"passage": "car "}})),
)]
fn a_current_setting_does_what_its_older_form_does(
    #[case] current: (&str, Value),
    #[case] older: (&str, Value),
) {
    let vectors = vectors_with(current.0, &current.1);
    assert_eq!(vectors, vectors_with(older.0, &older.1));
    assert_ne!(
        vectors,
        vectors_with(POOLING, &json!({"pooling_mode": "mean"}))
    );
}

#[rstest]
#[case::max(POOLING, json!({"pooling_mode": "max"}), "max")]
#[case::older_max(POOLING, json!({"pooling_mode_max_tokens": true}), "max_tokens")]
#[case::joined(POOLING, json!({"pooling_mode": ["cls", "mean"]}), "cls")]
#[case::dense("modules.json", json!([{"type": "sentence_transformers.models.Dense"}]), "Dense")]
fn a_setting_that_is_not_supported_is_refused(
    #[case] file: &str,
    #[case] settings: Value,
    #[case] cause: &str,
) {
    let sandbox = with_model();
    sandbox.file(format!("model/{file}"), settings.to_string());
    let refused = sandbox.run(&["model", "index"]);
    assert_eq!(refused.code, 1);
    assert_mentions(&refused.stderr, &[file, cause, "not supported"]);
}

#[rstest]
#[case("hidden_size", 64, "shape")]
#[case("num_hidden_layers", 2, "encoder.layer.1")]
#[case("vocab_size", 1 << 40, "too large")]
#[case("intermediate_size", 0, "is 0")]
fn a_shape_that_the_weights_do_not_have_is_refused(
    #[case] name: &str,
    #[case] size: u64,
    #[case] cause: &str,
) {
    let sandbox = with_model();
    let config = fs::read(sandbox.root.join("model/config.json")).unwrap();
    let mut config: Value = serde_json::from_slice(&config).unwrap();
    config[name] = size.into();
    sandbox.file("model/config.json", config.to_string());
    let refused = sandbox.run(&["model", "index"]);
    assert_eq!(refused.code, 1);
    assert_mentions(&refused.stderr, &[cause]);
}

/// Indexes one memory, and returns the file of converted weights.
fn cached_weights(sandbox: &Sandbox) -> PathBuf {
    write(sandbox, &[DEPLOYS]);
    index(sandbox);
    let mut files = sandbox.files().into_iter();
    let is_cached = |path: &PathBuf| path.parent().unwrap().ends_with("models");
    let found = files.find(|(path, bytes)| is_cached(path) && !bytes.is_empty());
    found.unwrap().0
}

#[rstest]
#[case::flipped(|bytes: &mut Vec<u8>| bytes[100] ^= 1)]
#[case::cut(|bytes: &mut Vec<u8>| bytes.truncate(100))]
#[case::emptied(Vec::clear)]
fn damaged_converted_weights_are_made_again(#[case] damage: fn(&mut Vec<u8>)) {
    let sandbox = with_model();
    let file = cached_weights(&sandbox);
    let sound = fs::read(&file).unwrap();
    let mut damaged = sound.clone();
    damage(&mut damaged);
    fs::write(&file, damaged).unwrap();
    assert_eq!(search(&sandbox, &["ship"]), [DEPLOYS]);
    assert_eq!(fs::read(&file).unwrap(), sound);
}

#[test]
fn the_model_works_where_its_cache_may_not_or_cannot_be_written() {
    let sandbox = with_model();
    let folder = cached_weights(&sandbox).parent().unwrap().to_owned();
    fs::remove_dir_all(&folder).unwrap();
    assert_eq!(search(&sandbox, &["ship", "--read-only"]), [DEPLOYS]);
    assert!(!folder.exists());
    fs::write(&folder, "a file is in the way").unwrap();
    assert_eq!(search(&sandbox, &["ship"]), [DEPLOYS]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_server_maps_the_converted_weights() {
    let sandbox = with_model();
    let file = cached_weights(&sandbox);
    let mut server = sandbox.serve(&[]);
    assert_eq!(server.search_ids("ship").len(), 1);
    let maps = fs::read_to_string(format!("/proc/{}/maps", server.child.id())).unwrap();
    assert_mentions(&maps, &[file.to_str().unwrap()]);
}
