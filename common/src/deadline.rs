//! rmcp waits for ever, and says only "Transport closed" when a server dies. This wrapper
//! fails a request that will get no answer, with a message that says why.

use std::time::Duration;

use rmcp::model::{
    CancelledNotification, CancelledNotificationParam, ClientJsonRpcMessage, ClientNotification,
    ClientRequest, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerNotification,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleClient};
use tokio::time::{Instant, sleep_until, timeout};

const TO_START: Duration = Duration::from_secs(15);
const TO_ANSWER: Duration = Duration::from_secs(60);

pub(crate) use crate::NO_ANSWER;

pub(crate) struct Deadline<T> {
    inner: T,
    /// Turns "did not answer" into a whole message about this server.
    explain: Box<dyn Fn(&str) -> String + Send>,
    to_start: Duration,
    to_answer: Duration,
    started: Instant,
    awaited: Vec<Awaited>,
    /// The server's own requests. While it waits for our user, it is not late.
    owed: Vec<RequestId>,
    closed: bool,
}

struct Awaited {
    id: RequestId,
    due: Instant,
    opening: bool,
}

impl<T: Transport<RoleClient>> Deadline<T> {
    pub fn new(
        inner: T,
        patience: Option<Duration>,
        explain: impl Fn(&str) -> String + Send + 'static,
    ) -> Self {
        Self {
            inner,
            explain: Box::new(explain),
            to_start: patience.unwrap_or(TO_START),
            to_answer: patience.unwrap_or(TO_ANSWER),
            started: Instant::now(),
            awaited: Vec::new(),
            owed: Vec::new(),
            closed: false,
        }
    }

    fn note_sent(&mut self, message: &ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(sent) => {
                let opening = matches!(
                    sent.request,
                    ClientRequest::DiscoverRequest(_) | ClientRequest::InitializeRequest(_)
                );
                let due = match opening {
                    true => self.started + self.to_start,
                    false => Instant::now() + self.to_answer,
                };
                let id = sent.id.clone();
                self.awaited.push(Awaited { id, due, opening });
            }
            JsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification {
                    self.stop_awaiting(cancelled.params.request_id.as_ref());
                }
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {
                self.settle(answered_id(message));
            }
        }
    }

    fn note_received(&mut self, message: &ServerJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(asked) => {
                // A ping says nothing about the request that we wait for.
                if asked.request.method() != "ping" {
                    self.owed.push(asked.id.clone());
                }
            }
            JsonRpcMessage::Notification(told) => match &told.notification {
                ServerNotification::ProgressNotification(_) => self.restart_clocks(),
                ServerNotification::CancelledNotification(cancelled) => {
                    self.settle(cancelled.params.request_id.as_ref());
                }
                _ => {}
            },
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {
                self.stop_awaiting(answered_id(message));
            }
        }
    }

    fn stop_awaiting(&mut self, id: Option<&RequestId>) {
        self.awaited.retain(|request| Some(&request.id) != id);
    }

    fn settle(&mut self, id: Option<&RequestId>) {
        if let Some(index) = self.owed.iter().position(|owed| Some(owed) == id) {
            self.owed.swap_remove(index);
            self.restart_clocks();
        }
    }

    fn restart_clocks(&mut self) {
        for request in self.awaited.iter_mut().filter(|request| !request.opening) {
            request.due = Instant::now() + self.to_answer;
        }
    }

    /// Gives up on the oldest request, and tells the server to stop working on it.
    fn time_out(&mut self) -> ServerJsonRpcMessage {
        let Awaited { id, opening, .. } = self.awaited.remove(0);
        let limit = if opening { self.to_start } else { self.to_answer };
        if !opening {
            tokio::spawn(self.inner.send(cancellation(id.clone(), "timeout")));
        }
        let seconds = limit.as_secs();
        self.failure(id, &format!("did not answer in {seconds} s (--timeout SECONDS waits longer)"))
    }

    fn failure(&self, id: RequestId, what: &str) -> ServerJsonRpcMessage {
        JsonRpcMessage::error(ErrorData::new(NO_ANSWER, (self.explain)(what), None), Some(id))
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Deadline<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.note_sent(&message);
        let opening = self.awaited.last().is_some_and(|request| request.opening);
        let limit = if opening {
            self.to_start.saturating_sub(self.started.elapsed())
        } else {
            self.to_answer
        };
        let sending = (!self.closed).then(|| timeout(limit, self.inner.send(message)));
        // Whether the connection is closed or the send is stuck, `receive` reports it.
        async move {
            match sending {
                Some(sending) => sending.await.unwrap_or(Ok(())),
                None => Ok(()),
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while !self.closed {
            let oldest =
                self.awaited.first().filter(|request| request.opening || self.owed.is_empty());
            let due = oldest.map(|request| request.due);
            tokio::select! {
                message = self.inner.receive() => match message {
                    Some(message) => {
                        self.note_received(&message);
                        return Some(message);
                    }
                    None => self.closed = true,
                },
                () = sleep_until(due.unwrap_or(self.started)), if due.is_some() => {
                    return Some(self.time_out());
                }
            }
        }
        // Never `None`: later requests should get the explanation too.
        match self.awaited.pop() {
            Some(request) => Some(self.failure(request.id, "closed the connection")),
            None => std::future::pending().await,
        }
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}

pub(crate) fn cancellation(id: RequestId, reason: &str) -> ClientJsonRpcMessage {
    let params = CancelledNotificationParam::new(Some(id), Some(reason.to_owned()));
    JsonRpcMessage::notification(CancelledNotification::new(params).into())
}

/// The id of the request that `message` answers, if it is an answer.
pub(crate) fn answered_id<Req, Res, Not>(
    message: &JsonRpcMessage<Req, Res, Not>,
) -> Option<&RequestId> {
    match message {
        JsonRpcMessage::Response(response) => Some(&response.id),
        JsonRpcMessage::Error(error) => error.id.as_ref(),
        JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
    }
}
