//! One session's transport: which open HTTP response each of the server's messages belongs on.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, GetExtensions, JsonRpcMessage, ProgressToken, RequestId,
    ServerJsonRpcMessage, ServerNotification,
};
use rmcp::service::OriginatingRequestId;
use rmcp::transport::Transport;
use tokio::sync::mpsc;

// Boxed, because a queue sets aside room for 32 messages even while it is empty.
pub type Posted = Box<ClientJsonRpcMessage>;
pub type Outlet = mpsc::Sender<Box<ServerJsonRpcMessage>>;

#[derive(Default)]
pub struct OpenStreams {
    /// The response to each request that is not answered yet.
    pub requests: HashMap<RequestId, (Option<ProgressToken>, Outlet)>,
    /// The response to the client's GET, for messages that belong to no request.
    pub standalone: Option<Outlet>,
}

#[derive(Clone, Default)]
pub struct Streams(Arc<Mutex<OpenStreams>>);

impl Streams {
    pub fn lock(&self) -> MutexGuard<'_, OpenStreams> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn outlet_for(&self, message: &ServerJsonRpcMessage) -> Option<Outlet> {
        let mut open = self.lock();
        let related = match message {
            // An answer is the last message on its stream.
            JsonRpcMessage::Response(reply) => return Some(open.requests.remove(&reply.id)?.1),
            JsonRpcMessage::Error(reply) => {
                return Some(open.requests.remove(reply.id.as_ref()?)?.1);
            }
            JsonRpcMessage::Request(question) => {
                let during = question.request.extensions().get::<OriginatingRequestId>();
                during.and_then(|id| open.requests.get(&id.0))
            }
            JsonRpcMessage::Notification(told) => match &told.notification {
                ServerNotification::ProgressNotification(progress) => {
                    let token = Some(&progress.params.progress_token);
                    open.requests.values().find(|(wanted, _)| wanted.as_ref() == token)
                }
                _ => None,
            },
        };
        related.map(|(_, outlet)| outlet).or(open.standalone.as_ref()).cloned()
    }
}

pub struct SessionTransport {
    pub posted: mpsc::Receiver<Posted>,
    pub streams: Streams,
}

impl Transport<RoleServer> for SessionTransport {
    type Error = Infallible;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        let (outlet, message) = (self.streams.outlet_for(&message), Box::new(message));
        async move {
            // A client may leave a stream at any time. That does not end its session.
            if let Some(outlet) = outlet {
                let _ = outlet.send(message).await;
            }
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.posted.recv().await.map(|message| *message)
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        *self.streams.lock() = OpenStreams::default();
        Ok(())
    }
}
