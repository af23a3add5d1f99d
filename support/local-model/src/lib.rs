//! The embedded language model, behind an OpenAI-compatible endpoint on loopback.
//!
//! `files` fetches and converts it, `engine` runs it, `tools` lets it choose a call, `speech`
//! lets it answer in words, and `endpoint` serves the two.
//!
//! The model is small, so the endpoint helps it, in ways that know no particular tool. The model
//! still chooses every tool and writes every value.
//!
//! - The JSON around its choices is written for it, and a tool's name must be one on offer.
//! - Two stand-in tools are on offer too. Choosing one means replying in words.
//! - A question gets a note with its quantities in the tools' units, or its Chinese numerals in
//!   digits. A call that still has a value in the wrong unit is sent back once, with the same help.
//! - A number that nobody gave is vetoed. If it is optional, the call goes without it. If not,
//!   no call is made, and the model finishes a sentence that starts "Please tell me".
//! - Calls are chosen from the last four to seven questions; answers from the whole conversation.
//! - A call is never repeated within one question, and is retried once after an error.
//! - Tools that a client describes in the system prompt get the same treatment as `tools`.

mod conversation;
mod endpoint;
mod engine;
mod files;
mod prompt;
mod speech;
#[cfg(test)]
mod testing;
mod tools;
mod worker;

use std::path::{Path, PathBuf};

use anyhow::Result;
use tokio_util::sync::{CancellationToken, DropGuard};

pub const NAME: &str = "SmolLM2-1.7B-Instruct";

/// Where the model comes from. These are arguments because `.env` never enters the environment.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `LLM_LOCAL_DIR`: a folder written by [`export`], or a Hugging Face snapshot.
    pub local_dir: Option<PathBuf>,
    /// `HF_ENDPOINT`: a mirror of Hugging Face.
    pub hf_endpoint: Option<String>,
    /// `HF_HOME`: the cache.
    pub hf_home: Option<PathBuf>,
}

/// The running model. Dropping it stops it.
pub struct LocalModel {
    base_url: String,
    key: net::Token,
    _stop: DropGuard,
}

impl LocalModel {
    /// `http://127.0.0.1:PORT/v1`
    pub fn base_url(&self) -> &str {
        &self.base_url
    }

    /// New for each run, so that other users and web pages cannot use the port.
    pub fn api_key(&self) -> &str {
        self.key.reveal()
    }
}

/// Downloads the model if need be, and serves it. The weights load in the background, and the
/// first request waits for them.
pub async fn start(options: Options) -> Result<LocalModel> {
    serve(files::prepare(&files::SMOL_LM2, &options).await?).await
}

/// Writes the model into `folder`, which then works as `LLM_LOCAL_DIR` on any machine.
pub async fn export(options: Options, folder: &Path) -> Result<()> {
    files::export(&files::SMOL_LM2, &options, folder).await
}

async fn serve(folder: PathBuf) -> Result<LocalModel> {
    let worker = worker::Worker::start(folder).await?;
    let listener = net::listen("127.0.0.1", 0).await?;
    let base_url = format!("http://{}/v1", listener.local_addr()?);
    let (key, stop) = (net::Token::random(), CancellationToken::new());
    let router = key.clone().protect(net::guard(endpoint::router(worker), net::Hosts::loopback()));
    tokio::spawn(net::serve(listener, router, stop.clone()));
    Ok(LocalModel { base_url, key, _stop: stop.drop_guard() })
}
