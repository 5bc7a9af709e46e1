//! A BERT small enough for unoptimised code. Its weights are random, but the words of one
//! concept share a vector and other words have none, so what it finds alike is known.

use std::fs;
use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Map, json};

const WIDTH: usize = 32;
const POSITIONS: usize = 48;
const CONCEPTS: [&str; 7] = [
    "[CLS] [SEP]",
    "ship deploys rollout",
    "car automobile vehicle",
    "doctor physician",
    "password secrets credentials",
    "banana fruit",
    "e0502 borrow lifetime",
];

pub fn write(folder: &Path, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut noise = |count| -> Vec<f32> { (0..count).map(|_| random.f32() - 0.5).collect() };

    let mut vocabulary = Map::from_iter([("[UNK]".to_owned(), json!(0))]);
    let mut words = vec![0.0; WIDTH];
    for (index, concept) in CONCEPTS.iter().enumerate() {
        // Four dimensions of its own keep each concept apart from the others.
        let mut vector = vec![0.0; WIDTH];
        let (a, b) = (noise(1)[0] + 1.0, noise(1)[0]);
        vector[index * 4..][..4].copy_from_slice(&[a, -a, b, -b]);
        for word in concept.split(' ') {
            vocabulary.insert(word.to_owned(), json!(vocabulary.len()));
            words.extend(&vector);
        }
    }

    let mut tensors = Vec::new();
    let mut add = |name: String, shape: &[usize], mut values: Vec<f32>| {
        values.resize(shape.iter().product(), 0.0);
        let bytes: Vec<u8> = values.into_iter().flat_map(f32::to_le_bytes).collect();
        tensors.push((name, shape.to_vec(), bytes));
    };
    for (name, rows, values) in [
        ("word", vocabulary.len(), words),
        ("position", POSITIONS, Vec::new()),
        ("token_type", 2, Vec::new()),
    ] {
        add(
            format!("embeddings.{name}_embeddings.weight"),
            &[rows, WIDTH],
            values,
        );
    }
    for name in [
        "embeddings",
        "encoder.layer.0.attention.output",
        "encoder.layer.0.output",
    ] {
        add(
            format!("{name}.LayerNorm.weight"),
            &[WIDTH],
            vec![1.0; WIDTH],
        );
        add(format!("{name}.LayerNorm.bias"), &[WIDTH], Vec::new());
    }
    for (name, values) in [
        ("attention.self.query", noise(WIDTH * WIDTH)),
        ("attention.self.key", noise(WIDTH * WIDTH)),
        ("attention.self.value", noise(WIDTH * WIDTH)),
        ("attention.output.dense", Vec::new()),
        ("intermediate.dense", noise(WIDTH * WIDTH)),
        ("output.dense", Vec::new()),
    ] {
        add(
            format!("encoder.layer.0.{name}.weight"),
            &[WIDTH, WIDTH],
            values,
        );
        add(format!("encoder.layer.0.{name}.bias"), &[WIDTH], Vec::new());
    }

    let config = json!({
        "model_type": "bert", "vocab_size": vocabulary.len(), "hidden_size": WIDTH,
        "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": WIDTH,
        "hidden_act": "gelu", "hidden_dropout_prob": 0.1, "max_position_embeddings": POSITIONS,
        "type_vocab_size": 2, "initializer_range": 0.02, "layer_norm_eps": 1e-12, "pad_token_id": 0,
    });
    let tokenizer = json!({
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    });
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
    let views = tensors.iter().map(|(name, shape, bytes)| {
        (
            name,
            TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap(),
        )
    });
    fs::write(
        folder.join("model.safetensors"),
        safetensors::serialize(views, None).unwrap(),
    )
    .unwrap();
}
