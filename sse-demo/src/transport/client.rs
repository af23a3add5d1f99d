//! The client's end: `send` is a POST, and `receive` reads the next event of the stream.

use futures::{StreamExt, stream};
use reqwest::header::ACCEPT;
use reqwest::{Client, Url};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;

use super::events::{self, Events};

#[derive(Debug, thiserror::Error)]
pub enum SseError {
    #[error(transparent)]
    Http(reqwest::Error),
    #[error("the server sent no `endpoint` event, so it does not speak HTTP+SSE")]
    NoEndpoint,
    #[error(
        "the server wants messages sent to another origin, {0}. If you trust it, connect there"
    )]
    ForeignEndpoint(String),
    #[error(transparent)]
    Stream(#[from] sse_stream::Error),
}

impl From<reqwest::Error> for SseError {
    fn from(error: reqwest::Error) -> Self {
        // A URL can hold a key, and errors get printed.
        Self::Http(error.without_url())
    }
}

pub struct SseClient {
    http: Client,
    endpoint: Url,
    events: Events,
}

impl SseClient {
    /// Opens the stream at `url` and waits for its `endpoint` event. Put a timeout around it.
    pub async fn connect(http: Client, url: &Url) -> Result<Self, SseError> {
        let response = http.get(url.clone()).header(ACCEPT, "text/event-stream").send().await?;
        let mut events = events::of(response.error_for_status()?);
        let endpoint = events::next_named("endpoint", &mut events).await.ok().flatten();
        let endpoint =
            endpoint.and_then(|path| url.join(&path).ok()).ok_or(SseError::NoEndpoint)?;
        // Otherwise a server could have our messages and our token sent anywhere.
        if endpoint.origin() != url.origin() {
            return Err(SseError::ForeignEndpoint(endpoint.origin().ascii_serialization()));
        }
        Ok(Self { http, endpoint, events })
    }

    /// Where the server wants its messages.
    pub fn endpoint(&self) -> &Url {
        &self.endpoint
    }

    /// The text of the server's next message, or `None` when the stream has ended.
    pub async fn next_data(&mut self) -> Result<Option<String>, SseError> {
        Ok(events::next_named("message", &mut self.events).await?)
    }
}

impl Transport<RoleClient> for SseClient {
    type Error = SseError;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), SseError>> + Send + 'static {
        let post = self.http.post(self.endpoint.clone()).json(&message);
        async move { Ok(post.send().await?.error_for_status().map(drop)?) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        // `None` ends the connection. To skip a broken reply would leave its request waiting.
        let data = self.next_data().await.inspect_err(|error| eprintln!("{error}")).ok()??;
        let message = serde_json::from_str(&data);
        message.inspect_err(|error| eprintln!("the server's message is not MCP: {error}")).ok()
    }

    async fn close(&mut self) -> Result<(), SseError> {
        self.events = stream::empty().boxed();
        Ok(())
    }
}
