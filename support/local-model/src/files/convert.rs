//! Turns the published safetensors into the quantised GGUF file that candle runs, holding one
//! tensor in memory at a time.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor};
use indicatif::ProgressBar;
use safetensors::tensor::{Metadata, TensorInfo};
use serde::Deserialize;

use super::Release;

/// GGUF starts each tensor at a multiple of this many bytes.
const ALIGNMENT: usize = 32;
/// candle has its fast routines only for a matrix whose rows are a multiple of this.
const ROWS_AT_ONCE: usize = 16;

/// How a model's numbers are rounded.
#[derive(Clone, Copy)]
pub struct Quantisation {
    pub matrices: GgmlDType,
    pub embeddings: GgmlDType,
}

/// What GGUF needs of a model's `config.json`.
#[derive(Deserialize)]
struct Config {
    hidden_size: u32,
    num_hidden_layers: u32,
    num_attention_heads: u32,
    num_key_value_heads: u32,
    vocab_size: u32,
    rms_norm_eps: f32,
    rope_theta: f32,
    // Only Granite has these four.
    embedding_multiplier: Option<f32>,
    attention_multiplier: Option<f32>,
    residual_multiplier: Option<f32>,
    logits_scaling: Option<f32>,
}

/// One safetensors file.
struct Shard {
    file: File,
    index: Metadata,
    data_start: u64,
}

/// One tensor to convert.
struct Step<'a> {
    name: String,
    shard: &'a Shard,
    source: &'a TensorInfo,
    shape: Vec<usize>,
    format: GgmlDType,
}

impl Step<'_> {
    fn converted_size(&self) -> usize {
        let values: usize = self.shape.iter().product();
        values / self.format.block_size() * self.format.type_size()
    }

    fn read(&self) -> Result<Tensor> {
        let (start, end) = self.source.data_offsets;
        let (mut file, mut bytes) = (&self.shard.file, vec![0; end - start]);
        file.seek(SeekFrom::Start(self.shard.data_start + start as u64))?;
        file.read_exact(&mut bytes)?;
        let dtype = self.source.dtype.try_into()?;
        let tensor = Tensor::from_raw_buffer(&bytes, dtype, &self.source.shape, &Device::Cpu)?;
        Ok(tensor.pad_with_zeros(0, 0, self.shape[0] - self.source.shape[0])?)
    }
}

/// Converts the `release` that is in the folder `snapshot`.
pub fn convert(
    release: &Release,
    snapshot: &Path,
    out: &File,
    progress: &ProgressBar,
) -> Result<()> {
    let config = std::fs::read(snapshot.join(release.config.name))?;
    let config: Config = serde_json::from_slice(&config)?;
    let shards = release.weights.iter().map(|file| open_shard(&snapshot.join(file.name)));
    let shards = shards.collect::<Result<Vec<_>>>()?;
    let steps = plan(&config, &shards, release.quantisation)?;
    progress.set_length(steps.iter().map(|step| step.converted_size() as u64).sum());

    let mut out = BufWriter::new(out);
    write_aligned(&mut out, &header(&config, &steps))?;
    for step in &steps {
        let mut tensor = step.read()?;
        if step.name.contains(".attn_q.") || step.name.contains(".attn_k.") {
            let head_size = config.hidden_size / config.num_attention_heads;
            tensor = interleave_halves(&tensor, head_size as usize)?;
        }
        write_aligned(&mut out, &quantise(&tensor, step.format)?)?;
        progress.inc(step.converted_size() as u64);
    }
    Ok(out.flush()?)
}

fn open_shard(path: &Path) -> Result<Shard> {
    let mut file = File::open(path)?;
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let mut json = Vec::new();
    (&file).take(u64::from_le_bytes(length)).read_to_end(&mut json)?;
    Ok(Shard { index: serde_json::from_slice(&json)?, data_start: file.stream_position()?, file })
}

