//! The engine against candle's own Llama, and against itself without its shortcuts.

use std::cell::Cell;
use std::rc::Rc;

use candle_core::{DType, Device};
use candle_transformers::models::llama;
use serde_json::json;

use super::*;
use crate::models::MODELS;
use crate::testing::{self, SHARDS, similarity};

/// An engine, and how often its model has run.
fn counting() -> (Engine, Rc<Cell<usize>>) {
    let mut engine = testing::writer().engine;
    let passes = Rc::new(Cell::new(0));
    let counter = passes.clone();
    engine.is_cancelled = Box::new(move || counter.replace(counter.get() + 1) == usize::MAX);
    (engine, passes)
}

fn text(length: usize) -> Vec<u32> {
    (0..length as u32).map(|place| 10 + place * 7 % 241).collect()
}

fn assert_has_read(engine: &Engine, tokens: &[u32]) {
    let mut fresh = testing::writer().engine;
    fresh.read(tokens).unwrap();
    assert!(similarity(engine.next().unwrap(), fresh.next().unwrap()) > 0.999);
}

#[test]
fn each_converted_model_computes_what_the_original_does() -> Result<()> {
    let multipliers = json!({
        "embedding_multiplier": 12.0, "attention_multiplier": 0.03125,
        "residual_multiplier": 0.25, "logits_scaling": 8.0,
    });
    for (model, more_config, is_granite) in
        [(&MODELS[0], multipliers, true), (&MODELS[1], json!({}), false)]
    {
        let (folder, installed) = testing::converted(model, more_config);
        let path = |name| folder.path().join(name);
        let mut weights = candle_core::safetensors::load(path(SHARDS[0]), &Device::Cpu)?;
        weights.extend(candle_core::safetensors::load(path(SHARDS[1]), &Device::Cpu)?);
        // A Llama computes the same as a Granite, once the multipliers are in its weights.
        let factors = [
            ("q_proj", 0.25),
            ("o_proj", 0.25 / 12.0),
            ("down_proj", 0.25 / 12.0),
            ("model.norm", 0.125),
        ];
        for (name, tensor) in weights.iter_mut().filter(|_| is_granite) {
            let factor = factors.iter().find(|(part, _)| name.contains(part));
            *tensor = (tensor.to_dtype(DType::F32)? * factor.map_or(1.0, |&(_, it)| it))?;
        }
        let config = std::fs::read(path("config.json"))?;
        let config = serde_json::from_slice::<llama::LlamaConfig>(&config)?.into_config(false);
        let weights = candle_nn::VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu);
        let mut cache = llama::Cache::new(false, DType::F32, &config, &Device::Cpu)?;
        let tokens = Tensor::new(text(30), &Device::Cpu)?.unsqueeze(0)?;
        let original = llama::Llama::load(weights, &config)?.forward(&tokens, 0, &mut cache)?;

        let mut engine = testing::load(&installed).engine;
        engine.read(&text(30))?;
        let centred = |logits: Tensor| logits.broadcast_sub(&logits.mean_all()?);
        let (ours, original) = (centred(engine.next()?.log()?)?, centred(original.squeeze(0)?)?);
        let size = |logits: &Tensor| logits.abs()?.sum_all()?.to_scalar::<f32>();
        let error = size(&(&ours - &original)?)? / size(&original)?;
        assert!(error < if is_granite { 0.02 } else { 0.35 }, "{}: {error}", model.name);
    }
    Ok(())
}

#[test]
fn a_shared_start_is_not_read_again_and_changes_no_score() {
    let (mut engine, passes) = counting();
    // Long enough for the cache to grow.
    engine.read(&[text(600), vec![20, 21]].concat()).unwrap();
    passes.set(0);
    let prompt = [text(600), vec![30]].concat();
    engine.read(&prompt).unwrap();
    assert_eq!(passes.get(), 1);
    assert_has_read(&engine, &prompt);
}

#[test]
fn right_guesses_save_passes_and_wrong_ones_change_no_score() {
    let (mut engine, passes) = counting();
    engine.read(&text(20)).unwrap();
    passes.set(0);
    let mut all = text(20);
    for token in [text(6), vec![9]].concat() {
        engine.push(token).unwrap();
        all.push(token);
        assert_has_read(&engine, &all);
    }
    assert_eq!(passes.get(), 3);
}

#[test]
fn scoring_another_text_leaves_the_cache_as_it_was() {
    let mut engine = testing::writer().engine;
    let other = [text(10), vec![30]].concat();
    engine.read(&other).unwrap();
    let expected: f32 = engine.next().unwrap().i(31).unwrap().to_scalar().unwrap();
    engine.read(&text(20)).unwrap();
    let scored = engine.probabilities(&other, &[31, 32]).unwrap();
    assert!((scored[0] / expected - 1.0).abs() < 0.05);
    engine.read(&text(21)).unwrap();
    assert_has_read(&engine, &text(21));
}

#[test]
fn a_cancelled_read_leaves_nothing_half_read() {
    let mut engine = testing::writer().engine;
    let passes = Cell::new(0);
    engine.is_cancelled = Box::new(move || passes.replace(passes.get() + 1) == 1);
    assert!(engine.read(&text(2 * CHUNK)).is_err());
    engine.read(&text(2 * CHUNK)).unwrap();
    assert_has_read(&engine, &text(2 * CHUNK));
}
