//! A server with a tool that adds, and a tool that subtracts.

use anyhow::Result;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::transport::stdio_pipes;
use rmcp::{ServiceExt, schemars, tool, tool_router};
use serde::Deserialize;

#[derive(Deserialize, schemars::JsonSchema)]
struct Numbers {
    /// The first number.
    x: f64,
    /// The second number.
    y: f64,
}

struct Arithmetic;

#[tool_router(server_handler)]
impl Arithmetic {
    /// Add two numbers: x plus y.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn add_tool(Parameters(Numbers { x, y }): Parameters<Numbers>) -> String {
        (x + y).to_string()
    }

    /// Subtract y from x.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn sub_tool(Parameters(Numbers { x, y }): Parameters<Numbers>) -> String {
        (x - y).to_string()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let server = Arithmetic.serve(stdio_pipes()).await?;
    server.waiting().await?;
    Ok(())
}
