//! Text to unit vectors, with a BERT model on the CPU.

use std::ops::Range;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::BertModel;
use tokenizers::Tokenizer;

use super::folder::{Folder, Pooling, Prefixes, TOKENIZER, WEIGHTS, read_text};
use super::{ModelError, passages};

/// Tokens in one pass through the network: enough to keep the matrix kernels busy, and few
/// enough that the pass takes little memory.
const BATCH_TOKENS: usize = 384;
/// What a question is about shows in its opening, and every further token delays the search.
const QUERY_TOKENS: usize = 128;

pub struct Encoder {
    network: BertModel,
    tokenizer: Tokenizer,
    pooling: Pooling,
    prefixes: Prefixes,
    max_tokens: usize,
    /// The tokens left for a passage beside its prefix and the markers around it.
    passage_room: usize,
}

impl Encoder {
    pub fn load(folder: &Folder) -> Result<Self, ModelError> {
        let mut tokenizer = Tokenizer::from_bytes(read_text(&folder.path, TOKENIZER)?)
            .map_err(ModelError::in_file(TOKENIZER))?;
        tokenizer
            .with_padding(None)
            .with_truncation(None)
            .map_err(ModelError::in_file(TOKENIZER))?;
        let overhead = tokenizer
            .encode(folder.prefixes.passage.as_str(), true)
            .map_err(ModelError::in_file(TOKENIZER))?
            .len();
        if folder.max_tokens <= overhead {
            return Err(ModelError::new("its longest input has no room for text"));
        }

        let weights = [folder.path.join(WEIGHTS)];
        // SAFETY: the file must not shrink while it is mapped, which is only for as long as its
        // tensors are copied out below. A download replaces the file and never rewrites it.
        let network =
            unsafe { VarBuilder::from_mmaped_safetensors(&weights, DType::F32, &Device::Cpu) }
                .and_then(|tensors| BertModel::load(tensors, &folder.config))
                .map_err(ModelError::in_file(WEIGHTS))?;
        Ok(Self {
            network,
            tokenizer,
            pooling: folder.pooling,
            prefixes: folder.prefixes.clone(),
            max_tokens: folder.max_tokens,
            passage_room: folder.max_tokens - overhead,
        })
    }

    /// Cuts `text` into the byte ranges that are embedded one by one.
    pub fn split(&self, text: &str) -> Result<Vec<Range<usize>>, ModelError> {
        let tokens = self.tokenizer.encode(text, false);
        let tokens = tokens.map_err(ModelError::in_file(TOKENIZER))?;
        let starts: Vec<usize> = tokens.get_offsets().iter().map(|span| span.0).collect();
        Ok(passages::split(text, &starts, self.passage_room))
    }

    pub fn queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        let limit = self.max_tokens.min(QUERY_TOKENS);
        self.embed(&self.prefixes.query, texts, limit)
    }

    pub fn passages(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        self.embed(&self.prefixes.passage, texts, self.max_tokens)
    }

    fn embed(
        &self,
        prefix: &str,
        texts: &[&str],
        limit: usize,
    ) -> Result<Vec<Vec<f32>>, ModelError> {
        let inputs = texts
            .iter()
            .map(|text| self.tokens(&format!("{prefix}{text}"), limit))
            .collect::<Result<Vec<_>, _>>()?;
        // Texts of like length share a pass, so that little of it is spent on padding.
        let mut longest_first: Vec<usize> = (0..inputs.len()).collect();
        longest_first.sort_by_key(|&index| std::cmp::Reverse(inputs[index].len()));

        let mut vectors = vec![Vec::new(); inputs.len()];
        let mut rest = longest_first.as_slice();
        while let Some(&longest) = rest.first() {
            let width = inputs[longest].len();
            let (batch, later) = rest.split_at((BATCH_TOKENS / width).clamp(1, rest.len()));
            let rows: Vec<&[u32]> = batch.iter().map(|&index| &*inputs[index]).collect();
            let pooled = self.pass(&rows, width);
            for (&index, vector) in batch
                .iter()
                .zip(pooled.map_err(ModelError::in_file(WEIGHTS))?)
            {
                vectors[index] = unit(vector)?;
            }
            rest = later;
        }
        Ok(vectors)
    }

    /// Returns one to `limit` tokens. A text that is cut keeps the marker of its end.
    fn tokens(&self, text: &str, limit: usize) -> Result<Vec<u32>, ModelError> {
        let encoding = self.tokenizer.encode_fast(text, true);
        let encoding = encoding.map_err(ModelError::in_file(TOKENIZER))?;
        let (&last, body) = encoding.get_ids().split_last().unwrap_or((&0, &[]));
        Ok(body.iter().copied().take(limit - 1).chain([last]).collect())
    }

    fn pass(&self, rows: &[&[u32]], width: usize) -> candle_core::Result<Vec<Vec<f32>>> {
        let shape = (rows.len(), width);
        let mut ids = vec![0_u32; rows.len() * width];
        let mut mask = ids.clone();
        for (index, row) in rows.iter().enumerate() {
            ids[index * width..][..row.len()].copy_from_slice(row);
            mask[index * width..][..row.len()].fill(1);
        }
        let ids = Tensor::from_vec(ids, shape, &Device::Cpu)?;
        let mask = Tensor::from_vec(mask, shape, &Device::Cpu)?;
        let states = self
            .network
            .forward(&ids, &ids.zeros_like()?, Some(&mask))?;
        let pool = |(index, row): (usize, &&[u32])| {
            let counted = match self.pooling {
                Pooling::Mean => row.len(),
                Pooling::FirstToken => 1,
            };
            states.get(index)?.narrow(0, 0, counted)?.sum(0)?.to_vec1()
        };
        rows.iter().enumerate().map(pool).collect()
    }
}

fn unit(mut vector: Vec<f32>) -> Result<Vec<f32>, ModelError> {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
    if !length.is_normal() {
        return Err(ModelError::new(format!(
            "{WEIGHTS} is damaged: it yields vectors that are empty or not numbers"
        )));
    }
    vector.iter_mut().for_each(|x| *x /= length);
    Ok(vector)
}
