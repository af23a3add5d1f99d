//! The older HTTP+SSE transport, through lesson 4's client.

use std::time::Duration;

use anyhow::Result;
use common::ClientOptions;
use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{StatusCode, Url};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ClientHandler, ClientLifecycleMode, RoleClient};
use sse_demo::transport::{SseClient, SseError};
use transports::http::{Cause, Client, HttpError};

use super::Connection;
use super::target::Remote;

const TIME_TO_OPEN: Duration = Duration::from_secs(12);

/// Lesson 4's transport, reading messages as leniently as the other two do.
pub struct EventStream {
    url: Url,
    inner: SseClient,
}

pub async fn open(remote: &Remote, client: &Client) -> Result<EventStream> {
    let (url, mut headers) = (remote.url.clone(), remote.headers.clone());
    if let Some(token) = client.token().await? {
        headers.insert(AUTHORIZATION, HeaderValue::try_from(format!("Bearer {token}"))?);
    }
    let http = net::client::builder(&url).default_headers(headers).build()?;
    let opened = tokio::time::timeout(TIME_TO_OPEN, SseClient::connect(http, &url)).await;
    match opened.unwrap_or(Err(SseError::NoEndpoint)) {
        Ok(inner) => Ok(EventStream { url, inner }),
        Err(SseError::Http(error))
            if error.status() == Some(StatusCode::UNAUTHORIZED) && client.sign_in.is_some() =>
        {
            let needed = Cause::SignInNeeded { status: StatusCode::UNAUTHORIZED, challenge: None };
            Err(HttpError::new(&url, needed).into())
        }
        Err(error @ SseError::ForeignEndpoint(_)) => Err(error.into()),
        Err(error) => Err(failure(&url, error).into()),
    }
}

pub async fn connect<H: ClientHandler>(
    name: &str,
    stream: EventStream,
    me: H,
    options: &ClientOptions,
) -> Result<Connection<H>> {
    // This transport is older than `server/discover`, and some of its servers crash on that.
    let (_, lifecycle) = options.pin_protocol(me.get_info(), ClientLifecycleMode::Initialize);
    transports::open(me, transports::guard(name, stream, options), lifecycle).await
}

impl Transport<RoleClient> for EventStream {
    type Error = HttpError;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), HttpError>> + Send + 'static {
        let (url, sending) = (self.url.clone(), Box::pin(self.inner.send(message)));
        async move { sending.await.map_err(|error| failure(&url, error)) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let event = self.inner.next_data().await;
            if let Err(SseError::Stream(error)) = &event {
                let why = transports::unreadable_event(error);
                output::warning(format_args!("the server's reply cannot be read: {why}"));
            }
            if let Some(message) = transports::decode(&mut event.ok()??.into_bytes()) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), HttpError> {
        self.inner.close().await.map_err(|error| failure(&self.url, error))
    }
}

fn failure(url: &Url, error: SseError) -> HttpError {
    let SseError::Http(error) = error else { return HttpError::new(url, Cause::NotMcp) };
    match error.status() {
        Some(status) => HttpError::new(url, Cause::Status(status, String::new())),
        None => HttpError::network(url, &error),
    }
}
