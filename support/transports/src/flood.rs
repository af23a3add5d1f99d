//! Ends the connection to a server that talks without end. rmcp keeps a task for each message,
//! and progress restarts the timeout, so nothing else would stop it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio_util::sync::CancellationToken;

use crate::diagnosis::Diagnosis;

/// A server's messages in a row, with no request of ours and no [`PAUSE`] between them.
const MOST_IN_A_ROW: usize = 100_000;
const PAUSE: Duration = Duration::from_secs(1);
/// Our messages that the server has not taken yet.
const MOST_UNREAD: usize = 1_000;

pub struct FloodLimit<T> {
    inner: T,
    server: String,
    diagnosis: Diagnosis,
    in_a_row: usize,
    last_received: Instant,
    /// Each unfinished send holds a clone, so the count of clones is the count of those.
    flooded: Arc<CancellationToken>,
}

impl<T> FloodLimit<T> {
    pub fn new(server: &str, inner: T, diagnosis: Diagnosis) -> Self {
        Self {
            inner,
            server: server.to_owned(),
            diagnosis,
            in_a_row: 0,
            last_received: Instant::now(),
            flooded: Arc::default(),
        }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for FloodLimit<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if matches!(message, JsonRpcMessage::Request(_)) {
            self.in_a_row = 0;
        }
        let (sending, flooded) = (self.inner.send(message), self.flooded.clone());
        async move { flooded.run_until_cancelled(sending).await.unwrap_or(Ok(())) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        // Lets the tasks for earlier messages finish, so that they do not pile up.
        tokio::task::coop::consume_budget().await;
        let message = self.inner.receive().await?;
        let paused = self.last_received.elapsed() >= PAUSE;
        self.in_a_row = if paused { 0 } else { self.in_a_row + 1 };
        self.last_received = Instant::now();

        if self.in_a_row > MOST_IN_A_ROW || Arc::strong_count(&self.flooded) > MOST_UNREAD {
            let server = &self.server;
            self.diagnosis.findings().cause = Some(format!(
                "the server `{server}` sends messages without end, so it was cut off"
            ));
            self.flooded.cancel();
            return None;
        }
        Some(message)
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
