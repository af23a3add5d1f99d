//! Bounds the requests in progress, and holds back the end of input until they are answered.
//!
//! rmcp drops a waiting `receive` whenever it has something to `send`, and then calls it
//! again. So "wait for a reply" below is simply a wait that the reply interrupts.

use std::collections::HashSet;
use std::time::Duration;

use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, JsonRpcRequest,
    RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use tokio::time::{Instant, sleep, sleep_until};

const MOST_IN_PROGRESS: usize = 128;
/// When nothing has moved for this long, further requests are refused. Waiting longer could
/// be for ever: the cancellation or answer that frees a place may be next in the pipe.
const STUCK_AFTER: Duration = Duration::from_secs(2);

pub struct Backpressure<T> {
    inner: T,
    in_progress: HashSet<RequestId>,
    /// A request that waits for a place.
    held: Option<JsonRpcRequest<ClientRequest>>,
    /// Our own requests to the client, which nobody will answer once the input has ended.
    asked: Vec<RequestId>,
    last_admitted: Instant,
    stuck: bool,
    input_ended: bool,
}

impl<T: Transport<RoleServer>> Backpressure<T> {
    pub fn new(inner: T) -> Self {
        Self {
            inner,
            in_progress: HashSet::new(),
            held: None,
            asked: Vec::new(),
            last_admitted: Instant::now(),
            stuck: false,
            input_ended: false,
        }
    }

    /// Lets the held request in when there is a place, or refuses it when none comes.
    async fn admit(&mut self) -> Option<ClientJsonRpcMessage> {
        let id = self.held.as_ref()?.id.clone();
        // rmcp would drop one of two replies that share an id.
        if self.in_progress.len() < MOST_IN_PROGRESS && self.in_progress.insert(id.clone()) {
            (self.last_admitted, self.stuck) = (Instant::now(), false);
            return self.held.take().map(JsonRpcMessage::Request);
        }
        if !self.stuck {
            sleep_until(self.last_admitted + STUCK_AFTER).await;
            // If this process was merely paused, the replies that are ready come first.
            sleep(Duration::from_millis(10)).await;
            self.stuck = true;
        }
        self.held = None;
        let reason =
            format!("busy: at most {MOST_IN_PROGRESS} requests at once, each with its own id");
        tokio::spawn(
            self.inner
                .send(JsonRpcMessage::error(ErrorData::internal_error(reason, None), Some(id))),
        );
        None
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Backpressure<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let Some(id) = answered_id(&message) {
            self.in_progress.remove(id);
        } else if let JsonRpcMessage::Request(request) = &message {
            self.asked.push(request.id.clone());
        }
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while !self.input_ended {
            if let Some(request) = self.admit().await {
                return Some(request);
            }
            match self.inner.receive().await {
                None => self.input_ended = true,
                // A subscription is open for as long as the client likes: it takes no place.
                Some(JsonRpcMessage::Request(request))
                    if !matches!(request.request, ClientRequest::SubscriptionsListenRequest(_)) =>
                {
                    self.held = Some(request);
                }
                Some(message) => {
                    self.asked.retain(|id| Some(id) != answered_id(&message));
                    if let Some(id) = cancelled_id(&message) {
                        self.in_progress.remove(id);
                    }
                    return Some(message);
                }
            }
        }
        if let Some(id) = self.asked.pop() {
            let gone = ErrorData::internal_error("the client has left", None);
            return Some(JsonRpcMessage::error(gone, Some(id)));
        }
        if !self.in_progress.is_empty() {
            std::future::pending::<()>().await;
        }
        None
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}

fn cancelled_id(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    match message {
        JsonRpcMessage::Notification(told) => match &told.notification {
            ClientNotification::CancelledNotification(cancelled) => {
                cancelled.params.request_id.as_ref()
            }
            _ => None,
        },
        _ => None,
    }
}

fn answered_id<Req, Res, Not>(message: &JsonRpcMessage<Req, Res, Not>) -> Option<&RequestId> {
    match message {
        JsonRpcMessage::Response(response) => Some(&response.id),
        JsonRpcMessage::Error(error) => error.id.as_ref(),
        JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
    }
}
