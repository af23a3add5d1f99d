//! The server's end: two HTTP handlers, joined to rmcp by a pair of queues.

use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::StatusCode;
use axum::middleware::from_fn;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Router, body::Bytes};
use futures::{StreamExt, stream};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use tokio::sync::mpsc::{self, error::SendTimeoutError};

use super::origin::refuse_web_pages;
use super::sessions::Sessions;

const MAX_BODY_BYTES: usize = 4 * 1024 * 1024;
/// How many messages may wait in each direction, and how long a POST waits for room.
const QUEUE: usize = 16;
const QUEUE_WAIT: Duration = Duration::from_secs(3);

type Refusal = (StatusCode, String);

/// Serves `/sse` to clients on this machine. `new_server` runs once for each of them.
pub fn router<S: ServerHandler>(
    new_server: impl Fn() -> S + Clone + Send + Sync + 'static,
) -> Router {
    let open = get(move |State(sessions)| open_stream(new_server(), sessions));
    Router::new()
        .route("/sse", open.clone())
        .route("/sse/", open)
        .route("/messages/", post(take_message))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn(refuse_web_pages))
        .with_state(Sessions::default())
}

/// One client's transport, as rmcp sees it.
struct Connection {
    posted: mpsc::Receiver<ClientJsonRpcMessage>,
    events: mpsc::Sender<Event>,
}

impl Transport<RoleServer> for Connection {
    type Error = axum::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        let events = self.events.clone();
        async move {
            let json = serde_json::to_string(&message).map_err(axum::Error::new)?;
            let event = Event::default().event("message").data(json);
            events.send(event).await.map_err(|_| axum::Error::new("the client has left"))
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        // Take no more work from a client that is not reading its replies.
        drop(self.events.reserve().await.ok()?);
        self.posted.recv().await
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.posted.close();
        Ok(())
    }
}

/// `GET /sse`
async fn open_stream(server: impl ServerHandler, sessions: Sessions) -> Result<Response, Refusal> {
    let (inbox, posted) = mpsc::channel(QUEUE);
    let (events, mut outbox) = mpsc::channel(QUEUE);
    let session = sessions.open(inbox).ok_or_else(|| {
        refusal(StatusCode::SERVICE_UNAVAILABLE, "Too many clients are connected.")
    })?;

    // Spawned, not awaited: `serve` waits for `initialize`, which the client cannot send
    // until this function has returned the stream.
    tokio::spawn(async move {
        if let Ok(running) = server.serve(Connection { posted, events }).await {
            let _ = running.waiting().await;
        }
    });

    let endpoint = format!("/messages/?session_id={}", session.id());
    let endpoint = Event::default().event("endpoint").data(endpoint);
    let messages = stream::poll_fn(move |context| {
        // The stream owns the session. When the client leaves, both are dropped.
        let _owned = &session;
        outbox.poll_recv(context)
    });
    let stream = stream::iter([endpoint]).chain(messages).map(Ok::<_, !>);
    // A comment now and then keeps proxies from closing a quiet stream.
    Ok(Sse::new(stream).keep_alive(KeepAlive::default()).into_response())
}

#[derive(Deserialize)]
struct Address {
    session_id: String,
}

/// `POST /messages/?session_id=…`
async fn take_message(
    State(sessions): State<Sessions>,
    Query(address): Query<Address>,
    body: Bytes,
) -> Result<StatusCode, Refusal> {
    let unknown = || refusal(StatusCode::NOT_FOUND, "No such session. Open a new one: GET /sse.");
    let inbox = sessions.inbox(&address.session_id).ok_or_else(unknown)?;
    let message = serde_json::from_slice(&body).map_err(|error| {
        (StatusCode::BAD_REQUEST, format!("The body is not a JSON-RPC message: {error}."))
    })?;
    match inbox.send_timeout(message, QUEUE_WAIT).await {
        Ok(()) => Ok(StatusCode::ACCEPTED),
        Err(SendTimeoutError::Closed(_)) => Err(unknown()),
        Err(SendTimeoutError::Timeout(_)) => {
            Err(refusal(StatusCode::TOO_MANY_REQUESTS, "Read the replies on your stream first."))
        }
    }
}

fn refusal(status: StatusCode, reason: &str) -> Refusal {
    (status, reason.to_owned())
}
