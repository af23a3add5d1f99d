//! `origin-check [PORT]` is a streamable HTTP server for this machine, and for one web app.

use std::sync::Arc;

use anyhow::Result;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{tool, tool_router};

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
    // TODO: a page from any web site can call this server.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let sessions = Arc::new(LocalSessionManager::default());
    let mcp = StreamableHttpService::new(|| Ok(Door), sessions, config);
    let app = axum::Router::new().route_service("/mcp", mcp);

    let port = std::env::args().nth(1).unwrap_or("8000".to_owned());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    eprintln!("Listening on http://{}/mcp", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}
