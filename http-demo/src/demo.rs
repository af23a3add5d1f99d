//! The lesson in one terminal: the client's steps, with each HTTP request as the server saw it.

use std::time::Duration;

use anyhow::{Context, Result};
use axum::extract::Request;
use axum::http::Method;
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use common::{ClientOptions, show};
use net::log::Exchange;
use net::{Hosts, Token};
use tokio::sync::{Notify, SetOnce};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::client;
use crate::server::{self, HttpDemo};

const PATIENCE: Duration = Duration::from_secs(10);

static STREAM_OPENED: SetOnce<()> = SetOnce::const_new();
static TOOL_STOPPED: Notify = Notify::const_new();

pub async fn run(token: Option<Token>, options: &ClientOptions) -> Result<()> {
    client::title();
    show::step(
        "Start the server",
        "Lines that start with │ are the server's view of each request.",
    );
    let listener = net::listen("127.0.0.1", 0).await?;
    let url = format!("http://{}/mcp", listener.local_addr()?).parse()?;
    show::line(format_args!("Listening on {url}"));

    let log = |text: &str| {
        server_says(text);
        TOOL_STOPPED.notify_one();
    };
    let app = server::app(HttpDemo { log }, "/mcp", Hosts::loopback(), token.clone());
    tokio::spawn(net::serve(listener, app.layer(from_fn(narrate)), CancellationToken::new()));

    client::run(&url, token.as_ref(), options).await?;
    timeout(PATIENCE, TOOL_STOPPED.notified())
        .await
        .context("slow_count did not stop when cancelled")
}

async fn narrate(request: Request, next: Next) -> Response {
    let in_session = request.headers().contains_key("mcp-session-id");
    let (response, exchange) = Exchange::watch(request, next).await;
    let Exchange { method, path, message, sent, status, returned } = exchange;

    // The client opens its GET stream in the background. Let that come before its first
    // request, so that the story is told in the same order every time.
    if in_session && message.as_ref().is_some_and(|message| message.starts_with("tools/")) {
        let _ = timeout(PATIENCE, STREAM_OPENED.wait()).await;
    }
    let request = format!("{method} {path} {}", message.unwrap_or_default());
    server_says(&format!("{request:36} {status}  {}", returned.join(", ")));
    if !sent.is_empty() {
        server_says(&format!("  {}", sent.join(", ")));
    }
    if method == Method::GET {
        let _ = STREAM_OPENED.set(());
    }
    response
}

fn server_says(text: &str) {
    show::out(show::DIM, format_args!("   │ {}", text.trim_end()));
}