fn plan<'a>(
    config: &Config,
    shards: &'a [Shard],
    Quantisation { matrices, embeddings }: Quantisation,
) -> Result<Vec<Step<'a>>> {
    use GgmlDType::F32;
    let per_layer = [
        ("input_layernorm", "attn_norm", F32),
        ("self_attn.q_proj", "attn_q", matrices),
        ("self_attn.k_proj", "attn_k", matrices),
        ("self_attn.v_proj", "attn_v", matrices),
        ("self_attn.o_proj", "attn_output", matrices),
        ("post_attention_layernorm", "ffn_norm", F32),
        ("mlp.gate_proj", "ffn_gate", matrices),
        ("mlp.up_proj", "ffn_up", matrices),
        ("mlp.down_proj", "ffn_down", matrices),
    ];
    let step = |from: &str, to: &str, format| {
        let from = format!("model.{from}.weight");
        let found = shards.iter().find_map(|shard| Some((shard, shard.index.info(&from)?)));
        let (shard, source) = found.with_context(|| format!("{from} is missing"))?;
        let mut shape = source.shape.clone();
        shape[0] = shape[0].next_multiple_of(ROWS_AT_ONCE);
        anyhow::Ok(Step { name: format!("{to}.weight"), shard, source, shape, format })
    };
    let mut steps =
        vec![step("embed_tokens", "token_embd", embeddings)?, step("norm", "output_norm", F32)?];
    for layer in 0..config.num_hidden_layers {
        for (from, to, format) in per_layer {
            let (from, to) = (format!("layers.{layer}.{from}"), format!("blk.{layer}.{to}"));
            steps.push(step(&from, &to, format)?);
        }
    }
    Ok(steps)
}

/// Rows are independent, so they are quantised in shares, on all cores.
fn quantise(tensor: &Tensor, format: GgmlDType) -> Result<Vec<u8>> {
    let shares = tensor.chunk(if tensor.rank() == 2 { 16 } else { 1 }, 0)?;
    // `quantize` reads a tensor's whole storage, so a share must be copied out of its parent.
    let quantise = |share: &Tensor| {
        Ok(QTensor::quantize(&share.force_contiguous()?, format)?.data()?.into_owned())
    };
    Ok(crate::parallel::map(&shares, quantise)?.concat())
}

/// Rotary embeddings turn pairs of rows. Hugging Face stores a head as all the first halves and
/// then all the second ones; GGUF keeps each pair together.
fn interleave_halves(weights: &Tensor, head_size: usize) -> Result<Tensor> {
    let (rows, columns) = weights.dims2()?;
    let halves = weights.reshape((rows / head_size, 2, head_size / 2, columns))?;
    Ok(halves.transpose(1, 2)?.reshape((rows, columns))?)
}

/// candle's own GGUF writer wants every tensor in memory at once, so the header is written here.
fn header(config: &Config, steps: &[Step]) -> Vec<u8> {
    let text = |text: &str| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
    // A value is the number of its type, then its bytes.
    let integer = |value: u32| [4u32.to_le_bytes(), value.to_le_bytes()].concat();
    let float = |value: f32| [6u32.to_le_bytes(), value.to_le_bytes()].concat();
    let head_size = config.hidden_size / config.num_attention_heads;
    let mut settings = vec![
        ("block_count", integer(config.num_hidden_layers)),
        ("embedding_length", integer(config.hidden_size)),
        ("attention.head_count", integer(config.num_attention_heads)),
        ("attention.head_count_kv", integer(config.num_key_value_heads)),
        ("attention.layer_norm_rms_epsilon", float(config.rms_norm_eps)),
        ("rope.dimension_count", integer(head_size)),
        ("rope.freq_base", float(config.rope_theta)),
        ("vocab_size", integer(config.vocab_size)),
    ];
    let multipliers = [
        ("embedding_scale", config.embedding_multiplier),
        ("attention.scale", config.attention_multiplier),
        ("residual_scale", config.residual_multiplier),
        ("logit_scale", config.logits_scaling),
    ];
    settings.extend(multipliers.into_iter().filter_map(|(key, value)| Some((key, float(value?)))));

    let mut header = b"GGUF".to_vec();
    header.extend(3u32.to_le_bytes());
    header.extend((steps.len() as u64).to_le_bytes());
    header.extend((settings.len() as u64).to_le_bytes());
    for (key, value) in settings {
        header.extend(text(&format!("llama.{key}")));
        header.extend(value);
    }
    let mut offset = 0;
    for step in steps {
        header.extend(text(&step.name));
        header.extend((step.shape.len() as u32).to_le_bytes());
        for &size in step.shape.iter().rev() {
            header.extend((size as u64).to_le_bytes());
        }
        header.extend(format_number(step.format).to_le_bytes());
        header.extend((offset as u64).to_le_bytes());
        offset += step.converted_size().next_multiple_of(ALIGNMENT);
    }
    header
}

fn format_number(format: GgmlDType) -> u32 {
    match format {
        GgmlDType::F32 => 0,
        GgmlDType::Q8_0 => 8,
        GgmlDType::Q4K => 12,
        GgmlDType::Q6K => 14,
        other => unreachable!("no model asks for {other:?}"),
    }
}

fn write_aligned(out: &mut impl Write, bytes: &[u8]) -> std::io::Result<()> {
    out.write_all(bytes)?;
    out.write_all(&[0; ALIGNMENT][..bytes.len().next_multiple_of(ALIGNMENT) - bytes.len()])
}
