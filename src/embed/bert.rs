//! The BERT encoder (Devlin et al. 2019), for inference on the CPU.
//!
//! Nearly all its time goes into the dense layers, so those multiply bytes: the weights have a
//! scale for each output, and the inputs get one for each token. The rest is in `f32`. Texts are
//! laid end to end, with no padding, and a text's vector does not depend on its neighbours.

use std::ops::Range;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, QuantParams};
use rten_tensor::NdTensorView;
use rten_tensor::prelude::*;

use super::folder::{CONFIG, Config, Folder, TOKENIZER};
use super::weights::{Cache, FileLayout, Floats, MAX_FACTOR, Rows, Weights};
use super::{ModelError, math};

pub struct Bert {
    config: Config,
    weights: Weights,
    words: Rows,
    positions: Rows,
    token_types: Rows,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Dense,
    key: Dense,
    value: Dense,
    attention_output: Dense,
    attention_norm: Norm,
    intermediate: Dense,
    output: Dense,
    output_norm: Norm,
}

struct Dense {
    /// One row for each output.
    weight: Rows,
    bias: Floats,
}

struct Norm {
    weight: Floats,
    bias: Floats,
}

impl Layer {
    fn new(layout: &mut FileLayout, index: usize, config: &Config) -> Self {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        Self {
            query: Dense::new(layout, &name("attention.self.query"), [width, width]),
            key: Dense::new(layout, &name("attention.self.key"), [width, width]),
            value: Dense::new(layout, &name("attention.self.value"), [width, width]),
            attention_output: Dense::new(layout, &name("attention.output.dense"), [width, width]),
            attention_norm: Norm::new(layout, &name("attention.output"), width),
            intermediate: Dense::new(layout, &name("intermediate.dense"), [inner, width]),
            output: Dense::new(layout, &name("output.dense"), [width, inner]),
            output_norm: Norm::new(layout, &name("output"), width),
        }
    }
}

impl Dense {
    fn new(layout: &mut FileLayout, name: &str, shape: [usize; 2]) -> Self {
        Self {
            weight: layout.rows(format!("{name}.weight"), shape, MAX_FACTOR),
            bias: layout.floats(format!("{name}.bias"), shape[0]),
        }
    }
}

impl Norm {
    fn new(layout: &mut FileLayout, name: &str, width: usize) -> Self {
        Self {
            weight: layout.floats(format!("{name}.LayerNorm.weight"), width),
            bias: layout.floats(format!("{name}.LayerNorm.bias"), width),
        }
    }
}

impl Bert {
    pub fn load(folder: &Folder, cache: &Cache) -> Result<Self, ModelError> {
        // The matrix crate would spread each product over all cores, which wastes CPU time and
        // takes the machine from its user. Callers that want more cores run several passes.
        let _ = rayon::ThreadPoolBuilder::new()
            .num_threads(1)
            .build_global();

        let config = folder.config.clone();
        let mut layout = FileLayout::default();
        let mut table = |name: &str, height: usize| {
            let name = format!("embeddings.{name}_embeddings.weight");
            layout.rows(name, [height, config.hidden_size], i8::MAX)
        };
        Ok(Self {
            words: table("word", config.vocab_size),
            positions: table("position", config.max_position_embeddings),
            token_types: table("token_type", config.type_vocab_size),
            norm: Norm::new(&mut layout, "embeddings", config.hidden_size),
            layers: (0..config.num_hidden_layers)
                .map(|index| Layer::new(&mut layout, index, &config))
                .collect(),
            weights: Weights::open(folder, &layout, cache)?,
            config,
        })
    }

    pub fn width(&self) -> usize {
        self.config.hidden_size
    }

    /// Returns the final state of each token of each text, end to end. Each text has from one to
    /// `max_position_embeddings` tokens.
    pub fn forward(&self, texts: &[&[u32]]) -> Result<Vec<f32>, ModelError> {
        let mut states = self.look_up(texts)?;
        self.normalise(&self.norm, &mut states);
        let mut products = Products::default();
        let [mut queries, mut keys, mut values, mut inner, mut update] = Default::default();
        for layer in &self.layers {
            products.set_input(&states, self.width());
            products.apply(&self.weights, &layer.query, &mut queries);
            products.apply(&self.weights, &layer.key, &mut keys);
            products.apply(&self.weights, &layer.value, &mut values);
            self.attend(texts, [&queries, &keys, &values], &mut inner);
            products.set_input(&inner, self.width());
            products.apply(&self.weights, &layer.attention_output, &mut update);
            add(&mut states, &update);
            self.normalise(&layer.attention_norm, &mut states);

            products.set_input(&states, self.width());
            products.apply(&self.weights, &layer.intermediate, &mut inner);
            math::activate(self.config.hidden_act, &mut inner);
            products.set_input(&inner, self.config.intermediate_size);
            products.apply(&self.weights, &layer.output, &mut update);
            add(&mut states, &update);
            self.normalise(&layer.output_norm, &mut states);
        }
        Ok(states)
    }

