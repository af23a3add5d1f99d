//! `--wire` and `--diagram` for MCP: a transport wrapper that records each message.

use output::wire::{Direction, is_recorded};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Serialize;
use serde_json::Value;

use crate::supervise::OpenConnection;
use crate::{NO_ANSWER, text};

fn record(direction: Direction, server: &str, message: &impl Serialize) {
    if is_recorded() {
        let message = serde_json::to_value(message).unwrap_or_default();
        output::wire::record(direction, server, &summary(&message), &message);
    }
}

/// A JSON-RPC message in a few words.
fn summary(message: &Value) -> String {
    let (params, result) = (&message["params"], &message["result"]);
    if let Some(method) = message["method"].as_str() {
        let subject = match (params["name"].as_str(), params["arguments"].as_object()) {
            (Some(name), Some(arguments)) => text::call(name, arguments),
            (name, _) => name.or(params["uri"].as_str()).unwrap_or_default().to_owned(),
        };
        let answers = if params["inputResponses"].is_null() { "" } else { " + inputResponses" };
        return format!("{method} {subject}{answers}");
    }
    if let Some(questions) = result["inputRequests"].as_object() {
        let methods: Vec<_> = questions.values().filter_map(|q| q["method"].as_str()).collect();
        return format!("input_required: {}", methods.join(", "));
    }
    if let Some(error) = message["error"]["message"].as_str() {
        return format!("error {} {error}", message["error"]["code"]);
    }
    if let Some(text) =
        result["content"][0]["text"].as_str().or(result["contents"][0]["text"].as_str())
    {
        let kind = if result["isError"] == true { "tool error " } else { "" };
        return format!("{kind}{text}");
    }
    let fields = result.as_object().into_iter().flat_map(|result| result.keys());
    let bookkeeping = ["resultType", "ttlMs", "cacheScope", "_meta"];
    let fields: Vec<_> = fields.map(String::as_str).filter(|f| !bookkeeping.contains(f)).collect();
    format!("{{{}}}", fields.join(", "))
}

/// Wraps the transport of the server called `name`, so that its messages are recorded.
pub fn tap<T: Transport<RoleClient>>(name: &str, transport: T) -> Tap<T> {
    Tap { server: name.to_owned(), inner: transport, _open: OpenConnection::new() }
}

pub struct Tap<T> {
    server: String,
    inner: T,
    _open: OpenConnection,
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tap<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        record(Direction::Sent, &self.server, &message);
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let message = self.inner.receive().await?;
        if !matches!(&message, ServerJsonRpcMessage::Error(ours) if ours.error.code == NO_ANSWER) {
            record(Direction::Received, &self.server, &message);
        }
        Some(message)
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
