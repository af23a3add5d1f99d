//! A client for any OpenAI-compatible model, named by `LLM_BASE_URL`, `LLM_MODEL` and
//! `LLM_API_KEY` in the environment or in `.env`.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use async_openai::middleware::HttpRequestFactory;
use async_openai::{Client, config::OpenAIConfig, error::OpenAIError};
use reqwest::{Response, Url, redirect};
use serde_json::{Map, Value};

const NAMES: [&str; 3] = ["LLM_BASE_URL", "LLM_MODEL", "LLM_API_KEY"];
const TIMEOUT: Duration = Duration::from_secs(300);

pub struct Model {
    pub client: Client<OpenAIConfig>,
    pub name: String,
    /// Fields that this model needs in every request.
    pub extra_body: Map<String, Value>,
}

pub fn from_env() -> Result<Model> {
    let [url, name, key] = settings()?;
    let url = url.and_then(|url| Url::parse(&url).ok()).filter(Url::has_host);
    let url = url.context("set LLM_BASE_URL to a URL such as http://127.0.0.1:11434/v1")?;
    let name = name.context("set LLM_MODEL to the model's name")?;
    let key = key.unwrap_or("no-key-is-set".to_owned());
    // The library panics on a key that cannot go in a header.
    ensure!(key.chars().all(|c| c.is_ascii_graphic()), "LLM_API_KEY is broken: paste it again");

    // Set all four. Left alone, the last three come from OPENAI_… and go to any URL.
    let config = OpenAIConfig::new()
        .with_api_base(url.as_str().trim_end_matches('/'))
        .with_api_key(&key)
        .with_org_id("")
        .with_project_id("");

    // An error only says that a TLS provider is installed already.
    #[allow(deprecated, reason = "`ring` has no post-quantum key exchange, but builds quickly")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut http = reqwest::Client::builder().timeout(TIMEOUT).redirect(redirect::Policy::none());
    // A proxy cannot reach this machine or its private network.
    let host = url.host_str().unwrap_or_default();
    let is_private = host.parse().is_ok_and(|ip: Ipv4Addr| ip.is_loopback() || ip.is_private());
    if is_private || matches!(host, "localhost" | "[::1]") {
        http = http.no_proxy();
    }
    let http = http.build()?;
    // In place of the library's own service, which sleeps for as long as a server tells it to.
    let client =
        Client::build(http.clone(), config).with_http_service(tower::service_fn(move |request| {
            send(request, http.clone(), key.clone())
        }));

    let mut extra_body = Map::new();
    // These models take tools on this API only with reasoning off.
    if name.starts_with("gpt-5.6") || name.starts_with("gpt-6") {
        extra_body.insert("reasoning_effort".into(), "none".into());
    }
    Ok(Model { client, name, extra_body })
}

async fn send(
    request: HttpRequestFactory,
    http: reqwest::Client,
    key: String,
) -> Result<Response, OpenAIError> {
    let response =
        http.execute(request.build().await?).await.map_err(|error| error.without_url())?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    // Some providers quote the key in their errors.
    let why = response.text().await.unwrap_or_default().replace(&key, "[hidden]");
    let advice = "Check LLM_BASE_URL, LLM_MODEL and LLM_API_KEY.";
    Err(OpenAIError::Boxed(
        format!("the model's server said {status}: {why:.300}\n{advice}").into(),
    ))
}

/// The value of each of `NAMES`. The environment wins over `.env`, and empty means not set.
fn settings() -> Result<[Option<String>; 3]> {
    // Windows saves text with a byte order mark, or as UTF-16.
    let bytes = fs::read(".env").unwrap_or_default();
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let mut file = HashMap::new();
    for (line, number) in text.lines().map(str::trim).zip(1..) {
        if NAMES.iter().any(|name| line.trim_start_matches("export ").starts_with(name)) {
            // dotenvy would replace `$NAME`, and so let a stranger's file read your other keys.
            let setting = dotenvy::from_read_iter(line.as_bytes()).next();
            let setting = setting.and_then(Result::ok).filter(|_| !line.contains('$'));
            // Its own error quotes the line, key and all.
            let broken = || anyhow!("line {number} of .env must be NAME=value, with no $ in it");
            file.extend([setting.ok_or_else(broken)?]);
        }
    }
    let tidy = |value: String| Some(value.trim().to_owned()).filter(|value| !value.is_empty());
    let in_env = |name| env::var(name).ok().and_then(tidy);
    let in_file = |name| file.get(name).cloned().and_then(tidy);
    // Anyone can leave a .env in a folder, so an address from there gets only a key from there.
    let url_is_from_file = in_env("LLM_BASE_URL").is_none() && in_file("LLM_BASE_URL").is_some();
    ensure!(
        !(url_is_from_file && in_env("LLM_API_KEY").is_some()),
        "LLM_API_KEY in the environment is not sent to an address from .env: set both in one place"
    );
    Ok(NAMES.map(|name| in_env(name).or(in_file(name))))
}
