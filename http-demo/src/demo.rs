//! The lesson in one terminal: the client's steps, with each HTTP request as the server saw it.

use std::time::Duration;

use anyhow::{Context, Result};
use axum::extract::Request;
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use common::{ClientOptions, show};
use net::{Token, log::Exchange};
use tokio::net::TcpListener;
use tokio::time::timeout;

use crate::client;
use crate::router::{Options, router};
use crate::server::{COUNTING, HttpDemo, MAX_COUNTING};

pub async fn run(token: Option<Token>, options: &ClientOptions) -> Result<()> {
    client::title();
    show::step(
        "Start the server",
        "Lines that start with │ are the server's view of each request.",
    );
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/mcp", listener.local_addr()?).parse()?;
    show::line(format_args!("Listening on {url}"));
    let required = token.as_ref().map(|token| token.reveal().to_owned());
    let app = router("/mcp", || HttpDemo, Options { token: required, ..Options::default() });
    tokio::spawn(axum::serve(listener, app.layer(from_fn(narrate))).into_future());

    client::run(&url, token.as_ref(), options).await?;
    // All the permits are free again once the cancelled count has stopped.
    let stopped = timeout(Duration::from_secs(5), COUNTING.acquire_many(MAX_COUNTING)).await;
    stopped.map(drop).context("slow_count did not stop when cancelled")
}

async fn narrate(request: Request, next: Next) -> Response {
    let (response, exchange) = Exchange::watch(request, next).await;
    let Exchange { method, path, message, sent, status, returned } = exchange;
    let request = format!("{method} {path} {}", message.unwrap_or_default());
    let line = format!("   │ {request:36} {status}  {}", returned.join(", "));
    show::out(show::DIM, line.trim_end());
    if !sent.is_empty() {
        show::out(show::DIM, format_args!("   │   {}", sent.join(", ")));
    }
    response
}
