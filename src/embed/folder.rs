//! A model's folder, laid out as on the Hugging Face Hub: what the model is and how it
//! expects to be used. Reading this is cheap next to loading the weights.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use candle_transformers::models::bert::Config;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::ModelError;
use crate::files::decode_text;
use crate::model::digest;

pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
const POOLING: &str = "1_Pooling/config.json";
const LENGTH: &str = "sentence_bert_config.json";
const PROMPTS: &str = "config_sentence_transformers.json";
pub const OPTIONAL_FILES: [&str; 3] = [POOLING, LENGTH, PROMPTS];

/// Raise this when a text would get other vectors than before from the same model.
const VECTOR_VERSION: u32 = 1;

/// No file of e5-small-v2 mentions its prefixes, so a copy under another name is known by this.
const E5_SMALL_V2_WEIGHTS: &str =
    "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pooling {
    Mean,
    FirstToken,
}

/// What a model was trained to see before each kind of text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Prefixes {
    pub query: String,
    pub passage: String,
}

#[derive(Debug)]
pub struct Folder {
    pub path: PathBuf,
    /// A digest of everything that decides the vectors. Where the folder lies is no part of it.
    pub identity: String,
    pub config: Config,
    pub pooling: Pooling,
    pub prefixes: Prefixes,
    pub max_tokens: usize,
}

impl Folder {
    pub fn read(path: &Path) -> Result<Self, ModelError> {
        if !path.is_dir() {
            return Err(ModelError::new("there is no such folder"));
        }
        let config = read_config(path)?;
        let weights = checksum(path, WEIGHTS)?;
        let prefixes = read_prefixes(path, &weights)?;
        let pooling = match read_json(path, POOLING)?["pooling_mode_cls_token"].as_bool() {
            Some(true) => Pooling::FirstToken,
            _ => Pooling::Mean,
        };
        let max_tokens = read_json(path, LENGTH)?["max_seq_length"]
            .as_u64()
            .map_or(usize::MAX, |length| length as usize)
            .min(config.max_position_embeddings);
        let facts = format!(
            "{VECTOR_VERSION}\n{weights}\n{}\n{}\n{}\n{}\n{max_tokens}\n{}",
            checksum(path, CONFIG)?,
            checksum(path, TOKENIZER)?,
            prefixes.query,
            prefixes.passage,
            pooling == Pooling::Mean,
        );
        Ok(Self {
            path: path.to_owned(),
            identity: digest(facts)[..16].to_owned(),
            config,
            pooling,
            prefixes,
            max_tokens,
        })
    }
}

/// Reads the network's shape, if it is of a kind that we can run.
pub fn read_config(folder: &Path) -> Result<Config, ModelError> {
    let json = read_json(folder, CONFIG)?;
    if json.is_null() {
        return Err(ModelError::new(format!("{CONFIG} is missing")));
    }
    if let Some(kind) = json["model_type"].as_str().filter(|kind| *kind != "bert") {
        return Err(ModelError::new(format!(
            "it is of type {kind:?}, and only BERT models are supported"
        )));
    }
    let config: Config = serde_json::from_value(json).map_err(ModelError::in_file(CONFIG))?;
    let heads = config.num_attention_heads;
    if config.hidden_size == 0 || heads == 0 || !config.hidden_size.is_multiple_of(heads) {
        return Err(ModelError::new(format!(
            "{CONFIG}: hidden_size is not a multiple of num_attention_heads"
        )));
    }
    Ok(config)
}

fn read_prefixes(folder: &Path, weights_digest: &str) -> Result<Prefixes, ModelError> {
    let json = read_json(folder, PROMPTS)?;
    let prompt = |name: &str| json["prompts"][name].as_str().map(str::to_owned);
    let stated = Prefixes {
        query: prompt("query").unwrap_or_default(),
        passage: (prompt("passage").or_else(|| prompt("document"))).unwrap_or_default(),
    };
    let is_e5 = weights_digest == E5_SMALL_V2_WEIGHTS || is_named_e5(folder);
    if is_e5 && stated == Prefixes::default() {
        return Ok(Prefixes {
            query: "query: ".into(),
            passage: "passage: ".into(),
        });
    }
    Ok(stated)
}

/// In the Hub's cache the name is two levels up: `models--intfloat--e5-base/snapshots/<commit>`.
fn is_named_e5(folder: &Path) -> bool {
    folder.iter().rev().take(3).any(|name| {
        let name = name.to_string_lossy().to_lowercase();
        ["e5-small", "e5-base", "e5-large"]
            .iter()
            .any(|family| name.contains(family))
    })
}

/// Reads a file's JSON, or gives null when there is no such file.
pub fn read_json(folder: &Path, name: &str) -> Result<Value, ModelError> {
    if !folder.join(name).exists() {
        return Ok(Value::Null);
    }
    serde_json::from_str(&read_text(folder, name)?).map_err(ModelError::in_file(name))
}

pub fn read_text(folder: &Path, name: &str) -> Result<String, ModelError> {
    let bytes = fs::read(folder.join(name)).map_err(ModelError::in_file(name))?;
    decode_text(&bytes).map_err(ModelError::in_file(name))
}

/// Computes the SHA-256 of one of a folder's files, in hexadecimal.
pub fn checksum(folder: &Path, name: &str) -> Result<String, ModelError> {
    let mut file = File::open(folder.join(name)).map_err(ModelError::in_file(name))?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer).map_err(ModelError::in_file(name))? {
            0 => return Ok(hex(&hasher.finalize())),
            length => hasher.update(&buffer[..length]),
        }
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
