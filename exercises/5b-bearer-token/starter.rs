//! `bearer-token [PORT]` is a streamable HTTP server for those who know MCP_TOKEN.

use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{tool, tool_router};

/// Runs before every request. `next.run(request)` lets it in.
async fn guard(State(token): State<String>, request: Request, next: Next) -> Response {
    // TODO: let it in only if it carries the token.
    let _ = token;
    next.run(request).await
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
