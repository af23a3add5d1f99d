//! Runs the server, over stdio or over streamable HTTP.

use std::env;

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::stdio_pipes;
use tokio::net::TcpListener;

use crate::router::{Options, router};
use crate::setup::{NEEDS_SESSIONS, server_factory};

/// Stdout carries the protocol, so log with `eprintln!`, never `println!`.
pub async fn stdio() -> Result<()> {
    let new_server = server_factory()?;
    let server = match new_server().serve(stdio_pipes()).await {
        // The client left before its first request: nothing went wrong.
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        server => server?,
    };
    server.waiting().await?;
    Ok(())
}

pub async fn http(port: u16) -> Result<()> {
    let token = env::var_os("MCP_TOKEN").unwrap_or_default().to_string_lossy().trim().to_owned();
    let token = Some(token).filter(|token| !token.is_empty());
    let clients = if token.is_some() { "that send MCP_TOKEN" } else { "on this machine" };
    let options = Options { token, sessions: NEEDS_SESSIONS, ..Options::default() };
    let app = router("/mcp", server_factory()?, options);

    let listener = TcpListener::bind(("127.0.0.1", port)).await;
    let listener = listener.with_context(|| format!("cannot listen on {port}: change --port"))?;
    eprintln!("Listening on http://{}/mcp for clients {clients}", listener.local_addr()?);
    // Without TCP_NODELAY, the system holds small replies back for some milliseconds.
    let listener = listener.tap_io(|connection| {
        let _ = connection.set_nodelay(true);
    });
    Ok(axum::serve(listener, app).await?)
}
