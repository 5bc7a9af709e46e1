//! A model's weights at a byte each, converted once and kept in a file that every process maps.
//!
//! The file is private to this machine and has no index. It holds the tensors in the order in
//! which `FileLayout` was asked for them, and then the SHA-256 of all that.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use memmap2::{Mmap, MmapMut};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use sha2::{Digest, Sha256};

use super::folder::{Folder, WEIGHTS};
use super::{ModelError, packed};
use crate::files::{self, Readers};

/// Raise this when the file's layout or its rounding changes.
const FORMAT: u32 = 1;
const CHECKSUM_BYTES: usize = 32;
const ALIGNMENT: usize = 64;

/// The largest weight in a matrix product. AVX2 adds two products of bytes in 16 bits, which
/// anything larger could overflow. Other CPUs keep to it too, so that they get the same vectors.
pub const MAX_FACTOR: i8 = 64;

/// Where converted weights are kept.
pub struct Cache<'a> {
    pub folder: &'a Path,
    pub may_write: bool,
}

/// The place of a list of numbers that is kept in full precision.
#[derive(Clone)]
pub struct Floats(Range<usize>);

/// The place of a matrix of bytes, each row of which has a scale.
#[derive(Clone)]
pub struct Rows {
    values: Range<usize>,
    pub scales: Floats,
    pub width: usize,
}

/// Gives each tensor that a network asks for its place in the file.
#[derive(Default)]
pub struct FileLayout {
    tensors: Vec<(String, Tensor)>,
    size: usize,
}

enum Tensor {
    Floats(Floats),
    Rows { rows: Rows, max: i8 },
}

impl FileLayout {
    pub fn floats(&mut self, name: String, count: usize) -> Floats {
        let floats = Floats(self.reserve(count * size_of::<f32>()));
        self.tensors.push((name, Tensor::Floats(floats.clone())));
        floats
    }

    /// Places a matrix whose rows are rounded to whole numbers up to `max` in size.
    pub fn rows(&mut self, name: String, [height, width]: [usize; 2], max: i8) -> Rows {
        let rows = Rows {
            values: self.reserve(height * width),
            scales: Floats(self.reserve(height * size_of::<f32>())),
            width,
        };
        let tensor = Tensor::Rows {
            rows: rows.clone(),
            max,
        };
        self.tensors.push((name, tensor));
        rows
    }

    fn reserve(&mut self, bytes: usize) -> Range<usize> {
        let start = self.size;
        self.size = (start + bytes).next_multiple_of(ALIGNMENT);
        start..start + bytes
    }
}

impl Tensor {
    fn shape(&self) -> Vec<usize> {
        match self {
            Self::Floats(floats) => vec![floats.0.len() / size_of::<f32>()],
            Self::Rows { rows, .. } => vec![rows.values.len() / rows.width, rows.width],
        }
    }
}

pub struct Weights(Mmap);

impl Weights {
    /// Maps the cached weights, converting them first if they are missing or damaged. Where the
    /// cache cannot be written, the process keeps a copy of its own.
    pub fn open(model: &Folder, layout: &FileLayout, cache: &Cache) -> Result<Self, ModelError> {
        let path = cache.folder.join(format!("{}-v{FORMAT}", model.identity));
        let cached = || map(&path).ok().filter(|bytes| is_sound(bytes, layout));
        if let Some(bytes) = cached() {
            return Ok(Self(bytes));
        }
        // Other processes wait here, and then find the file.
        let lock = || files::lock(&cache.folder.join(".lock")).ok();
        let turn = cache.may_write.then(lock).flatten();
        if let Some(bytes) = cached() {
            return Ok(Self(bytes));
        }
        let converted = convert(&model.path.join(WEIGHTS), layout);
        let converted = converted.map_err(ModelError::in_file(WEIGHTS))?;
        if turn.is_some()
            && let Err(error) = files::write_atomically(&path, &converted, Readers::Owner)
        {
            tracing::warn!("{error}. This process keeps its own copy of the model's weights");
        }
        Ok(Self(cached().unwrap_or(converted)))
    }

    pub fn floats(&self, floats: &Floats) -> &[f32] {
        bytemuck::cast_slice(&self.0[floats.0.clone()])
    }

    pub fn values(&self, rows: &Rows) -> &[i8] {
        bytemuck::cast_slice(&self.0[rows.values.clone()])
    }
}

fn map(path: &Path) -> std::io::Result<Mmap> {
    // SAFETY: the file must not change while it is mapped. Larder and the Hub's clients replace
    // such files whole, and never write into them.
    unsafe { Mmap::map(&File::open(path)?) }
}

