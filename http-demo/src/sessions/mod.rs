//! Sessions, which only clients of the older protocol need.
//!
//! rmcp's `LocalSessionManager` would do for a few clients, but it has no cap, and it keeps
//! queues and past replies for each session so that a broken stream can be resumed. This one
//! resumes nothing. Many clients never send DELETE, and refusing newcomers at the cap would let
//! those lock everybody out. So the longest-idle session goes: its client gets 404, and starts anew.

mod streams;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{Error, ErrorKind, Result};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use futures::{Stream, stream};
use rmcp::ErrorData;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, GetMeta, JsonRpcMessage, ServerJsonRpcMessage,
};
use rmcp::transport::common::server_side_http::session_id;
use rmcp::transport::streamable_http_server::session::{
    ServerSseMessage, SessionId, SessionManager,
};
use tokio::sync::mpsc;

use streams::{OpenStreams, Posted, SessionTransport, Streams};

pub const MAX_SESSIONS: usize = 500;
const QUEUE: usize = 16;

type Replies = mpsc::Receiver<Box<ServerJsonRpcMessage>>;

#[derive(Default)]
pub struct BoundedSessions(Mutex<HashMap<SessionId, Session>>);

struct Session {
    inbox: mpsc::Sender<Posted>,
    streams: Streams,
    last_used: Instant,
}

impl Drop for Session {
    fn drop(&mut self) {
        *self.streams.lock() = OpenStreams::default();
    }
}

impl BoundedSessions {
    fn table(&self) -> MutexGuard<'_, HashMap<SessionId, Session>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn visit(&self, id: &SessionId) -> Result<(mpsc::Sender<Posted>, Streams)> {
        let mut table = self.table();
        let session = table.get_mut(id).ok_or(ErrorKind::NotFound)?;
        session.last_used = Instant::now();
        Ok((session.inbox.clone(), session.streams.clone()))
    }

    /// Passes `message` to the session's server, and gives whatever comes back about it.
    async fn post(&self, id: &SessionId, message: ClientJsonRpcMessage) -> Result<Replies> {
        let (inbox, streams) = self.visit(id)?;
        // Wait for room first: a client that gives up here must leave no request half noted.
        let place = inbox.reserve().await.map_err(|_| ErrorKind::NotFound)?;
        let (outlet, replies) = mpsc::channel(QUEUE);
        let requests = &mut streams.lock().requests;
        match &message {
            JsonRpcMessage::Request(sent) => {
                let Entry::Vacant(entry) = requests.entry(sent.id.clone()) else {
                    let error =
                        ErrorData::invalid_request("a request with this id is running", None);
                    let _ =
                        outlet.try_send(JsonRpcMessage::error(error, Some(sent.id.clone())).into());
                    return Ok(replies);
                };
                entry.insert((sent.request.get_meta().get_progress_token(), outlet));
            }
            JsonRpcMessage::Notification(sent) => {
                // A cancelled request gets no answer, so its stream ends here.
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    requests.remove(id);
                }
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
        }
        place.send(Box::new(message));
        Ok(replies)
    }
}

impl SessionManager for BoundedSessions {
    type Error = Error;
    type Transport = SessionTransport;

    async fn create_session(&self) -> Result<(SessionId, SessionTransport)> {
        let (id, streams, (inbox, posted)) =
            (session_id(), Streams::default(), mpsc::channel(QUEUE));
        let mut table = self.table();
        if table.len() >= MAX_SESSIONS
            && let Some((idlest, _)) = table.iter().min_by_key(|(_, session)| session.last_used)
        {
            let idlest = idlest.clone();
            table.remove(&idlest);
        }
        table.insert(
            id.clone(),
            Session { inbox, streams: streams.clone(), last_used: Instant::now() },
        );
        Ok((id, SessionTransport { posted, streams }))
    }

    async fn initialize_session(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> Result<ServerJsonRpcMessage> {
        let reply = self.post(id, message).await?.recv().await.ok_or(ErrorKind::NotFound)?;
        Ok(*reply)
    }

    async fn has_session(&self, id: &SessionId) -> Result<bool> {
        Ok(self.table().contains_key(id))
    }

    fn is_session_gone(&self, error: &Error) -> bool {
        error.kind() == ErrorKind::NotFound
    }

    async fn close_session(&self, id: &SessionId) -> Result<()> {
        self.table().remove(id);
        Ok(())
    }

    async fn accept_message(&self, id: &SessionId, message: ClientJsonRpcMessage) -> Result<()> {
        self.post(id, message).await.map(drop)
    }

    async fn create_stream(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        self.post(id, message).await.map(events)
    }

    async fn create_standalone_stream(
        &self,
        id: &SessionId,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        let (outlet, messages) = mpsc::channel(QUEUE);
        self.visit(id)?.1.lock().standalone = Some(outlet);
        Ok(events(messages))
    }

    async fn resume(
        &self,
        id: &SessionId,
        _last_event_id: String,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        self.create_standalone_stream(id).await
    }
}

fn events(mut messages: Replies) -> impl Stream<Item = ServerSseMessage> + Send + Sync + 'static {
    stream::poll_fn(move |context| {
        messages.poll_recv(context).map(|message| Some(ServerSseMessage::from_message(*message?)))
    })
}
