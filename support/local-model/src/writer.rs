//! Lets the model write: each time, the likeliest token that the caller allows.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use candle_core::IndexOp;

use crate::engine::Engine;
use crate::models::Model;
use crate::prompt::{Prompt, Tokenizer, UNFINISHED};

/// A prompt must leave this many tokens for the reply.
const ROOM_TO_REPLY: usize = 64;

/// The conversation does not fit into the model's context.
#[derive(Debug)]
pub struct TooLong(pub usize);

impl std::fmt::Display for TooLong {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self(context) = self;
        write!(
            f,
            "the conversation and its tools are too long: the embedded model holds {context} tokens"
        )
    }
}

impl std::error::Error for TooLong {}

pub struct Writer {
    pub model: &'static Model,
    pub engine: Engine,
    pub tokenizer: Tokenizer,
}

/// What the model would like to do next.
#[derive(Clone, Copy)]
pub enum Wish<'a> {
    /// To write one more token. This is all of its text, with that token.
    Text(&'a str),
    EndTurn,
}

pub enum Answer {
    GoOn,
    /// Allowed, and that is all.
    Done,
    /// The next likeliest token is tried.
    Refused,
}

#[derive(Default)]
pub struct Draft {
    pub text: String,
    /// For each token: where it ends in `text`, and how likely the model found it.
    pub tokens: Vec<(usize, f32)>,
    pub prompt_tokens: usize,
    /// The limit ended it.
    pub is_cut: bool,
}

impl Draft {
    /// How likely the model found this part of the text.
    pub fn probability(&self, part: Range<usize>) -> f64 {
        let starts = [0].into_iter().chain(self.tokens.iter().map(|&(end, _)| end));
        let tokens = starts.zip(&self.tokens);
        let inside = tokens.filter(|&(start, &(end, _))| start < part.end && part.start < end);
        inside.map(|(_, &(_, probability))| f64::from(probability)).product()
    }
}

impl Writer {
    pub fn write(
        &mut self,
        prompt: &Prompt,
        limit: usize,
        mut ask: impl FnMut(Wish) -> Answer,
    ) -> Result<Draft> {
        let prompt = self.tokenizer.encode(prompt)?;
        let context = self.model.context;
        ensure!(prompt.len() + ROOM_TO_REPLY <= context, TooLong(context));
        self.engine.read(&prompt)?;

        let end = self.tokenizer.special(self.model.template.end())?;
        let mut draft = Draft { prompt_tokens: prompt.len(), ..Draft::default() };
        let mut written = Vec::new();
        while written.len() < limit.min(context - prompt.len()) {
            if let Some(&last) = written.last() {
                self.engine.push(last)?;
            }
            let next = self.engine.next()?;
            let mut token = next.argmax(0)?.to_scalar()?;
            let mut others = None;
            let (answer, text) = loop {
                let text = self.tokenizer.decode(&[&written[..], &[token]].concat())?;
                match ask(if token == end { Wish::EndTurn } else { Wish::Text(&text) }) {
                    Answer::Refused => {}
                    _ if token == end => return Ok(draft),
                    answer => break (answer, text),
                }
                // Sorting is slow, and most tokens are allowed at once.
                if others.is_none() {
                    let sorted = next.arg_sort_last_dim(false)?.to_vec1()?;
                    let refused = token;
                    others = Some(sorted.into_iter().filter(move |&other| other != refused));
                }
                let other = others.as_mut().and_then(Iterator::next);
                token = other.context("no token may come next")?;
            };
            written.push(token);
            draft.text = text.trim_end_matches(UNFINISHED).to_owned();
            draft.tokens.push((draft.text.len(), next.i(token as usize)?.to_scalar()?));
            if let Answer::Done = answer {
                return Ok(draft);
            }
        }
        Ok(Draft { is_cut: true, ..draft })
    }

    /// How likely the model is to go on from `prompt` with `text`.
    pub fn probability(&mut self, prompt: &Prompt, text: &Prompt) -> Result<f64> {
        let before = self.tokenizer.encode(prompt)?;
        let mut all = self.tokenizer.encode(prompt.clone().append(text))?;
        all.truncate(self.model.context);
        // The first token of `text` may take in the last character of the prompt.
        let shared = before.iter().zip(&all).take_while(|(a, b)| a == b).count();
        let (prompt, text) = all.split_at(shared.min(all.len() - 1));
        Ok(self.engine.probabilities(prompt, text)?.into_iter().map(f64::from).product())
    }
}
