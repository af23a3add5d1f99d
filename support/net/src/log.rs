//! One line about each request: its method, status and MCP headers.

use std::fmt::{self, Display};
use std::io::{IsTerminal, stderr};
use std::sync::mpsc;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode, header::CONTENT_TYPE};
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use futures::TryStreamExt;
use serde_json::Value;

/// Writes a line of the server's log: under `RUST_LOG=info`, or else if stderr is a terminal.
pub(crate) fn line(text: &str) {
    if tracing::enabled!(tracing::Level::INFO) {
        tracing::info!("{text}");
    } else if stderr().is_terminal() {
        output::aside_untranslated(output::PLAIN, text);
    }
}

/// Logs a line for every request. If nobody would see it, `router` is left as it is.
pub fn requests(router: Router) -> Router {
    if !tracing::enabled!(tracing::Level::INFO) && !stderr().is_terminal() {
        return router;
    }
    router.layer(from_fn(async |request: Request, next: Next| {
        let (response, exchange) = Exchange::watch(request, next).await;
        line(&exchange.to_string());
        response
    }))
}

/// A request and the head of its response. It holds no token, arguments or whole session id.
pub struct Exchange {
    pub method: Method,
    pub path: String,
    /// The JSON-RPC method in the body, if there is one.
    pub message: Option<String>,
    /// The request's MCP headers, each as `name: value`.
    pub sent: Vec<String>,
    pub status: StatusCode,
    /// The response's content type and MCP headers.
    pub returned: Vec<String>,
}

impl Exchange {
    /// Passes `request` on, from a middleware.
    pub async fn watch(request: Request, next: Next) -> (Response, Self) {
        let (method, path) = (request.method().clone(), printable(request.uri().path()));
        let sent = mcp_headers(request.headers());
        // Copies the body as it passes. What the router refuses to read is never read.
        let (copy, copied) = mpsc::channel();
        let request = request.map(|body| {
            let chunks = body.into_data_stream();
            Body::from_stream(chunks.inspect_ok(move |chunk| _ = copy.send(chunk.clone())))
        });
        let response = next.run(request).await;

        let body = copied.try_iter().collect::<Vec<_>>().concat();
        let body = serde_json::from_slice::<Value>(&body).ok();
        let message = body.and_then(|body| body["method"].as_str().map(printable));
        let mut returned = mcp_headers(response.headers());
        if let Some(Ok(kind)) = response.headers().get(CONTENT_TYPE).map(|kind| kind.to_str()) {
            returned.insert(0, kind.to_owned());
        }
        let status = response.status();
        (response, Self { method, path, message, sent, status, returned })
    }
}

impl Display for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |items: &[String]| match items {
            [] => String::new(),
            _ => format!(" [{}]", items.join(", ")),
        };
        write!(f, "{} {}", self.method, self.path)?;
        if let Some(message) = &self.message {
            write!(f, " {message}")?;
        }
        write!(f, "{} -> {}{}", list(&self.sent), self.status, list(&self.returned))
    }
}

fn mcp_headers(headers: &HeaderMap) -> Vec<String> {
    let names = ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-session-id"];
    let line = |name| {
        let value = headers.get(name)?.to_str().ok()?;
        Some(match name {
            // Whoever knows the whole id can act in the session.
            "mcp-session-id" => format!("{name}: {value:.8}…"),
            _ => format!("{name}: {}", printable(value)),
        })
    };
    names.into_iter().filter_map(line).collect()
}

/// A client chose this text, so it must not move the cursor or start a line of its own.
fn printable(text: &str) -> String {
    text.chars().take(80).flat_map(char::escape_debug).collect()
}
