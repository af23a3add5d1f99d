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
    let running = local_model::start(settings.into()).await?;
    output::secrets::hide(running.api_key());
    let endpoint =
        Endpoint::embedded(running.base_url().parse()?, running.api_key(), local_model::NAME);
    Ok((endpoint, running))
}

/// Writes the embedded model into `folder`, whichever model the settings choose.
#[cfg(feature = "local-model")]
pub async fn export(folder: &std::path::Path) -> Result<()> {
    local_model::export(Embedded::load()?.into(), folder).await
}

#[cfg(feature = "local-model")]
impl From<Embedded> for local_model::Options {
    fn from(Embedded { local_dir, hf_endpoint, hf_home, .. }: Embedded) -> Self {
        Self { local_dir, hf_endpoint, hf_home }
    }
}

#[cfg(not(feature = "local-model"))]
pub(crate) async fn start(_: Embedded) -> Result<(Endpoint, Running)> {
    anyhow::bail!(
        "no provider is set, and this build leaves out the embedded model.\n\
         Set DEEPSEEK_API_KEY, QWEN_API_KEY, OPENAI_API_KEY, LLM_BASE_URL or LLM_PROVIDER=ollama \
         (see .env.example), or build without --no-default-features."
    )
}
