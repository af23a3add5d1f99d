//! The embedded language model, behind an OpenAI-compatible endpoint on loopback.
//!
//! `files` fetches and converts one of the `models`, and `engine` runs it. `endpoint` takes a
//! `conversation`, `template` turns that into a `prompt`, and `reply` has the `writer` go on from
//! there. Calls are held to the `grammar`, and the `guard` stops those with a made-up value.

mod conversation;
mod endpoint;
mod engine;
mod files;
mod grammar;
mod guard;
mod memory;
mod models;
mod parallel;
mod prompt;
mod reply;
mod template;
#[cfg(test)]
mod testing;
mod worker;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::Result;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::files::Installed;
pub use crate::guard::actions as guard_actions;

/// Where the model comes from. These are arguments because `.env` never enters the environment.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `LLM_LOCAL_MODEL`: which model. Without it, one that is on this machine already.
    pub model: Option<String>,
    /// `LLM_LOCAL_DIR`: a folder written by [`export`], or a Hugging Face snapshot.
    pub local_dir: Option<PathBuf>,
    /// `HF_ENDPOINT`: a mirror of Hugging Face.
    pub hf_endpoint: Option<String>,
    /// `HF_HOME`: the cache.
    pub hf_home: Option<PathBuf>,
}

/// Who may use the model.
pub enum Access {
    /// Only whoever has this key. The port is any free one.
    Key(net::Token),
    /// Every program on this machine, at this port.
    Port(u16),
}

/// The running model. Dropping it stops it.
pub struct LocalModel {
    pub name: &'static str,
    /// `http://127.0.0.1:PORT/v1`
    pub base_url: String,
    _stop: DropGuard,
}

/// Downloads the model if need be, and serves it. The weights load in the background, and the
/// first request waits for them.
pub async fn start(options: Options, access: Access) -> Result<LocalModel> {
    let installed = files::prepare(models::allowed(options.model.as_deref())?, &options).await?;
    memory::check(installed.model)?;
    serve(installed, access).await
}

/// Writes the model into `folder`, which then works as `LLM_LOCAL_DIR` on any machine. Returns
/// the model's name.
pub async fn export(options: Options, folder: &Path) -> Result<&'static str> {
    Ok(files::export(models::allowed(options.model.as_deref())?, &options, folder).await?.name)
}

async fn serve(installed: Installed, access: Access) -> Result<LocalModel> {
    let (port, key) = match access {
        Access::Key(key) => (0, Some(key)),
        Access::Port(port) => (port, None),
    };
    let listener = TcpListener::bind(("127.0.0.1", port)).await;
    let listener = listener.map_err(|error| net::cannot_listen(error, "127.0.0.1", port))?;
    let base_url = format!("http://{}/v1", listener.local_addr()?);
    // Otherwise the small pieces of a streamed reply are held back to be sent together.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));

    let name = installed.model.name;
    let mut router = endpoint::router(worker::Worker::start(installed).await?);
    if let Some(key) = key {
        router = key.protect(router);
    }
    let stop = CancellationToken::new();
    let server = axum::serve(listener, router).into_future();
    tokio::spawn(stop.clone().run_until_cancelled_owned(server));
    Ok(LocalModel { name, base_url, _stop: stop.drop_guard() })
}
