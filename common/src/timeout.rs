//! `--timeout`. rmcp waits for ever; this wrapper fails a request that gets no answer.

use std::time::Duration;

use rmcp::model::{
    CancelledNotification, CancelledNotificationParam, ClientJsonRpcMessage, ClientNotification,
    ClientRequest, ErrorCode, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerNotification,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleClient};
use tokio::time::{Instant, timeout_at};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// After this long, the user is told that the server has not answered yet.
const SLOW_START: Duration = Duration::from_secs(5);

/// Marks an error as made by a transport wrapper, and not sent by the server.
pub const NO_ANSWER: ErrorCode = ErrorCode(-31000);

pub(crate) struct Timeout<T> {
    inner: T,
    server: String,
    limit: Duration,
    /// Our requests, oldest first, each with the time from which its silence counts.
    pending: Vec<(RequestId, Instant)>,
    /// The server's own requests. While it waits for our user, it is not late.
    questions: Vec<RequestId>,
    /// When the server was started, until it first answers.
    starting_since: Option<Instant>,
    told_of_slow_start: bool,
}

impl<T: Transport<RoleClient>> Timeout<T> {
    pub fn new(inner: T, server: &str, limit: Duration) -> Self {
        Self {
            inner,
            server: server.to_owned(),
            limit,
            pending: Vec::new(),
            questions: Vec::new(),
            starting_since: Some(Instant::now()),
            told_of_slow_start: false,
        }
    }

    fn forget(&mut self, id: Option<&RequestId>) {
        self.pending.retain(|(pending, _)| Some(pending) != id);
    }

    fn close_question(&mut self, id: Option<&RequestId>) {
        if self.questions.extract_if(.., |question| Some(&*question) == id).count() > 0 {
            self.restart_clocks();
        }
    }

    fn restart_clocks(&mut self) {
        self.pending.iter_mut().for_each(|(_, since)| *since = Instant::now());
    }

    fn note_received(&mut self, message: &ServerJsonRpcMessage) {
        match message {
            // A ping says nothing about the request that we wait for.
            JsonRpcMessage::Request(asked) if asked.request.method() == "ping" => {}
            JsonRpcMessage::Request(asked) => self.questions.push(asked.id.clone()),
            JsonRpcMessage::Notification(told) => match &told.notification {
                ServerNotification::ProgressNotification(_) => self.restart_clocks(),
                ServerNotification::CancelledNotification(cancelled) => {
                    self.close_question(cancelled.params.request_id.as_ref());
                }
                _ => {}
            },
            JsonRpcMessage::Response(response) => {
                self.starting_since = None;
                self.forget(Some(&response.id));
            }
            JsonRpcMessage::Error(error) => self.forget(error.id.as_ref()),
        }
    }

    /// Gives up on the oldest request, and tells the server to stop working on it.
    fn give_up(&mut self) -> ServerJsonRpcMessage {
        let (id, _) = self.pending.remove(0);
        if self.starting_since.is_none() {
            let params = CancelledNotificationParam::new(Some(id.clone()), Some("timeout".into()));
            let cancelled = CancelledNotification::new(params).into();
            tokio::spawn(self.inner.send(JsonRpcMessage::notification(cancelled)));
        }
        let (server, seconds) = (&self.server, self.limit.as_secs());
        let why = format!(
            "the server `{server}` did not answer in {seconds} s (--timeout SECONDS waits longer)"
        );
        JsonRpcMessage::error(ErrorData::new(NO_ANSWER, why, None), Some(id))
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Timeout<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        match &message {
            JsonRpcMessage::Request(sent) => match sent.request {
                // It is answered only when it ends.
                ClientRequest::SubscriptionsListenRequest(_) => {}
                // rmcp has given up on `server/discover`, if it sent that.
                ClientRequest::InitializeRequest(_) => {
                    self.pending = vec![(sent.id.clone(), Instant::now())];
                }
                _ => self.pending.push((sent.id.clone(), Instant::now())),
            },
            JsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification {
                    self.forget(cancelled.params.request_id.as_ref());
                }
            }
            JsonRpcMessage::Response(response) => self.close_question(Some(&response.id)),
            JsonRpcMessage::Error(error) => self.close_question(error.id.as_ref()),
        }
        let due = self.starting_since.unwrap_or_else(Instant::now) + self.limit;
        // Boxed, because each wrapper doubles a future's size, and Windows has a small stack.
        let sending = Box::pin(timeout_at(due, self.inner.send(message)));
        // If the send is stuck, `receive` reports it.
        async move { sending.await.unwrap_or(Ok(())) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        if let Some(since) = self.starting_since
            && !self.told_of_slow_start
            && self.limit > SLOW_START
        {
            match timeout_at(since + SLOW_START, self.inner.receive()).await {
                Ok(message) => return message.inspect(|message| self.note_received(message)),
                Err(_) => self.told_of_slow_start = true,
            }
            output::note(format_args!("Waiting for the server `{}` to start…", self.server));
        }
        let since = self.pending.first().and_then(|&(_, since)| {
            self.starting_since.or(self.questions.is_empty().then_some(since))
        });
        let message = match since.map(|since| since + self.limit) {
            // Checked first, or a server that never stops talking would never be late.
            Some(due) if due <= Instant::now() => return Some(self.give_up()),
            Some(due) => match timeout_at(due, self.inner.receive()).await {
                Ok(message) => message,
                Err(_) => return Some(self.give_up()),
            },
            None => self.inner.receive().await,
        };
        message.inspect(|message| self.note_received(message))
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
