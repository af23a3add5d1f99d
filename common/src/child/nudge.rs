//! Python's `mcp` before 1.9.4 dies of `server/discover`, but only when the next line arrives.
//! Sending one that every other server ignores saves waiting ten seconds to find that out.

use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use tokio::time::timeout;

use crate::deadline::cancellation;

const SILENCE: Duration = Duration::from_secs(2);

pub struct Nudge<T> {
    inner: T,
    discovering: bool,
}

impl<T> Nudge<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, discovering: false }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Nudge<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.discovering = matches!(&message, JsonRpcMessage::Request(sent)
            if matches!(sent.request, ClientRequest::DiscoverRequest(_)));
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while self.discovering {
            if let Ok(message) = timeout(SILENCE, self.inner.receive()).await {
                self.discovering = false;
                return message;
            }
            let no_such_request = RequestId::Number(-1);
            tokio::spawn(
                self.inner.send(cancellation(no_such_request, "checking that the server is alive")),
            );
        }
        self.inner.receive().await
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
