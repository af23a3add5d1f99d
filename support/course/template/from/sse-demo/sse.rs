//! The same server on the older HTTP+SSE transport: `cargo run --example sse [PORT]`.

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use my_server::{setup::server_factory, transport};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let port = std::env::args().nth(1).map_or(Ok(8000), |port| port.parse());
    let listener = TcpListener::bind(("127.0.0.1", port.context("that is not a port")?)).await?;
    eprintln!("Listening on http://{}/sse for clients on this machine", listener.local_addr()?);
    Ok(axum::serve(listener, transport::router(server_factory()?)).await?)
}