    fn look_up(&self, texts: &[&[u32]]) -> Result<Vec<f32>, ModelError> {
        let width = self.width();
        let mut states = vec![0.0; texts.iter().map(|text| text.len() * width).sum()];
        let tokens = texts.iter().flat_map(|text| text.iter().enumerate());
        for (state, (position, &token)) in states.chunks_mut(width).zip(tokens) {
            let token = token as usize;
            if token >= self.config.vocab_size {
                let cause = format!("{TOKENIZER} has more tokens than {CONFIG} allows");
                return Err(ModelError::new(cause));
            }
            let rows = [
                (&self.words, token),
                (&self.positions, position),
                (&self.token_types, 0),
            ];
            for (table, row) in rows {
                let scale = self.weights.floats(&table.scales)[row];
                let values = &self.weights.values(table)[row * width..];
                for (x, &value) in state.iter_mut().zip(values) {
                    *x += scale * f32::from(value);
                }
            }
        }
        Ok(states)
    }

    fn normalise(&self, norm: &Norm, states: &mut [f32]) {
        let (weights, biases) = (
            self.weights.floats(&norm.weight),
            self.weights.floats(&norm.bias),
        );
        math::layer_norm(states, weights, biases, self.config.layer_norm_eps);
    }

    /// Lets each token of a text attend to all the tokens of that text, one head at a time.
    fn attend(&self, texts: &[&[u32]], inputs: [&Vec<f32>; 3], output: &mut Vec<f32>) {
        let width = self.width();
        let head_width = width / self.config.num_attention_heads;
        let executor = GemmExecutor::<f32>::new();
        let multiply =
            |a: NdTensorView<f32, 2>, b: NdTensorView<f32, 2>, alpha, out: &mut Vec<f32>| {
                out.resize(a.size(0) * b.size(1), 0.0);
                let options = GemmOptions {
                    alpha,
                    ..Default::default()
                };
                let (a, b) = (
                    GemmInputA::Unpacked(a.view()),
                    GemmInputB::Unpacked(b.view()),
                );
                executor.gemm(out, a, b, options).expect(SHAPES_AGREE);
            };
        let shape = [inputs[0].len() / width, width];
        let inputs = inputs.map(|input| NdTensorView::from_data(shape, input.as_slice()));
        output.resize(shape[0] * width, 0.0);
        let (mut scores, mut mixed) = (Vec::new(), Vec::new());
        for tokens in spans(texts) {
            for head in (0..width).step_by(head_width) {
                let part = (tokens.clone(), head..head + head_width);
                let [queries, keys, values] = inputs.each_ref().map(|all| all.slice(part.clone()));
                let scale = (head_width as f32).sqrt().recip();
                multiply(queries, keys.transposed(), scale, &mut scores);
                math::softmax(&mut scores, tokens.len());
                let shares = NdTensorView::from_data([tokens.len(); 2], scores.as_slice());
                multiply(shares, values, 1.0, &mut mixed);
                for (token, row) in tokens.clone().zip(mixed.chunks(head_width)) {
                    output[token * width + head..][..head_width].copy_from_slice(row);
                }
            }
        }
    }
}

const SHAPES_AGREE: &str = "the shapes were checked when the weights were converted";

/// Returns where each text's tokens are when the texts are laid end to end.
pub fn spans(texts: &[&[u32]]) -> impl Iterator<Item = Range<usize>> {
    texts.iter().scan(0, |end, text| {
        *end += text.len();
        Some(*end - text.len()..*end)
    })
}

fn add(states: &mut [f32], update: &[f32]) {
    states.iter_mut().zip(update).for_each(|(x, y)| *x += y);
}

/// Multiplies one input, rounded to bytes, by the weights of dense layers. The kernel is chosen
/// at run time: AVX-512 or AVX2 on x86, and i8mm, dot product or plain NEON on ARM.
#[derive(Default)]
struct Products {
    executor: GemmExecutor<u8, i8, i32>,
    bytes: Vec<u8>,
    /// Each token's input is `scale * (byte - zero)`.
    scales: Vec<f32>,
    zeros: Vec<u8>,
    sums: Vec<i32>,
}

impl Products {
    fn set_input(&mut self, input: &[f32], width: usize) {
        self.bytes.resize(input.len(), 0);
        let rows = input.chunks(width).zip(self.bytes.chunks_mut(width));
        (self.scales, self.zeros) = rows.map(|(row, bytes)| math::quantise(row, bytes)).unzip();
    }

    fn apply(&mut self, weights: &Weights, dense: &Dense, output: &mut Vec<f32>) {
        let (scales, biases) = (
            weights.floats(&dense.weight.scales),
            weights.floats(&dense.bias),
        );
        let (tokens, inputs, outputs) = (self.scales.len(), dense.weight.width, biases.len());
        let input = NdTensorView::from_data([tokens, inputs], self.bytes.as_slice());
        let weight = NdTensorView::from_data([outputs, inputs], weights.values(&dense.weight));
        let options = GemmOptions {
            a_quant: Some(QuantParams {
                zero_point: &self.zeros,
            }),
            ..Default::default()
        };
        // The buffer only grows, so that it is not cleared for every layer.
        self.sums.resize(self.sums.len().max(tokens * outputs), 0);
        let sums = &mut self.sums[..tokens * outputs];
        let (a, b) = (
            GemmInputA::Unpacked(input),
            GemmInputB::Unpacked(weight.transposed()),
        );
        self.executor.gemm(sums, a, b, options).expect(SHAPES_AGREE);

        output.resize(sums.len(), 0.0);
        let rows = sums.chunks(outputs).zip(output.chunks_mut(outputs));
        for ((sums, row), &scale) in rows.zip(&self.scales) {
            math::dequantise(sums, scale, scales, biases, row);
        }
    }
}
