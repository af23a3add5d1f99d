//! The network: Llama's architecture, with the four multipliers that Granite adds.
//!
//! candle has a Llama of its own, but that one cannot go back to an earlier token, scores only the
//! last token of a pass, and holds its weights twice.

use anyhow::{Context, Result};
use candle_core::quantized::QMatMul;
use candle_core::{DType, Device, Module, Tensor};
use candle_nn::ops::{rms_norm, softmax_last_dim};
use candle_nn::rotary_emb::rope_i;

use super::weights::Weights;

/// The KV cache grows by this many tokens, which is more than one pass reads.
const CACHE_STEP: usize = 512;

pub struct Transformer {
    settings: Settings,
    /// Turns a token into a vector.
    embeddings: QMatMul,
    /// The same weights, which turn the last vector into a score for each token.
    output: QMatMul,
    layers: Vec<Layer>,
    output_norm: Tensor,
    /// The angles of the rotary embedding, a row for each position.
    angles: Tensor,
}

struct Settings {
    heads: usize,
    key_heads: usize,
    head_size: usize,
    epsilon: f32,
    embedding_scale: f64,
    attention_scale: f64,
    residual_scale: f64,
    logit_scale: f64,
    /// The embeddings may have more rows than there are tokens.
    vocabulary: Option<usize>,
}

struct Layer {
    attention_norm: Tensor,
    query: QMatMul,
    key: QMatMul,
    value: QMatMul,
    output: QMatMul,
    feed_forward_norm: Tensor,
    gate: QMatMul,
    up: QMatMul,
    down: QMatMul,
    /// The KV cache: (key head, position, head size). It grows as it fills.
    keys: Tensor,
    values: Tensor,
}

/// What a pass does with the KV cache from its start position on.
#[derive(Clone, Copy)]
pub enum Cache {
    Overwrite,
    Leave,
}

/// What all layers of one pass share.
struct Pass {
    start: usize,
    cache: Cache,
    cos: Tensor,
    sin: Tensor,
    /// Hides from each token the ones that come after it.
    mask: Tensor,
}

impl Transformer {
    pub fn load(weights: &Weights, context: usize) -> Result<Self> {
        let count = |key| weights.count(key).with_context(|| format!("{key} is missing"));
        let number = |key| weights.number(key).with_context(|| format!("{key} is missing"));
        let head_size = count("rope.dimension_count")?;
        let settings = Settings {
            heads: count("attention.head_count")?,
            key_heads: count("attention.head_count_kv")?,
            head_size,
            epsilon: number("attention.layer_norm_rms_epsilon")? as f32,
            embedding_scale: number("embedding_scale").unwrap_or(1.0),
            attention_scale: number("attention.scale").unwrap_or((head_size as f64).powf(-0.5)),
            residual_scale: number("residual_scale").unwrap_or(1.0),
            logit_scale: number("logit_scale").unwrap_or(1.0),
            vocabulary: weights.count("vocab_size"),
        };
        let numbers = Vec::from_iter(0..count("block_count")?);
        let layers = crate::parallel::map(&numbers, |&number| {
            Layer::load(weights, number, (settings.key_heads, CACHE_STEP, head_size))
        })?;

        let base = number("rope.freq_base")? as f32;
        let speeds = (0..head_size).step_by(2).map(|i| base.powf(-(i as f32) / head_size as f32));
        let speeds = Tensor::from_iter(speeds, &Device::Cpu)?.unsqueeze(0)?;
        let positions = Tensor::arange(0.0, context as f32, &Device::Cpu)?.unsqueeze(1)?;
        Ok(Self {
            settings,
            embeddings: QMatMul::from_qtensor(weights.tensor("token_embd")?)?,
            output: weights.matrix("token_embd")?,
            layers,
            output_norm: weights.vector("output_norm")?,
            angles: positions.broadcast_mul(&speeds)?,
        })
    }

