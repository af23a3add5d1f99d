//! rmcp's streamable HTTP client, set up for real networks, with errors that a person can act on.

use std::sync::Arc;
use std::time::Duration;

use net::{Cause, Failure};
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ClientInitializeError;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{StreamableHttpClientTransport, Transport};

pub struct HttpClient {
    url: Url,
    inner: StreamableHttpClientTransport<reqwest::Client>,
}

impl HttpClient {
    /// A transport to `url`. Nothing is sent until the first message; every request has `headers`.
    pub fn new(url: &Url, headers: HeaderMap) -> Result<Self, Failure> {
        // rmcp's own client opens a connection for each message, and sends loopback to a proxy.
        let http = net::client::builder(url).default_headers(headers).build();
        let http = http.map_err(|error| Failure::network(url, &error))?;

        // Left alone, rmcp tries for ever to reopen a stream to a server that has died.
        let mut retries = ExponentialBackoff::default();
        (retries.max_times, retries.base_duration) = (Some(3), Duration::from_millis(250));
        let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
        config.retry_config = Arc::new(retries);

        let inner = StreamableHttpClientTransport::with_client(http, config);
        Ok(Self { url: url.clone(), inner })
    }
}

impl Transport<RoleClient> for HttpClient {
    type Error = Failure;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Failure>> + Send + 'static {
        let (url, sending) = (self.url.clone(), self.inner.send(message));
        async move { sending.await.map_err(|error| translate(&url, error)) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.inner.receive().await
    }

    async fn close(&mut self) -> Result<(), Failure> {
        self.inner.close().await.map_err(|error| translate(&self.url, error))
    }
}

/// The transport's failure, if that is why a connection could not be opened.
pub fn failure(error: &ClientInitializeError) -> Option<&Failure> {
    match error {
        ClientInitializeError::TransportError { error, .. } => error.error.downcast_ref(),
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => failure(fallback),
        _ => None,
    }
}

/// Whether to try HTTP+SSE at the same URL next. The specification's sign of such a server is a
/// POST that gets 400, 404 or 405, with no error of the current protocol in its body.
pub fn may_be_sse(error: &ClientInitializeError) -> bool {
    match error {
        // rmcp turns such a status into an error reply when the request was `server/discover`.
        ClientInitializeError::JsonRpcError(error) => {
            error.message.contains("rejected with HTTP 4")
        }
        _ => failure(error).is_some_and(Failure::suggests_other_transport),
    }
}

fn translate(url: &Url, error: StreamableHttpError<reqwest::Error>) -> Failure {
    use StreamableHttpError as Error;
    let status = |code: u16, reason: &str| {
        Failure::status(url, StatusCode::from_u16(code).unwrap_or(StatusCode::BAD_GATEWAY), reason)
    };
    let unexpected = |what: String| Failure::new(url, Cause::Unexpected(what));
    match error {
        Error::Client(error) => Failure::network(url, &error),
        Error::AuthRequired(_) => status(401, ""),
        Error::InsufficientScope(_) => status(403, "The token does not allow this."),
        Error::HttpStatus(error) => status(error.status, ""),
        Error::UnexpectedServerResponse(text) => match status_in(&text) {
            Some((code, body)) => status(code, body),
            None => unexpected(format!("sent a reply that is not MCP: {text}")),
        },
        Error::UnexpectedContentType(kind) => unexpected(format!(
            "answered with {}, which is not MCP. Check the URL",
            kind.as_deref().unwrap_or("no content type")
        )),
        other => Failure::network(url, &other),
    }
}

/// rmcp reports most 4xx statuses only as text: `HTTP 404 Not Found: the body`.
fn status_in(text: &str) -> Option<(u16, &str)> {
    let (status, body) = text.strip_prefix("HTTP ")?.split_once(": ")?;
    Some((status.get(..3)?.parse().ok()?, body))
}

pub struct HttpDemo {
    pub log: fn(&str),
}

pub fn app(_: HttpDemo, path: &str, _: net::Hosts, token: Option<net::Token>) -> axum::Router {
    let token = token.map(|token| token.reveal().to_owned());
    let options = crate::router::Options { token, ..Default::default() };
    crate::router::router(path, || crate::server::HttpDemo, options)
}
