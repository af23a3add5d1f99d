//! Connects to a streamable HTTP server of any age, through rmcp's transport.

mod client;
mod error;
mod events;

use std::sync::Arc;
use std::time::Duration;

use common::{ClientOptions, NO_ANSWER};
use futures::future::{Either, select};
use reqwest::{StatusCode, Url};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::transport::{StreamableHttpClientTransport, Transport};
use rmcp::{ClientHandler, ClientLifecycleMode, RoleClient};
use tokio::time::timeout;

pub use client::Client;
pub use error::{Cause, HttpError};

const TIME_TO_CLOSE: Duration = Duration::from_secs(3);

pub async fn connect<H: ClientHandler + Clone>(
    name: &str,
    client: &Client,
    me: H,
    lifecycle: ClientLifecycleMode,
    options: &ClientOptions,
) -> anyhow::Result<RunningService<RoleClient, H>> {
    let open = async |lifecycle| {
        let transport = crate::guard(name, HttpTransport::new(client), options);
        crate::open(me.clone(), transport, lifecycle).await
    };
    if !matches!(lifecycle, ClientLifecycleMode::Auto { .. }) {
        return open(lifecycle).await;
    }
    let mut current = Box::pin(open(lifecycle));
    let older = Box::pin(open(ClientLifecycleMode::Initialize));
    match timeout(crate::DISCOVER_TIMEOUT, &mut current).await {
        Ok(Err(error)) if error.downcast_ref().is_some_and(may_be_older) => older.await,
        Ok(outcome) => outcome,
        // Slow, or silent on `server/discover`? Trying both at once serves either kind.
        Err(_) => match select(current, older).await {
            Either::Left((Err(error), older)) if error.downcast_ref().is_some_and(may_be_older) => {
                older.await
            }
            // Only a server that refuses `initialize` in MCP's own words may be a current one.
            Either::Right((Err(error), current))
                if error.downcast_ref().is_some_and(is_refusal) =>
            {
                current.await.or(Err(error))
            }
            Either::Left((outcome, _)) | Either::Right((outcome, _)) => outcome,
        },
    }
}

/// Whether `server/discover` failed in a way that `initialize` might not. Older servers answer
/// it with any status at all, 500 included, or drop the connection.
fn may_be_older(error: &ClientInitializeError) -> bool {
    match (error, HttpError::inside(error).map(|error| &error.cause)) {
        // rmcp has tried `initialize` already, unless its transport had ended by then.
        (ClientInitializeError::LegacyFallbackFailed { discover, .. }, _) => !is_refusal(discover),
        (_, Some(Cause::Status(status, _))) => *status != StatusCode::UNAUTHORIZED,
        (_, Some(cause)) => matches!(cause, Cause::Network(_) | Cause::NotMcp),
        (_, None) => crate::is_nonsense(error),
    }
}

fn is_refusal(error: &ClientInitializeError) -> bool {
    matches!(error, ClientInitializeError::JsonRpcError(error) if error.code != NO_ANSWER)
}

/// rmcp's transport, with its errors turned into ours.
struct HttpTransport {
    url: Url,
    inner: StreamableHttpClientTransport<Client>,
}

impl HttpTransport {
    fn new(client: &Client) -> Self {
        // Left alone, rmcp tries for ever to reopen a stream to a server that has died.
        let mut retries = ExponentialBackoff::default();
        (retries.max_times, retries.base_duration) = (Some(3), Duration::from_millis(250));
        let origin = net::client::origin(&client.url);
        let mut config = StreamableHttpClientTransportConfig::with_uri(origin);
        config.retry_config = Arc::new(retries);
        let inner = StreamableHttpClientTransport::with_client(client.clone(), config);
        Self { url: client.url.clone(), inner }
    }
}

impl Transport<RoleClient> for HttpTransport {
    type Error = HttpError;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), HttpError>> + Send + 'static {
        let (url, sending) = (self.url.clone(), Box::pin(self.inner.send(message)));
        async move { sending.await.map_err(|error| unpack(&url, error)) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.inner.receive().await
    }

    async fn close(&mut self) -> Result<(), HttpError> {
        // rmcp never finishes closing while the server's unread messages fill its queue.
        let closed = timeout(TIME_TO_CLOSE, self.inner.close()).await.unwrap_or(Ok(()));
        closed.map_err(|error| unpack(&self.url, error))
    }
}

fn unpack(url: &Url, error: StreamableHttpError<reqwest::Error>) -> HttpError {
    match error {
        StreamableHttpError::Io(error) => {
            error.downcast().unwrap_or_else(|error| HttpError::network(url, &error))
        }
        other => HttpError::network(url, &other),
    }
}