    /// Reads `tokens`, which follow the first `start` tokens in the cache. Returns a row for each
    /// of the last `scored` of them: the probability of every token to come next.
    pub fn forward(
        &mut self,
        tokens: &[u32],
        start: usize,
        scored: usize,
        cache: Cache,
    ) -> Result<Tensor> {
        let Self { settings, embeddings, output, layers, output_norm, angles } = self;
        let angles = angles.narrow(0, start, tokens.len())?;
        let mask = causal_mask(start, tokens.len())?;
        let pass = Pass { start, cache, cos: angles.cos()?, sin: angles.sin()?, mask };

        let ids = Tensor::new(tokens, &Device::Cpu)?;
        let mut x = (embeddings.embedding(&ids)? * settings.embedding_scale)?;
        for layer in layers {
            x = (layer.attend(&x, settings, &pass)? * settings.residual_scale + x)?;
            x = (layer.feed_forward(&x, settings)? * settings.residual_scale + x)?;
        }
        let x = x.narrow(0, tokens.len() - scored, scored)?;
        let logits = output.forward(&rms_norm(&x, output_norm, settings.epsilon)?)?;
        let logits = logits.narrow(1, 0, settings.vocabulary.unwrap_or(logits.dim(1)?))?;
        Ok(softmax_last_dim(&(logits / settings.logit_scale)?)?)
    }
}

impl Layer {
    fn load(weights: &Weights, number: usize, cache: (usize, usize, usize)) -> Result<Self> {
        let matrix = |name| weights.matrix(&format!("blk.{number}.{name}"));
        let vector = |name| weights.vector(&format!("blk.{number}.{name}"));
        Ok(Self {
            attention_norm: vector("attn_norm")?,
            query: matrix("attn_q")?,
            key: matrix("attn_k")?,
            value: matrix("attn_v")?,
            output: matrix("attn_output")?,
            feed_forward_norm: vector("ffn_norm")?,
            gate: matrix("ffn_gate")?,
            up: matrix("ffn_up")?,
            down: matrix("ffn_down")?,
            keys: Tensor::zeros(cache, DType::F32, &Device::Cpu)?,
            values: Tensor::zeros(cache, DType::F32, &Device::Cpu)?,
        })
    }

    fn attend(&mut self, x: &Tensor, settings: &Settings, pass: &Pass) -> Result<Tensor> {
        let &Settings { heads, key_heads, head_size, .. } = settings;
        let length = x.dim(0)?;
        let x = rms_norm(x, &self.attention_norm, settings.epsilon)?;
        let by_head = |matrix: &QMatMul| {
            matrix.forward(&x)?.reshape((length, (), head_size))?.transpose(0, 1)?.contiguous()
        };
        let rotated = |x: Tensor| rope_i(&x.unsqueeze(0)?, &pass.cos, &pass.sin)?.squeeze(0);
        let queries = (rotated(by_head(&self.query)?)? * settings.attention_scale)?;
        let keys = pass.after_cached(&mut self.keys, &rotated(by_head(&self.key)?)?)?;
        let values = pass.after_cached(&mut self.values, &by_head(&self.value)?)?;

        // Several query heads share a key head. As more rows of one matrix, they need no copy of it.
        let scores = queries.reshape((key_heads, (), head_size))?.matmul(&keys.t()?)?;
        let scores = scores.reshape((heads, length, ()))?.broadcast_add(&pass.mask)?;
        let attention = softmax_last_dim(&scores)?.reshape((key_heads, (), keys.dim(1)?))?;
        let mixed = attention.matmul(&values)?.reshape((heads, length, head_size))?;
        Ok(self.output.forward(&mixed.transpose(0, 1)?.reshape((length, ()))?)?)
    }

    fn feed_forward(&self, x: &Tensor, settings: &Settings) -> Result<Tensor> {
        let x = rms_norm(x, &self.feed_forward_norm, settings.epsilon)?;
        Ok(self.down.forward(&(self.gate.forward(&x)?.silu()? * self.up.forward(&x)?)?)?)
    }
}

impl Pass {
    /// The keys or values of all tokens so far: the cached ones, then the `new` ones.
    fn after_cached(&self, cached: &mut Tensor, new: &Tensor) -> Result<Tensor> {
        Ok(match self.cache {
            Cache::Overwrite => {
                if self.start + new.dim(1)? > cached.dim(1)? {
                    *cached = cached.pad_with_zeros(1, 0, CACHE_STEP)?;
                }
                cached.slice_set(new, 1, self.start)?;
                cached.narrow(1, 0, self.start + new.dim(1)?)?
            }
            Cache::Leave => Tensor::cat(&[&cached.narrow(1, 0, self.start)?, new], 1)?,
        })
    }
}

fn causal_mask(start: usize, length: usize) -> Result<Tensor> {
    let width = start + length;
    let mut mask = vec![0.0; length * width];
    for (row, scores) in mask.chunks_mut(width).enumerate() {
        scores[start + row + 1..].fill(f32::NEG_INFINITY);
    }
    Ok(Tensor::from_vec(mask, (length, width), &Device::Cpu)?)
}
