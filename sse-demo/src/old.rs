//! The client's end: `send` is a POST, and `receive` reads the next event of the stream.

use std::time::Duration;

use common::show;
use futures::{StreamExt, stream};
use net::{Cause, Failure};
use reqwest::header::{ACCEPT, HeaderMap};
use reqwest::{Client, Url};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;

use crate::transport::events::{self, Events};

const TO_OPEN: Duration = Duration::from_secs(12);

pub struct SseClient {
    http: Client,
    endpoint: Url,
    events: Events,
}

impl SseClient {
    /// Opens the stream at `url` and reads its `endpoint` event. Every request has `headers`.
    pub async fn connect(url: &Url, headers: HeaderMap) -> Result<Self, Failure> {
        let opened = tokio::time::timeout(TO_OPEN, Self::open(url, headers)).await;
        opened.unwrap_or_else(|_| {
            let what = format!("sent no `endpoint` event in {} s", TO_OPEN.as_secs());
            Err(Failure::new(url, Cause::Unexpected(what)))
        })
    }

    async fn open(url: &Url, headers: HeaderMap) -> Result<Self, Failure> {
        let http = net::client::builder(url).default_headers(headers).build();
        let http = http.map_err(|error| Failure::network(url, &error))?;
        let sent = http.get(url.clone()).header(ACCEPT, "text/event-stream").send().await;
        let mut events = events::of(Failure::check(url, sent).await?);

        let endpoint = events::next_named("endpoint", &mut events).await.ok().flatten();
        let endpoint = endpoint.and_then(|path| url.join(&path).ok()).ok_or_else(|| {
            Failure::new(url, Cause::Unexpected("sent no `endpoint` event".to_owned()))
        })?;
        // Otherwise a server could have our messages and our token sent anywhere.
        if endpoint.origin() != url.origin() {
            let what = format!(
                "wants messages sent to another origin, {}. Refused; if you trust it, connect there",
                endpoint.origin().ascii_serialization()
            );
            return Err(Failure::new(url, Cause::Unsafe(what)));
        }
        Ok(Self { http, endpoint, events })
    }

    /// Where the server wants its messages.
    pub fn endpoint(&self) -> &Url {
        &self.endpoint
    }
}

impl Transport<RoleClient> for SseClient {
    type Error = Failure;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Failure>> + Send + 'static {
        let endpoint = self.endpoint.clone();
        let post = self.http.post(endpoint.clone()).json(&message);
        async move { Failure::check(&endpoint, post.send().await).await.map(drop) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let event = events::next_named("message", &mut self.events).await;
            let data = event.inspect_err(|error| show::warning(error)).ok()??;
            match serde_json::from_str(&data) {
                Ok(message) => return Some(message),
                Err(error) => match common::unreadable_reply(&data, &error) {
                    Some(failure) => return Some(failure),
                    None => {
                        show::warning(format_args!("skipped an event that is not MCP: {error}"))
                    }
                },
            }
        }
    }

    async fn close(&mut self) -> Result<(), Failure> {
        self.events = stream::empty().boxed();
        Ok(())
    }
}
