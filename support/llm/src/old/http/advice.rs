//! A failure as a message for the user: what happened, and what to change.

use anyhow::anyhow;

use super::failure::{Failure, Kind, LONGEST_WAIT};
use crate::old::settings::Endpoint;

/// No status stands for these causes, so they are known by how providers word them.
const TOO_LONG: &[&str] =
    &["context_length", "context length", "context size", "context window", "input length"];
const NO_TOOLS: &[&str] = &["support tool", "support function", "tool choice", "--jinja"];

const START_AFRESH: &str = "Start afresh (/clear in a chat), ask for less, or use a larger model.";

impl Failure {
    pub fn explain(&self, endpoint: &Endpoint) -> anyhow::Error {
        // The embedded model has no address or key to check.
        if endpoint.is_embedded {
            let advice = if self.mentions(TOO_LONG) { START_AFRESH } else { "Ask again." };
            return anyhow!("the embedded model could not answer: {}\n{advice}", self.reason);
        }
        let address = endpoint.origin();
        let (what, advice) = match self.kind {
            Kind::Unreachable => (
                format!("could not reach the model at {address}"),
                format!(
                    "{} {} sets the address.",
                    endpoint.preset.if_unreachable, endpoint.url_name
                ),
            ),
            Kind::Status(status) => (
                format!("the model at {address} refused the request"),
                self.advice(status.as_u16(), endpoint),
            ),
            Kind::InReply => {
                (format!("the reply from {address} failed"), self.advice(200, endpoint))
            }
        };
        anyhow!("{what}: {self}\n{}", advice.trim_end())
    }

    fn advice(&self, status: u16, endpoint: &Endpoint) -> String {
        let Endpoint { preset, url_name, key_name, .. } = endpoint;
        let model = endpoint.model.as_deref().unwrap_or_default();
        let check_model = format!("Check the model's name (LLM_MODEL, now \"{model}\")");
        let long_wait = self.retry_after.filter(|wait| *wait > LONGEST_WAIT);
        match (status, long_wait.map(|wait| wait.as_secs())) {
            _ if status == 402 || self.is_about_money() => {
                "The account is out of credit. Top it up, or set LLM_PROVIDER=local.".into()
            }
            (401 | 403, _) if endpoint.key.is_none() => format!("No key was sent. Set {key_name}."),
            (401 | 403, _) => format!("Check the key in {key_name}. {}", preset.if_unauthorized),
            (_, Some(wait)) => format!("The server asks for a wait of {wait} seconds. Try then."),
            (429, _) => "Too many requests for this account. Wait a little, then try again.".into(),
            _ if status == 413 || self.mentions(TOO_LONG) => START_AFRESH.into(),
            _ if self.mentions(&["reasoning_effort"]) => {
                r#"Set LLM_EXTRA_BODY={"reasoning_effort": "none"}, or null to leave it out."#
                    .into()
            }
            _ if self.mentions(NO_TOOLS) => {
                "This model or server has no function calling. Try --tool-mode prompt.".into()
            }
            (404 | 405, _) => format!(
                "{check_model} and the base URL ({url_name}; most end in /v1). {}",
                preset.if_not_found
            ),
            (500.., _) => {
                format!(
                    "The server or a proxy is in trouble. Try again later, or check {url_name}."
                )
            }
            (200, _) => {
                format!("Ask again. If it keeps happening, check {url_name} and LLM_MODEL.")
            }
            _ => format!("{check_model} and LLM_EXTRA_BODY. --wire shows the request."),
        }
    }
}
