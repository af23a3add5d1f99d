//! A stdio server on rmcp's defaults. It is also the bare program that builds are compared with.

mod hello;

use rmcp::ServiceExt;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    hello::Hello.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
