//! Serving on stdin and stdout.

use rmcp::{ServerHandler, ServiceExt};

pub async fn serve_stdio(server: impl ServerHandler) -> anyhow::Result<()> {
    server.serve(lossless::lossless(rmcp::transport::stdio_pipes())).await?.waiting().await?;
    Ok(())
}
