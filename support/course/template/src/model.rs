//! Any OpenAI-compatible endpoint, named by `LLM_BASE_URL`, `LLM_MODEL` and `LLM_API_KEY`.

use anyhow::{Context, Result, anyhow, ensure};
use async_openai::{Client, config::OpenAIConfig};
use serde_json::{Value, json};

pub struct Model {
    client: Client<OpenAIConfig>,
    name: String,
    key: Option<String>,
}

impl Model {
    pub fn from_env() -> Result<Self> {
        let url = setting("LLM_BASE_URL").and_then(|url| reqwest::Url::parse(&url).ok());
        let url = url.context("set LLM_BASE_URL, such as http://127.0.0.1:11434/v1")?;
        let name = setting("LLM_MODEL").context("set LLM_MODEL to the model's name")?;
        let key = setting("LLM_API_KEY");
        let is_plain = key.iter().all(|key| key.chars().all(|c| c.is_ascii_graphic()));
        ensure!(is_plain, "LLM_API_KEY has a character that no key has: paste it again");

        // Set all four. Left alone, the last three come from OPENAI_… and go to any URL.
        let config = OpenAIConfig::new()
            .with_api_base(url.as_str().trim_end_matches('/'))
            .with_api_key(key.as_deref().unwrap_or("none"))
            .with_org_id("")
            .with_project_id("");

        // An error only says that a TLS provider is installed already.
        #[allow(deprecated, reason = "`ring` has no post-quantum key exchange")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            http = http.no_proxy();
        }
        Ok(Self { client: Client::build(http.build()?, config), name, key })
    }

    /// The next message, as plain JSON: the library's types drop fields that providers add.
    pub async fn reply(&self, messages: &[Value], tools: &[Value]) -> Result<Value> {
        let mut request = json!({ "model": self.name, "messages": messages, "tools": tools });
        // These models take tools on this API only with reasoning off.
        if self.name.starts_with("gpt-6") {
            request["reasoning_effort"] = json!("none");
        }
        let reply = self.client.chat().create_byot(request).await;
        let reply: Value = reply.map_err(|error| self.failure(&format!("{:#}", anyhow!(error))))?;
        let choice = &reply["choices"][0];
        ensure!(choice["message"].is_object(), self.failure(&reply.to_string()));
        ensure!(choice["finish_reason"] != "length", "the reply was cut short: ask for less");
        Ok(choice["message"].clone())
    }

    /// Some providers quote the key in their errors.
    fn failure(&self, why: &str) -> anyhow::Error {
        let why = self.key.as_ref().map_or(why.to_owned(), |key| why.replace(key, "[key]"));
        anyhow!("the model did not answer: {why}\nCheck LLM_BASE_URL, LLM_MODEL and LLM_API_KEY.")
    }
}

fn setting(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}
