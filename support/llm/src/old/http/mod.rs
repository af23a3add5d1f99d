//! The HTTP side: `async-openai`, with its defaults replaced where they leak, hang or hide a failure.

mod advice;
mod body;
mod failure;
mod halves;

use anyhow::Result;
use async_openai::config::Config;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use futures::{Stream, TryStreamExt};
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use secrecy::SecretString;
use serde_json::Value;

pub(crate) use self::body::DONE;
pub(crate) use self::failure::{Failure, in_short};

pub(crate) struct Client {
    openai: async_openai::Client<Destination>,
    http: reqwest::Client,
}

impl Client {
    pub fn new(base_url: &Url, key: Option<&str>) -> Result<Self> {
        let mut headers = HeaderMap::new();
        if let Some(key) = key {
            let mut bearer = HeaderValue::try_from(format!("Bearer {key}"))?;
            bearer.set_sensitive(true);
            headers.insert(AUTHORIZATION, bearer);
        }
        let destination = Destination {
            base_url: base_url.clone(),
            key: key.unwrap_or_default().into(),
            headers,
        };
        let http = net::client::builder(base_url).build()?;
        let sender = http.clone();
        // In place of the built-in service, which retries in silence and sleeps as long as it is told.
        let service = tower::service_fn(move |request: HttpRequestFactory| {
            let sender = sender.clone();
            async move {
                let response = send(&sender, request.build().await?).await;
                response.map(body::mend).map_err(|failure| OpenAIError::Boxed(failure.into()))
            }
        });
        let openai =
            async_openai::Client::build(http.clone(), destination).with_http_service(service);
        Ok(Self { openai, http })
    }

    /// Chunks are plain JSON: the library's own types reject real replies and drop unknown fields.
    pub async fn stream(
        &self,
        body: &Value,
    ) -> Result<impl Stream<Item = Result<Value, Failure>> + use<>, Failure> {
        let chunks = self.openai.chat().create_stream_byot::<_, Value>(body).await?;
        Ok(chunks.map_err(Failure::from))
    }

    /// The names of the models that the server has.
    pub async fn models(&self) -> Result<Vec<String>, Failure> {
        let destination = self.openai.config();
        let request = self.http.get(destination.url("/models")).headers(destination.headers());
        let list: Value = send(&self.http, request.build()?).await?.json().await?;
        let models = list["data"].as_array().into_iter().flatten();
        Ok(models.filter_map(|model| model["id"].as_str()).map(String::from).collect())
    }
}

async fn send(
    http: &reqwest::Client,
    request: reqwest::Request,
) -> Result<reqwest::Response, Failure> {
    let response = http.execute(request).await?;
    if response.status().is_success() {
        Ok(response)
    } else {
        Err(Failure::refusal(response).await)
    }
}

/// In place of the default configuration, which sends OpenAI's variables to any URL.
struct Destination {
    base_url: Url,
    key: SecretString,
    headers: HeaderMap,
}

impl Config for Destination {
    fn headers(&self) -> HeaderMap {
        self.headers.clone()
    }

    fn url(&self, path: &str) -> String {
        let mut url = self.base_url.clone();
        url.set_path(&[self.base_url.path().trim_end_matches('/'), path].concat());
        url.into()
    }

    fn query(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }

    fn api_base(&self) -> &str {
        self.base_url.as_str()
    }

    fn api_key(&self) -> &SecretString {
        &self.key
    }
}
