//! `bearer-token [PORT]` is a streamable HTTP server for those who know MCP_TOKEN.

use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{tool, tool_router};
use subtle::ConstantTimeEq;

/// Runs before every request. `next.run(request)` lets it in.
async fn guard(State(token): State<String>, request: Request, next: Next) -> Response {
    let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    let (scheme, given) = header.and_then(|value| value.split_once(' ')).unwrap_or_default();
    // `==` stops at the first difference, so its timing would tell how much of a guess is right.
    let same = bool::from(given.as_bytes().ct_eq(token.as_bytes()));
    if scheme.eq_ignore_ascii_case("Bearer") && same {
        return next.run(request).await;
    }
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")]).into_response()
}

#[derive(Clone)]
struct Door;

#[tool_router(server_handler)]
impl Door {
    /// Show that the server can be reached.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn knock() -> String {
        "Come in!".to_owned()
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let token = std::env::var("MCP_TOKEN").ok().filter(|token| !token.is_empty());
    let guard = from_fn_with_state(token.context("set MCP_TOKEN")?, guard);
    let config = StreamableHttpServerConfig::default().enforce_origin_validation();
    let sessions = Arc::new(LocalSessionManager::default());
    let mcp = StreamableHttpService::new(|| Ok(Door), sessions, config);
    let app = axum::Router::new().route_service("/mcp", mcp).layer(guard);

    let port = std::env::args().nth(1).unwrap_or("8000".to_owned());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    eprintln!("Listening on http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}
