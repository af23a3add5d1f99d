//! Ends the connection to a server that talks without end. rmcp keeps a task for each message,
//! and progress restarts the timeout, so nothing else would stop it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::{Either, ready};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio_util::sync::CancellationToken;

use crate::diagnosis::Diagnosis;

/// A flood is more than this many messages in each second, for [`LONGEST_FLOOD`] with no break.
const MOST_PER_SECOND: usize = 1_000;
const LONGEST_FLOOD: Duration = Duration::from_secs(5);
/// Our messages that the server has not taken yet.
const MOST_UNREAD: usize = 1_000;

pub struct FloodLimit<T> {
    inner: T,
    server: String,
    diagnosis: Diagnosis,
    /// When the current second began, and the messages received in it.
    second: (Instant, usize),
    /// The end of the last second that was no flood.
    last_calm: Instant,
    /// Each unfinished send holds a clone, so the count of clones is the count of those.
    flooded: Arc<CancellationToken>,
}

impl<T> FloodLimit<T> {
    pub fn new(server: &str, inner: T, diagnosis: Diagnosis) -> Self {
        Self {
            inner,
            server: server.to_owned(),
            diagnosis,
            second: (Instant::now(), 0),
            last_calm: Instant::now(),
            flooded: Arc::default(),
        }
    }

    /// Counts one more message, and says whether the server has passed a limit.
    fn is_too_much(&mut self) -> bool {
        let (began, count) = self.second;
        self.second.1 += 1;
        if began.elapsed() >= Duration::from_secs(1) {
            self.second = (Instant::now(), 0);
            if count as f64 / began.elapsed().as_secs_f64() <= MOST_PER_SECOND as f64 {
                self.last_calm = Instant::now();
            }
        }
        self.last_calm.elapsed() > LONGEST_FLOOD || Arc::strong_count(&self.flooded) > MOST_UNREAD
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for FloodLimit<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let is_reply = matches!(message, JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_));
        let (sending, flooded) = (Box::pin(self.inner.send(message)), self.flooded.clone());
        let sending = async move { flooded.run_until_cancelled(sending).await.unwrap_or(Ok(())) };
        if is_reply {
            // While it connects, rmcp would wait here for a server that pings and does not read.
            tokio::spawn(sending);
            return Either::Left(ready(Ok(())));
        }
        Either::Right(sending)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        // Lets the tasks for earlier messages finish, so that they do not pile up.
        tokio::task::coop::consume_budget().await;
        let message = self.inner.receive().await?;
        if self.is_too_much() {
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
        match self.flooded.is_cancelled() {
            // Such a server gets no time to finish. Dropping the transport stops it.
            true => Ok(()),
            false => self.inner.close().await,
        }
    }
}
