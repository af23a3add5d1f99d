//! `POST /v1/chat/completions`, as OpenAI defines it, streamed or not.

use std::convert::Infallible;

use anyhow::{Result, anyhow};
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::response::sse::{self, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use crate::NAME;
use crate::conversation::{Conversation, Request};
use crate::engine::{CONTEXT, TooLong};
use crate::worker::{Event, Worker};

/// Far more than fits into the context, so it is refused without being tokenised.
const MAX_REQUEST_BYTES: usize = 64 * CONTEXT;

pub fn router(worker: Worker) -> Router {
    let routes = Router::new().route("/v1/chat/completions", post(complete));
    routes.layer(DefaultBodyLimit::max(net::MAX_BODY_BYTES)).with_state(worker)
}

async fn complete(State(worker): State<Worker>, body: Bytes) -> Result<Response, Refusal> {
    if body.len() > MAX_REQUEST_BYTES {
        return Err(anyhow!(TooLong).into());
    }
    let request: Request = serde_json::from_slice(&body).map_err(Refusal::invalid)?;
    let streamed = request.stream == Some(true);
    let conversation = Conversation::try_from(request).map_err(Refusal::invalid)?;
    let reply = Reply {
        id: net::Token::random().reveal().to_owned(),
        calls_as_text: conversation.calls_as_text,
    };

    let mut receiver = worker.reply(conversation);
    // The status waits for the first event, so that a refusal can still be one.
    let first = receiver.recv().await.unwrap_or_else(|| Err(anyhow!("the model has stopped")))?;
    let rest = stream::poll_fn(move |context| receiver.poll_recv(context));
    let events = stream::iter([Ok(first)]).chain(rest);
    if !streamed {
        let events: Result<Vec<_>> = events.collect::<Vec<_>>().await.into_iter().collect();
        return Ok(Json(reply.whole(events?)).into_response());
    }
    let chunks = events.map(move |event| match event {
        Ok(event) => reply.chunk(event).to_string(),
        Err(error) => Refusal::from(error).body.to_string(),
    });
    let lines = chunks.chain(stream::iter(["[DONE]".to_owned()]));
    let lines = lines.map(|line| Ok::<_, Infallible>(sse::Event::default().data(line)));
    Ok(Sse::new(lines).into_response())
}

struct Reply {
    id: String,
    calls_as_text: bool,
}

impl Reply {
    fn chunk(&self, event: Event) -> Value {
        let (delta, finish_reason) = self.describe(event);
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
        self.envelope("chat.completion.chunk", choice)
    }

    fn whole(&self, events: Vec<Event>) -> Value {
        let (mut text, mut choice) = (String::new(), Value::Null);
        for event in events {
            let (mut message, finish_reason) = self.describe(event);
            text += message["content"].as_str().unwrap_or_default();
            message["content"] = text.as_str().into();
            choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
        }
        self.envelope("chat.completion", choice)
    }

    /// An event as a message, and the reason for finishing if it is the last.
    fn describe(&self, event: Event) -> (Value, Option<&'static str>) {
        let text = |text: &str| json!({"role": "assistant", "content": text});
        match event {
            Event::Text(piece) => (text(&piece), None),
            Event::End { cut } => (text(""), Some(if cut { "length" } else { "stop" })),
            Event::Call(call) if self.calls_as_text => {
                let call = json!({"tool": call.name, "arguments": call.arguments});
                (text(&call.to_string()), Some("stop"))
            }
            Event::Call(call) => {
                let arguments = Value::Object(call.arguments).to_string();
                let function = json!({"name": call.name, "arguments": arguments});
                let id = format!("call_{:.12}", self.id);
                let call = json!({"index": 0, "id": id, "type": "function", "function": function});
                (json!({"role": "assistant", "tool_calls": [call]}), Some("tool_calls"))
            }
        }
    }

    fn envelope(&self, object: &str, choice: Value) -> Value {
        let created = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let id = format!("chatcmpl-{:.12}", self.id);
        json!({"id": id, "object": object, "created": created, "model": NAME, "choices": [choice]})
    }
}

struct Refusal {
    status: StatusCode,
    body: Value,
}

impl Refusal {
    fn new(status: StatusCode, code: &str, message: impl ToString) -> Self {
        Self { status, body: json!({"error": {"message": message.to_string(), "code": code}}) }
    }

    fn invalid(reason: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", reason)
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        match error.is::<TooLong>() {
            true => Self::new(StatusCode::BAD_REQUEST, "context_length_exceeded", error),
            false => Self::new(StatusCode::INTERNAL_SERVER_ERROR, "model_failed", error),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(self.body)).into_response()
    }
}

#[cfg(test)]
mod tests;
