//! The server: lesson 1's, on another transport. Its tools do not know the difference.

use anyhow::Result;
use axum::http::StatusCode;
use axum::serve::ListenerExt;
use hello_world::server::HelloWorld;
use net::Token;
use tokio::net::TcpListener;

use crate::transport;

/// Serves until the program is stopped.
pub async fn serve(listener: TcpListener, token: Option<Token>) -> Result<()> {
    // Lesson 1 said `HelloWorld.serve(…)` on its stdin and stdout. This line is the switch.
    let app = transport::router(|| HelloWorld);

    let mut app = app.fallback((StatusCode::NOT_FOUND, WRONG_PATH));
    if let Some(token) = token {
        app = token.protect(app);
    }
    let (listener, app) = net::with_limits(listener, net::log::requests(app));
    // Sends each event at once. Lesson 5 says why that matters.
    let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
    Ok(axum::serve(listener, app).await?)
}

const WRONG_PATH: &str = "This is sse-demo. Its stream is at /sse, for `sse-demo client`.";
