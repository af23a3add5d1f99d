//! Sessions for clients of the older protocol: rmcp's own, with a cap on their number.
//!
//! Many clients never send DELETE. Refusing newcomers at the cap would let those lock everybody
//! out, so the session that has been idle longest goes. Its client gets 404 and starts a new one.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::Stream;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{
    ServerSseMessage, SessionId, SessionManager,
};

pub const MAX_SESSIONS: usize = 1000;

pub struct BoundedSessions {
    inner: LocalSessionManager,
    last_used: Mutex<HashMap<SessionId, Instant>>,
}

impl BoundedSessions {
    pub fn new() -> Self {
        let mut inner = LocalSessionManager::default();
        // rmcp keeps each finished call for a minute, in case its client asks for the reply
        // again, and scans them all on every message. A busy session slows eightfold.
        inner.session_config.completed_cache_ttl = Duration::ZERO;
        inner.session_config.sse_retry = None;
        Self { inner, last_used: Mutex::default() }
    }

    fn last_used(&self) -> MutexGuard<'_, HashMap<SessionId, Instant>> {
        self.last_used.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes a new session, and names the one that must go to make room for it.
    fn admit(&self, id: SessionId) -> Option<SessionId> {
        let mut last_used = self.last_used();
        last_used.insert(id, Instant::now());
        if last_used.len() <= MAX_SESSIONS {
            return None;
        }
        let idlest = last_used.iter().min_by_key(|(_, used)| **used)?.0.clone();
        last_used.remove(&idlest);
        Some(idlest)
    }
}

type Result<T> = std::result::Result<T, <LocalSessionManager as SessionManager>::Error>;

impl SessionManager for BoundedSessions {
    type Error = <LocalSessionManager as SessionManager>::Error;
    type Transport = <LocalSessionManager as SessionManager>::Transport;

    async fn create_session(&self) -> Result<(SessionId, Self::Transport)> {
        let (id, transport) = self.inner.create_session().await?;
        if let Some(idlest) = self.admit(id.clone()) {
            self.inner.close_session(&idlest).await?;
        }
        Ok((id, transport))
    }

    /// rmcp asks this for every request in a session, which makes it the place to note the time.
    async fn has_session(&self, id: &SessionId) -> Result<bool> {
        Ok(self.last_used().get_mut(id).map(|used| *used = Instant::now()).is_some())
    }

    async fn close_session(&self, id: &SessionId) -> Result<()> {
        self.last_used().remove(id);
        self.inner.close_session(id).await
    }

    // The rest is passed on unchanged.

    fn is_session_gone(&self, error: &Self::Error) -> bool {
        self.inner.is_session_gone(error)
    }

    async fn initialize_session(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> Result<ServerJsonRpcMessage> {
        self.inner.initialize_session(id, message).await
    }

    async fn accept_message(&self, id: &SessionId, message: ClientJsonRpcMessage) -> Result<()> {
        self.inner.accept_message(id, message).await
    }

    async fn create_stream(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        self.inner.create_stream(id, message).await
    }

    async fn create_standalone_stream(
        &self,
        id: &SessionId,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        self.inner.create_standalone_stream(id).await
    }

    async fn resume(
        &self,
        id: &SessionId,
        last_event_id: String,
    ) -> Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        self.inner.resume(id, last_event_id).await
    }
}
