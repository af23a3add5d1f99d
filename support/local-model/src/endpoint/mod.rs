//! `POST /v1/chat/completions`, streamed or not, and `GET /v1/models`, as OpenAI defines them.

use anyhow::{Result, anyhow};
use axum::body::Bytes;
use axum::extract::{self, DefaultBodyLimit, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::{StatusCode, uri::Authority};
use axum::middleware::{self, Next};
use axum::response::sse::{self, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use crate::conversation::{Conversation, Request};
use crate::reply::Ending;
use crate::worker::{Event, Worker};
use crate::writer::TooLong;

const MAX_BODY_BYTES: usize = 16 << 20;
/// Far more than a token takes, so a request with more for each is refused without a count.
const MAX_BYTES_PER_TOKEN: usize = 64;

pub fn router(worker: Worker) -> Router {
    Router::new()
        .route("/v1/chat/completions", post(complete))
        .route("/v1/models", get(models))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn(refuse_web_pages))
        .with_state(worker)
}

/// A page in the user's browser can reach loopback too. It sends an `Origin`, or its own `Host`.
async fn refuse_web_pages(request: extract::Request, next: Next) -> Response {
    let host = request.headers().get(HOST);
    let host = host.and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_loopback = host.is_some_and(|host| matches!(host.host(), "127.0.0.1" | "localhost"));
    if is_loopback && !request.headers().contains_key(ORIGIN) {
        return next.run(request).await;
    }
    let reason = "the embedded model serves only programs on this machine, and no web page";
    Refusal::new(StatusCode::FORBIDDEN, "forbidden", reason).into_response()
}

async fn models(State(Worker { model, .. }): State<Worker>) -> Json<Value> {
    let model = json!({"id": model.name, "object": "model", "created": 0, "owned_by": model.maker});
    Json(json!({"object": "list", "data": [model]}))
}

async fn complete(State(worker): State<Worker>, body: Bytes) -> Result<Response, Refusal> {
    let context = worker.model.context;
    if body.len() > MAX_BYTES_PER_TOKEN * context {
        return Err(anyhow!(TooLong(context)).into());
    }
    let request: Request = serde_json::from_slice(&body).map_err(Refusal::invalid)?;
    let streamed = request.stream == Some(true);
    let conversation = Conversation::try_from(request).map_err(Refusal::invalid)?;
    let reply = Reply { id: net::Token::random().reveal().to_owned(), model: worker.model.name };

    let mut receiver = worker.reply(conversation);
    // The status waits for the first event, so that a refusal can still be one.
    let first = receiver.recv().await.unwrap_or_else(|| Err(anyhow!("the model has stopped")))?;
    let rest = stream::poll_fn(move |context| receiver.poll_recv(context));
    let mut events = stream::iter([Ok(first)]).chain(rest);
    if streamed {
        let chunks = events.map(move |event| match event {
            Ok(event) => reply.chunk(event).to_string(),
            Err(error) => Refusal::from(error).body.to_string(),
        });
        let lines = chunks.chain(stream::iter(["[DONE]".to_owned()]));
        let lines = lines.map(|line| Ok::<_, !>(sse::Event::default().data(line)));
        return Ok(Sse::new(lines).into_response());
    }
    let mut text = String::new();
    while let Some(event) = events.next().await {
        match event? {
            Event::Text(piece) => text += &piece,
            Event::End(ending) => return Ok(Json(reply.whole(&text, &ending)).into_response()),
        }
    }
    Err(anyhow!("the model has stopped").into())
}

struct Reply {
    id: String,
    model: &'static str,
}

impl Reply {
    fn chunk(&self, event: Event) -> Value {
        let (delta, finish_reason) = match event {
            Event::Text(piece) => (json!({"role": "assistant", "content": piece}), None),
            Event::End(ending) => (self.message("", &ending), Some(finish_reason(&ending))),
        };
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
        self.envelope("chat.completion.chunk", choice)
    }

    fn whole(&self, text: &str, ending: &Ending) -> Value {
        let (message, finish_reason) = (self.message(text, ending), finish_reason(ending));
        let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason});
        let mut whole = self.envelope("chat.completion", choice);
        let &Ending { prompt_tokens, completion_tokens, .. } = ending;
        whole["usage"] = json!({
            "prompt_tokens": prompt_tokens,
            "completion_tokens": completion_tokens,
            "total_tokens": prompt_tokens + completion_tokens,
        });
        whole
    }

    fn message(&self, text: &str, Ending { calls, .. }: &Ending) -> Value {
        if calls.is_empty() {
            return json!({"role": "assistant", "content": text});
        }
        let calls = calls.iter().enumerate().map(|(index, call)| {
            let function = json!({"name": call.name, "arguments": call.arguments});
            let id = format!("call_{:.12}_{index}", self.id);
            json!({"index": index, "id": id, "type": "function", "function": function})
        });
        let content = Some(text).filter(|text| !text.is_empty());
        json!({"role": "assistant", "content": content, "tool_calls": Value::from_iter(calls)})
    }

    fn envelope(&self, object: &str, choice: Value) -> Value {
        let created = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let (id, model) = (format!("chatcmpl-{:.12}", self.id), self.model);
        json!({"id": id, "object": object, "created": created, "model": model, "choices": [choice]})
    }
}

fn finish_reason(ending: &Ending) -> &'static str {
    match ending {
        Ending { is_cut: true, .. } => "length",
        Ending { calls, .. } if calls.is_empty() => "stop",
        _ => "tool_calls",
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
