//! Starts the embedded model, which then is one more OpenAI-compatible endpoint.

use anyhow::Result;

use crate::settings::{Embedded, Endpoint};

/// The model serves for as long as this is kept.
#[cfg(feature = "local-model")]
pub(crate) type Running = local_model::LocalModel;

#[cfg(not(feature = "local-model"))]
pub(crate) enum Running {}

#[cfg(feature = "local-model")]
pub(crate) async fn start(settings: Embedded) -> Result<(Endpoint, Running)> {
    let running = local_model::start(local_model::Options {
        local_dir: settings.local_dir,
        hf_endpoint: settings.hf_endpoint,
        hf_home: settings.hf_home,
    })
    .await?;
    common::secrets::hide(running.api_key());
    let endpoint =
        Endpoint::embedded(running.base_url().parse()?, running.api_key(), local_model::NAME);
    Ok((endpoint, running))
}

#[cfg(not(feature = "local-model"))]
pub(crate) async fn start(_: Embedded) -> Result<(Endpoint, Running)> {
    anyhow::bail!(
        "no provider is set, and this build leaves out the embedded model.\n\
         Set DEEPSEEK_API_KEY, QWEN_API_KEY, OPENAI_API_KEY, LLM_BASE_URL or LLM_PROVIDER=ollama \
         (see .env.example), or build without --no-default-features."
    )
}
