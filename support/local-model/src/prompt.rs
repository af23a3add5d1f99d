//! A prompt, and the tokenizer that turns it into tokens.
//!
//! The template's special tokens are kept apart from the text. So a message that spells one out
//! is only text, and cannot end its own turn.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, anyhow};

pub const UNFINISHED: char = char::REPLACEMENT_CHARACTER;

#[derive(Clone, Debug, Default)]
pub struct Prompt(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Special(&'static str),
    Text(String),
}

impl Prompt {
    pub fn special(&mut self, token: &'static str) -> &mut Self {
        self.0.push(Part::Special(token));
        self
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        match self.0.last_mut() {
            Some(Part::Text(before)) => before.push_str(text),
            _ => self.0.push(Part::Text(text.to_owned())),
        }
        self
    }

    pub fn append(&mut self, other: &Self) -> &mut Self {
        other.0.iter().fold(self, |prompt, part| match part {
            Part::Special(token) => prompt.special(token),
            Part::Text(text) => prompt.text(text),
        })
    }
}

impl fmt::Display for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Special(token) => f.write_str(token),
            Part::Text(text) => f.write_str(text),
        })
    }
}

pub struct Tokenizer(tokenizers::Tokenizer);

impl Tokenizer {
    pub fn open(path: &Path) -> Result<Self> {
        let mut tokenizer = tokenizers::Tokenizer::from_file(path).map_err(failure)?;
        // Despite its name, this makes a special token's name in a text plain text.
        tokenizer.set_encode_special_tokens(true);
        Ok(Self(tokenizer))
    }

    pub fn special(&self, token: &str) -> Result<u32> {
        self.0.token_to_id(token).with_context(|| format!("the tokenizer lacks {token}"))
    }

    pub fn encode(&self, prompt: &Prompt) -> Result<Vec<u32>> {
        let mut tokens = Vec::new();
        for part in &prompt.0 {
            match part {
                Part::Special(token) => tokens.push(self.special(token)?),
                Part::Text(text) => {
                    tokens.extend(self.0.encode_fast(&**text, false).map_err(failure)?.get_ids());
                }
            }
        }
        Ok(tokens)
    }

    /// A Chinese character can take three tokens. Until it is whole, it reads as [`UNFINISHED`].
    pub fn decode(&self, tokens: &[u32]) -> Result<String> {
        self.0.decode(tokens, false).map_err(failure)
    }
}

fn failure(error: tokenizers::Error) -> anyhow::Error {
    anyhow!("the tokenizer failed: {error}")
}
