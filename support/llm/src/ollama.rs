//! What only Ollama needs: it has no default model, and its context is small.

use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::Url;
use serde_json::Value;

use crate::failure::Failure;
use crate::service::Service;
use crate::{items, text_of};

const PORT: u16 = 11434;
const DEFAULT_CONTEXT_TOKENS: u64 = 4096;
/// About right for English, Chinese and JSON alike.
const BYTES_PER_TOKEN: u64 = 4;
const CONTEXT_QUERY_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) async fn first_model(service: &Service) -> Result<String> {
    let endpoint = &service.endpoint;
    let list = get(service, endpoint.url_of("/models")).await;
    let list = list.map_err(|failure| failure.explain(endpoint))?;
    let mut names = items(&list["data"]).iter().filter_map(|model| model["id"].as_str());
    // An embedding model cannot chat.
    names.find(|name| !name.contains("embed")).map(String::from).with_context(|| {
        format!("{} has no chat model.\n{}", endpoint.origin(), endpoint.preset.if_not_found)
    })
}

/// Ollama drops the oldest messages of a request that does not fit, and does not say so.
/// Call this after the reply: only a model that is running has a context size.
pub(crate) async fn warn_of_small_context(service: &Service, body: &Value) {
    let endpoint = &service.endpoint;
    let is_ollama = endpoint.preset.name == "ollama" || endpoint.url.port() == Some(PORT);
    if !is_ollama || service.warned_of_context.load(Ordering::Relaxed) {
        return;
    }
    let tokens = body.to_string().len() as u64 / BYTES_PER_TOKEN;
    if tokens <= DEFAULT_CONTEXT_TOKENS {
        return;
    }
    let running =
        tokio::time::timeout(CONTEXT_QUERY_TIMEOUT, get(service, endpoint.url_of("/../api/ps")));
    let running = running.await.ok().and_then(Result::ok).unwrap_or_default();
    let name = text_of(&body["model"]);
    let is_ours =
        |model: &&Value| model["name"] == name || model["name"] == format!("{name}:latest");
    let context = items(&running["models"]).iter().find(is_ours);
    let context = context.and_then(|model| model["context_length"].as_u64());
    let context = context.unwrap_or(DEFAULT_CONTEXT_TOKENS);
    if tokens > context {
        service.warned_of_context.store(true, Ordering::Relaxed);
        output::warning(format_args!(
            "the request has about {tokens} tokens, but Ollama's context holds {context}, so the \
             model has not read all of it. Start Ollama with a larger OLLAMA_CONTEXT_LENGTH."
        ));
    }
}

async fn get(service: &Service, url: Url) -> Result<Value, Failure> {
    Ok(service.send(service.http.get(url)).await?.json().await?)
}
