//! The server: lesson 1's, on another transport. Its tools do not know the difference.

use anyhow::Result;
use axum::Router;
use axum::http::StatusCode;
use hello_world::HelloWorld;
use net::{Hosts, Token};
use reqwest::Url;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::transport;

pub fn app(token: Option<Token>) -> Router {
    // Lesson 1 said `serve_stdio(HelloWorld)`. This line is the switch.
    let app = transport::routes(HelloWorld);

    // A pipe has one client, its parent. A port is open to every program on this machine,
    // the pages in your browser included, so each request is checked first.
    let app = net::guard(app.fallback((StatusCode::NOT_FOUND, WRONG_PATH)), Hosts::loopback());
    match token {
        Some(token) => token.protect(app),
        None => app,
    }
}

const WRONG_PATH: &str = "This is sse-demo. Its stream is at /sse, for `sse-demo client`.";

pub async fn listen(port: u16) -> Result<(Url, TcpListener)> {
    let listener = net::listen("127.0.0.1", port).await?;
    Ok((format!("http://{}/sse", listener.local_addr()?).parse()?, listener))
}

/// Serves until the program is stopped.
pub async fn serve(listener: TcpListener, app: Router) {
    net::serve(listener, app, CancellationToken::new()).await;
}
