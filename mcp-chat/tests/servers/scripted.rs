//! Servers whose every answer a test decides.

use std::sync::LazyLock;

use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing::post};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// Serves the router that `app` makes for an origin, and gives that origin.
pub fn serve(app: impl FnOnce(&str) -> Router) -> String {
    let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    RUNTIME.spawn(axum::serve(listener, app(&origin)).into_future());
    origin
}

/// A server that gives `answer` to requests for `method`, or with `None` never answers them.
/// Otherwise it is an [`ordinary`] one. The result is its URL.
pub fn http_server(
    method: &'static str,
    answer: impl Fn(&HeaderMap, &Value) -> Option<Response> + Clone + Send + Sync + 'static,
) -> String {
    let handler = async move |headers: HeaderMap, Json(request): Json<Value>| {
        if request["method"] != method {
            return ordinary(&request);
        }
        match answer(&headers, &request) {
            Some(response) => response,
            None => std::future::pending().await,
        }
    };
    serve(|_| Router::new().route("/mcp", post(handler))) + "/mcp"
}

/// The answer of a server that has the older protocol and one tool, `any`.
pub fn ordinary(request: &Value) -> Response {
    match reply_to(request) {
        Some(reply) => Json(reply).into_response(),
        None => StatusCode::ACCEPTED.into_response(),
    }
}

pub fn reply_to(request: &Value) -> Option<Value> {
    let id = request.get("id")?;
    let result = match request["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "scripted", "version": "1" },
        }),
        "tools/list" => {
            json!({ "tools": [{ "name": "any", "inputSchema": { "type": "object" } }] })
        }
        "tools/call" => json!({ "content": [{ "type": "text", "text": "done" }] }),
        _ => {
            let error = json!({ "code": -32601, "message": "no such method" });
            return Some(json!({ "jsonrpc": "2.0", "id": id, "error": error }));
        }
    };
    Some(json!({ "jsonrpc": "2.0", "id": id, "result": result }))
}