fn is_sound(bytes: &[u8], layout: &FileLayout) -> bool {
    bytes
        .split_at_checked(layout.size)
        .is_some_and(|(tensors, checksum)| Sha256::digest(tensors)[..] == *checksum)
}

fn convert(source: &Path, layout: &FileLayout) -> Result<Mmap, Box<dyn std::error::Error>> {
    let source = map(source)?;
    let source = SafeTensors::deserialize(&source)?;
    // Every shape is checked before any memory is taken on the word of config.json.
    let mut views = Vec::new();
    for (name, tensor) in &layout.tensors {
        let view = find(&source, name).ok_or_else(|| format!("it has no tensor {name}"))?;
        let (shape, expected) = (view.shape(), tensor.shape());
        if shape != expected {
            let cause =
                format!("{name} has the shape {shape:?}, and config.json says {expected:?}");
            return Err(cause.into());
        }
        views.push(view);
    }

    let mut bytes = MmapMut::map_anon(layout.size + CHECKSUM_BYTES)?;
    for ((_, tensor), view) in layout.tensors.iter().zip(views) {
        match tensor {
            Tensor::Floats(floats) => {
                let numbers = decode(view.data(), view.dtype())?;
                bytes[floats.0.clone()].copy_from_slice(bytemuck::cast_slice(&numbers));
            }
            Tensor::Rows { rows, max } => {
                let targets = bytes[rows.values.clone()].chunks_mut(rows.width);
                let sources = view.data().chunks(view.data().len() / targets.len());
                let mut scales = Vec::new();
                for (source, target) in sources.zip(targets) {
                    let numbers = decode(source, view.dtype())?;
                    let (scale, values) = packed::quantise(&numbers, f32::from(*max));
                    for (byte, value) in target.iter_mut().zip(values) {
                        *byte = (value as i8).cast_unsigned();
                    }
                    scales.push(scale);
                }
                bytes[rows.scales.0.clone()].copy_from_slice(bytemuck::cast_slice(&scales));
            }
        }
    }
    let (tensors, checksum) = bytes.split_at_mut(layout.size);
    checksum.copy_from_slice(&Sha256::digest(tensors));
    Ok(bytes.make_read_only()?)
}

/// A model that was saved with a head for some task has its tensors under `bert.`, and the
/// oldest ones call a norm's weight and bias gamma and beta.
fn find<'a>(source: &SafeTensors<'a>, name: &str) -> Option<TensorView<'a>> {
    let older = name
        .replace("LayerNorm.weight", "LayerNorm.gamma")
        .replace("LayerNorm.bias", "LayerNorm.beta");
    let names = [
        name,
        &older,
        &format!("bert.{name}"),
        &format!("bert.{older}"),
    ];
    names.iter().find_map(|name| source.tensor(name).ok())
}

fn decode(bytes: &[u8], kind: Dtype) -> Result<Vec<f32>, String> {
    fn each<const SIZE: usize>(bytes: &[u8], read: impl Fn([u8; SIZE]) -> f32) -> Vec<f32> {
        bytes.as_chunks().0.iter().copied().map(read).collect()
    }
    let numbers = match kind {
        Dtype::F32 => each(bytes, f32::from_le_bytes),
        Dtype::F64 => each(bytes, |x| f64::from_le_bytes(x) as f32),
        Dtype::F16 => each(bytes, |x| {
            rten_simd::f16::from_bits(u16::from_le_bytes(x)).to_f32()
        }),
        Dtype::BF16 => each(bytes, |[low, high]| f32::from_le_bytes([0, 0, low, high])),
        other => {
            return Err(format!(
                "its numbers are {other:?}, and only floats are supported"
            ));
        }
    };
    if numbers.iter().all(|number| number.is_finite()) {
        Ok(numbers)
    } else {
        Err("it is damaged: some weights are not numbers".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rstest::rstest]
    #[case(Dtype::F32, &[0, 0, 0xC0, 0xBF])]
    #[case(Dtype::F64, &[0, 0, 0, 0, 0, 0, 0xF8, 0xBF])]
    #[case(Dtype::F16, &[0, 0xBE])]
    #[case(Dtype::BF16, &[0xC0, 0xBF])]
    fn floats_of_every_width_are_read(#[case] kind: Dtype, #[case] bytes: &[u8]) {
        assert_eq!(decode(bytes, kind), Ok(vec![-1.5]));
    }
}
