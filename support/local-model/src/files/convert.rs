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

/// GGUF starts each tensor at a multiple of this many bytes.
const ALIGNMENT: usize = 32;

/// What GGUF needs of a model's `config.json`.
#[derive(Deserialize)]
struct Config {
    hidden_size: u32,
    num_hidden_layers: u32,
    num_attention_heads: u32,
    num_key_value_heads: u32,
    rms_norm_eps: f32,
    rope_theta: f32,
}

/// One tensor to convert.
struct Step<'a> {
    name: String,
    source: &'a TensorInfo,
    format: GgmlDType,
}

impl Step<'_> {
    fn converted_size(&self) -> usize {
        let values: usize = self.source.shape.iter().product();
        values / self.format.block_size() * self.format.type_size()
    }
}

pub fn convert(config: &Path, weights: &Path, out: &File, progress: &ProgressBar) -> Result<()> {
    let config: Config = serde_json::from_slice(&std::fs::read(config)?)?;
    let mut weights = File::open(weights)?;
    let index = read_index(&mut weights)?;
    let data_start = weights.stream_position()?;
    let steps = plan(&config, &index)?;
    progress.set_length(index.data_len() as u64);

    let mut out = BufWriter::new(out);
    write_aligned(&mut out, &header(&config, &steps))?;
    for step in &steps {
        let (start, end) = step.source.data_offsets;
        let mut bytes = vec![0; end - start];
        weights.seek(SeekFrom::Start(data_start + start as u64))?;
        weights.read_exact(&mut bytes)?;
        let dtype = step.source.dtype.try_into()?;
        let mut tensor = Tensor::from_raw_buffer(&bytes, dtype, &step.source.shape, &Device::Cpu)?;
        if step.name.contains(".attn_q.") || step.name.contains(".attn_k.") {
            let head_size = config.hidden_size / config.num_attention_heads;
            tensor = interleave_halves(&tensor, head_size as usize)?;
        }
        write_aligned(&mut out, &quantise(&tensor, step.format)?)?;
        progress.inc(bytes.len() as u64);
    }
    Ok(out.flush()?)
}

fn read_index(weights: &mut File) -> Result<Metadata> {
    let mut length = [0; 8];
    weights.read_exact(&mut length)?;
    let mut json = Vec::new();
    let length = u64::from_le_bytes(length);
    weights.take(length).read_to_end(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}

fn plan<'a>(config: &Config, index: &'a Metadata) -> Result<Vec<Step<'a>>> {
    // candle keeps a second, repacked copy of each matrix, so 8 bits would take 4.5 GB of memory.
    // Q4K is also the format that it multiplies fast on processors without VNNI.
    use GgmlDType::{F32, Q4K, Q6K};
    let per_layer = [
        ("input_layernorm", "attn_norm", F32),
        ("self_attn.q_proj", "attn_q", Q4K),
        ("self_attn.k_proj", "attn_k", Q4K),
        ("self_attn.v_proj", "attn_v", Q4K),
        ("self_attn.o_proj", "attn_output", Q4K),
        ("post_attention_layernorm", "ffn_norm", F32),
        ("mlp.gate_proj", "ffn_gate", Q4K),
        ("mlp.up_proj", "ffn_up", Q4K),
        ("mlp.down_proj", "ffn_down", Q4K),
    ];
    let step = |from: &str, to: &str, format| {
        let from = format!("model.{from}.weight");
        let source = index.info(&from).context(format!("{from} is missing"))?;
        let name = format!("{to}.weight");
        anyhow::Ok(Step { name, source, format })
    };
    let mut steps =
        vec![step("embed_tokens", "token_embd", Q6K)?, step("norm", "output_norm", F32)?];
    for layer in 0..config.num_hidden_layers {
        for (from, to, format) in per_layer {
            let (from, to) = (format!("layers.{layer}.{from}"), format!("blk.{layer}.{to}"));
            steps.push(step(&from, &to, format)?);
        }
    }
    Ok(steps)
}

/// Rows are independent, so each core takes a share of them.
fn quantise(tensor: &Tensor, format: GgmlDType) -> Result<Vec<u8>> {
    let cores = if tensor.rank() == 2 { std::thread::available_parallelism()?.get() } else { 1 };
    let shares = tensor.chunk(cores, 0)?;
    // `quantize` reads a tensor's whole storage, so a share must be copied out of its parent.
    let quantise = |share: &Tensor| {
        anyhow::Ok(QTensor::quantize(&share.force_contiguous()?, format)?.data()?.into_owned())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = shares.iter().map(|share| scope.spawn(|| quantise(share))).collect();
        let parts = threads.into_iter().map(|thread| thread.join().expect("quantising panicked"));
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    })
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
    let settings = [
        ("block_count", integer(config.num_hidden_layers)),
        ("embedding_length", integer(config.hidden_size)),
        ("attention.head_count", integer(config.num_attention_heads)),
        ("attention.head_count_kv", integer(config.num_key_value_heads)),
        ("attention.layer_norm_rms_epsilon", float(config.rms_norm_eps)),
        ("rope.dimension_count", integer(head_size)),
        ("rope.freq_base", float(config.rope_theta)),
    ];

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
        header.extend((step.source.shape.len() as u32).to_le_bytes());
        for &size in step.source.shape.iter().rev() {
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
        GgmlDType::Q4K => 12,
        GgmlDType::Q6K => 14,
        other => unreachable!("the plan never asks for {other:?}"),
    }
}

fn write_aligned(out: &mut impl Write, bytes: &[u8]) -> std::io::Result<()> {
    out.write_all(bytes)?;
    out.write_all(&[0; ALIGNMENT][..bytes.len().next_multiple_of(ALIGNMENT) - bytes.len()])
}
