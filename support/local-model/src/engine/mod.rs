//! Runs the model: reads tokens, and says how likely each token is to come next.
//!
//! Two things make it faster, and neither changes what the model writes. The start that a prompt
//! shares with the one before is not read again. And when the model seems to be copying, the next
//! few tokens are guessed and read in the same pass, which costs little more than reading one.

mod matrix;
#[cfg(test)]
mod tests;
mod transformer;
mod weights;

use std::collections::VecDeque;

use anyhow::{Context, Result, ensure};
use candle_core::{IndexOp, Tensor};

use self::transformer::{Cache, Transformer};
pub use self::weights::Weights;

/// Reading this many tokens at a time bounds the memory used, and the wait after Ctrl-C.
const CHUNK: usize = 64;
/// candle multiplies four rows at a time: one token, and three guesses.
const GUESSES: usize = 3;
/// A guess is what followed the same tokens before. This many of them are compared at most.
const LONGEST_MATCH: usize = 8;

pub struct Engine {
    transformer: Transformer,
    context: usize,
    /// The tokens in the KV cache. Those from `position` on are guesses.
    cached: Vec<u32>,
    position: usize,
    /// The probabilities at `position`, and after each guess.
    next: VecDeque<Tensor>,
    /// More tokens to take guesses from.
    pub likely: Vec<u32>,
    /// Asked before each pass through the model.
    pub is_cancelled: Box<dyn Fn() -> bool>,
}

impl Engine {
    pub fn load(weights: &Weights, context: usize) -> Result<Self> {
        Ok(Self {
            transformer: Transformer::load(weights, context)?,
            context,
            cached: Vec::new(),
            position: 0,
            next: VecDeque::new(),
            likely: Vec::new(),
            is_cancelled: Box::new(|| false),
        })
    }

    /// Starts again, with `prompt` as all that the model has read.
    pub fn read(&mut self, prompt: &[u32]) -> Result<()> {
        self.position = self.known(prompt, 1);
        tracing::debug!(known = self.position, all = prompt.len(), "reading a prompt");
        for chunk in prompt[self.position..].chunks(CHUNK) {
            self.feed(chunk, &[])?;
        }
        Ok(())
    }

    /// The probability of each token to come next.
    pub fn next(&self) -> Result<&Tensor> {
        self.next.front().context("the prompt is empty")
    }

    pub fn push(&mut self, token: u32) -> Result<()> {
        if self.cached.get(self.position) == Some(&token) {
            self.position += 1;
            self.next.pop_front();
            return Ok(());
        }
        let text = [&self.cached[..self.position], &[token]].concat();
        let mut guesses = guess(&text, &self.likely);
        guesses.truncate(self.context - text.len());
        self.feed(&[token], &guesses)
    }

    /// The probability of each token of `reply` after `prompt`. What has been read stays cached.
    pub fn probabilities(&mut self, prompt: &[u32], reply: &[u32]) -> Result<Vec<f32>> {
        let text = [prompt, &reply[..reply.len() - 1]].concat();
        let start = self.known(&text, reply.len());
        let rows = self.transformer.forward(&text[start..], start, reply.len(), Cache::Leave)?;
        let of_token = |(row, &token)| Ok(rows.i((row, token as usize))?.to_scalar()?);
        reply.iter().enumerate().map(of_token).collect()
    }

    /// How much of `text` is cached. Its last `scored` tokens must be read again for their scores.
    fn known(&self, text: &[u32], scored: usize) -> usize {
        let shared = self.cached.iter().zip(text).take_while(|(a, b)| a == b).count();
        shared.min(text.len().saturating_sub(scored))
    }

    fn feed(&mut self, tokens: &[u32], guesses: &[u32]) -> Result<()> {
        ensure!(!(self.is_cancelled)(), "nobody is waiting for the reply");
        self.cached.truncate(self.position);
        let (all, scored) = ([tokens, guesses].concat(), 1 + guesses.len());
        let rows = self.transformer.forward(&all, self.position, scored, Cache::Overwrite)?;
        self.next = (0..scored).map(|row| rows.get(row)).collect::<Result<_, _>>()?;
        self.cached.extend(all);
        self.position += tokens.len();
        Ok(())
    }
}

/// What followed where the end of `text` was matched best, in `likely` or earlier in `text`.
fn guess(text: &[u32], likely: &[u32]) -> Vec<u32> {
    let places = [text, likely].into_iter().flat_map(|source| {
        (1..source.len()).map(move |place| {
            let (before, after) = source.split_at(place);
            let backwards = before.iter().rev().zip(text.iter().rev()).take(LONGEST_MATCH);
            (backwards.take_while(|(a, b)| a == b).count(), after)
        })
    });
    match places.max_by_key(|&(matched, _)| matched) {
        Some((1.., after)) => after[..GUESSES.min(after.len())].to_vec(),
        _ => Vec::new(),
    }
}
