//! Starts the embedded model, which then is one more OpenAI-compatible endpoint.

use anyhow::Result;
#[cfg(feature = "local-model")]
use local_model::{Access, LocalModel, Options};

use crate::settings::{Embedded, Endpoint};

/// The model serves for as long as this is kept.
#[cfg(feature = "local-model")]
pub(crate) type Running = LocalModel;

#[cfg(not(feature = "local-model"))]
pub(crate) enum Running {}

#[cfg(feature = "local-model")]
pub(crate) async fn start(settings: Embedded) -> Result<(Endpoint, Running)> {
    // New for each run, so that other users of this machine cannot use the port.
    let key = net::Token::random();
    output::secrets::hide(key.reveal());
    let running = local_model::start(settings.into(), Access::Key(key.clone())).await?;
    Ok((Endpoint::embedded(running.base_url.parse()?, key.reveal(), running.name), running))
}

#[cfg(not(feature = "local-model"))]
pub(crate) async fn start(_: Embedded) -> Result<(Endpoint, Running)> {
    anyhow::bail!(
        "no provider is set, and this build leaves out the embedded model.\n\
         Set DEEPSEEK_API_KEY, QWEN_API_KEY, OPENAI_API_KEY, LLM_BASE_URL or LLM_PROVIDER=ollama \
         (see .env.example), or build without --no-default-features."
    )
}

/// The settings of the embedded model, whichever provider the other settings choose.
#[cfg(feature = "local-model")]
pub fn options() -> Result<Options> {
    Ok(Embedded::load()?.into())
}

/// How often the guard has stepped in, if the embedded model runs in this process.
pub fn guard_actions() -> usize {
    cfg_select! {
        feature = "local-model" => local_model::guard_actions(),
        _ => 0,
    }
}

#[cfg(feature = "local-model")]
impl From<Embedded> for Options {
    fn from(Embedded { model, local_dir, hf_endpoint, hf_home }: Embedded) -> Self {
        Self { model, local_dir, hf_endpoint, hf_home }
    }
}
