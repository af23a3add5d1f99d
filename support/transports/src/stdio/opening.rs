//! Some older servers never answer `server/discover`, and rmcp waits ten seconds before it
//! tries `initialize`. This wrapper fails the request sooner, so that rmcp moves on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use common::NO_ANSWER;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleClient};
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, timeout_at};

use crate::DISCOVER_TIMEOUT;
use crate::diagnosis::answered_id;

pub struct Opening<T> {
    /// Only borrowed: if rmcp fails and drops this wrapper, the server keeps running.
    inner: OwnedMutexGuard<T>,
    /// Set when the server turns out to know `server/discover`, and was only slow to start.
    answered_late: Option<Arc<AtomicBool>>,
    discover: Discover,
}

enum Discover {
    Idle,
    Waiting(RequestId, Instant),
    GivenUp(RequestId),
}

impl<T> Opening<T> {
    /// Without `answered_late`, it waits for as long as rmcp does.
    pub fn new(inner: OwnedMutexGuard<T>, answered_late: Option<Arc<AtomicBool>>) -> Self {
        Self { inner, answered_late, discover: Discover::Idle }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Opening<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let JsonRpcMessage::Request(sent) = &message
            && matches!(sent.request, ClientRequest::DiscoverRequest(_))
            && self.answered_late.is_some()
        {
            self.discover = Discover::Waiting(sent.id.clone(), Instant::now() + DISCOVER_TIMEOUT);
        }
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let message = match &self.discover {
                Discover::Waiting(id, due) => match timeout_at(*due, self.inner.receive()).await {
                    Ok(message) => message?,
                    Err(_) => {
                        let silence = ErrorData::new(NO_ANSWER, "no answer yet", None);
                        let silence = JsonRpcMessage::error(silence, Some(id.clone()));
                        self.discover = Discover::GivenUp(id.clone());
                        return Some(silence);
                    }
                },
                _ => self.inner.receive().await?,
            };
            match (&self.discover, answered_id(&message)) {
                (Discover::Waiting(id, _), Some(answered)) if id == answered => {
                    self.discover = Discover::Idle;
                    return Some(message);
                }
                (Discover::GivenUp(id), Some(answered)) if id == answered => {
                    let known = matches!(message, JsonRpcMessage::Response(_));
                    self.answered_late.iter().for_each(|flag| flag.store(known, Ordering::Relaxed));
                }
                _ => return Some(message),
            }
        }
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
