//! `--wire` and `--diagram`: every message of the run, as it passes. Like a log, there is
//! one for the whole process.

mod diagram;

use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Result;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Serialize;
use serde_json::Value;

use crate::deadline::NO_ANSWER;
use crate::{ClientOptions, show, text};
use diagram::Diagram;

struct Wire {
    print: bool,
    diagram: Option<Mutex<Diagram>>,
}

static WIRE: OnceLock<Wire> = OnceLock::new();

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Sent,
    Received,
}

pub(crate) fn start(options: &ClientOptions) -> Result<()> {
    let diagram = options.diagram.as_deref().map(Diagram::new).transpose()?;
    if options.wire || diagram.is_some() {
        WIRE.get_or_init(|| Wire { print: options.wire, diagram: diagram.map(Mutex::new) });
    }
    Ok(())
}

pub(crate) fn finish() -> Result<()> {
    match WIRE.get().and_then(|wire| wire.diagram.as_ref()) {
        Some(diagram) => diagram.lock().unwrap_or_else(PoisonError::into_inner).save(),
        None => Ok(()),
    }
}

/// Whether messages are being printed, so that a spinner would be in their way.
pub fn is_printed() -> bool {
    WIRE.get().is_some_and(|wire| wire.print)
}

/// Records a request to the model. `label` is its arrow in the diagram.
pub fn to_model(label: &str, request: &impl Serialize) {
    record(Direction::Sent, "model", request, |_| label.to_owned());
}

/// Records the model's reply. `label` is its arrow in the diagram.
pub fn from_model(label: &str, reply: &impl Serialize) {
    record(Direction::Received, "model", reply, |_| label.to_owned());
}

fn record(
    direction: Direction,
    peer: &str,
    message: &impl Serialize,
    label: impl FnOnce(&Value) -> String,
) {
    let Some(wire) = WIRE.get() else { return };
    let json = serde_json::to_value(message).unwrap_or_default();
    if wire.print {
        let arrow = if direction == Direction::Sent { '→' } else { '←' };
        show::note(format_args!("client {arrow} {peer}  {json}"));
    }
    if let Some(diagram) = &wire.diagram {
        let mut diagram = diagram.lock().unwrap_or_else(PoisonError::into_inner);
        diagram.add(direction, peer, &label(&json));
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
    Tap { server: name.to_owned(), inner: transport }
}

pub struct Tap<T> {
    server: String,
    inner: T,
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tap<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        record(Direction::Sent, &self.server, &message, summary);
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let message = self.inner.receive().await?;
        if !matches!(&message, ServerJsonRpcMessage::Error(ours) if ours.error.code == NO_ANSWER) {
            record(Direction::Received, &self.server, &message, summary);
        }
        Some(message)
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
