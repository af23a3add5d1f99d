//! A tiny model with meaningless weights, published like the real one, for tests.

use std::collections::HashMap;
use std::fs::{self, File};

use candle_core::{DType, Device, Tensor};
use indicatif::ProgressBar;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

use crate::conversation::{Conversation, Request};
use crate::engine::{Engine, Weights};
use crate::files::{self, Installed, Published, Release, TOKENIZER};
use crate::models::{MODELS, Model};
use crate::prompt::Tokenizer;
use crate::writer::Writer;

/// The smallest that Q4K allows.
const WIDTH: usize = 256;
const SPECIAL: [&str; 6] = [
    "<|end_of_text|>",
    "<|start_of_role|>",
    "<|end_of_role|>",
    "<|tool_call|>",
    "<|im_start|>",
    "<|im_end|>",
];
const VOCABULARY: usize = SPECIAL.len() + 256;
pub const SHARDS: [&str; 2] = ["model-1.safetensors", "model-2.safetensors"];

/// A Hugging Face snapshot, and a model that is otherwise `like` one of the real ones.
/// `more_config` is added to its `config.json`.
pub fn snapshot(like: &Model, more_config: Value) -> (TempDir, &'static Model) {
    let folder = TempDir::new().unwrap();
    let mut config = json!({
        "hidden_size": WIDTH, "intermediate_size": WIDTH, "vocab_size": VOCABULARY,
        "num_hidden_layers": 1, "num_attention_heads": 4, "num_key_value_heads": 2,
        "rms_norm_eps": 1e-5, "rope_theta": 130_000, "max_position_embeddings": 64,
        "tie_word_embeddings": true,
    });
    config.as_object_mut().unwrap().extend(more_config.as_object().cloned().unwrap_or_default());
    fs::write(folder.path().join("config.json"), format!("{config:#}")).unwrap();
    fs::write(folder.path().join(TOKENIZER), tokenizer().to_string()).unwrap();
    let (layers, rest) = weights().into_iter().partition(|(name, _)| name.contains("layers"));
    for (name, tensors) in SHARDS.iter().zip::<[HashMap<_, _>; 2]>([layers, rest]) {
        candle_core::safetensors::save(&tensors, folder.path().join(name)).unwrap();
    }

    let published = |name| {
        let bytes = fs::read(folder.path().join(name)).unwrap();
        let sha256 = files::sha256(&bytes[..]).unwrap().leak();
        Published { name, size: bytes.len() as u64, sha256 }
    };
    let release = Release {
        repository: "test/tiny",
        revision: "abc",
        config: published("config.json"),
        tokenizer: published(TOKENIZER),
        weights: Vec::from(SHARDS.map(published)).leak(),
        ..like.release
    };
    let model = Model { release, memory_gb: 0.01, context: 2048, ..*like };
    (folder, Box::leak(Box::new(model)))
}

/// A snapshot that also holds the converted weights.
pub fn converted(like: &Model, more_config: Value) -> (TempDir, Installed) {
    let (folder, model) = snapshot(like, more_config);
    let out = File::create(folder.path().join(model.weights)).unwrap();
    files::convert(&model.release, folder.path(), &out, &ProgressBar::hidden()).unwrap();
    let installed = Installed { model, folder: folder.path().to_owned() };
    (folder, installed)
}

pub fn writer() -> Writer {
    load(&converted(&MODELS[0], json!({})).1)
}

pub fn load(Installed { model, folder }: &Installed) -> Writer {
    let weights = Weights::open(&folder.join(model.weights)).unwrap();
    let tokenizer = Tokenizer::open(&folder.join(TOKENIZER)).unwrap();
    Writer { model, engine: Engine::load(&weights, model.context).unwrap(), tokenizer }
}

pub fn conversation(request: Value) -> Conversation {
    serde_json::from_value::<Request>(request).unwrap().try_into().unwrap()
}

/// The cosine of the angle between two vectors.
pub fn similarity(a: &Tensor, b: &Tensor) -> f32 {
    let dot =
        |a: &Tensor, b: &Tensor| (a * b).unwrap().sum_all().unwrap().to_scalar::<f32>().unwrap();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// One token for each byte.
fn tokenizer() -> Value {
    let mut bytes: Vec<String> = ByteLevel::alphabet().into_iter().map(String::from).collect();
    bytes.sort();
    let names = SPECIAL.map(String::from).into_iter().chain(bytes);
    let vocabulary: HashMap<String, usize> = names.zip(0..).collect();
    let added = SPECIAL.map(|name| {
        json!({"id": vocabulary[name], "content": name, "special": true, "normalized": false,
               "single_word": false, "lstrip": false, "rstrip": false})
    });
    let byte_level = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true});
    json!({"version": "1.0", "added_tokens": added, "pre_tokenizer": byte_level,
           "decoder": byte_level, "model": {"type": "BPE", "vocab": vocabulary, "merges": []}})
}

fn weights() -> HashMap<String, Tensor> {
    let mut seed = 1_u32;
    let mut random = move || {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed as f32 / u32::MAX as f32 - 0.5) * 0.3
    };
    let mut matrix = |rows| {
        Tensor::from_iter((0..rows * WIDTH).map(|_| random()), &Device::Cpu)?
            .reshape((rows, WIDTH))?
            .to_dtype(DType::BF16)
    };
    let ones = Tensor::ones(WIDTH, DType::BF16, &Device::Cpu).unwrap();

    let mut weights = vec![("embed_tokens".to_owned(), matrix(VOCABULARY).unwrap())];
    for name in ["norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"] {
        weights.push((name.to_owned(), ones.clone()));
    }
    for name in
        "self_attn.q self_attn.k self_attn.v self_attn.o mlp.gate mlp.up mlp.down".split(' ')
    {
        let rows = if name.ends_with(['k', 'v']) { WIDTH / 2 } else { WIDTH };
        weights.push((format!("layers.0.{name}_proj"), matrix(rows).unwrap()));
    }
    weights.into_iter().map(|(name, tensor)| (format!("model.{name}.weight"), tensor)).collect()
}
