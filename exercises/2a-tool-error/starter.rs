//! A server that shares things out equally.

use anyhow::Result;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServiceExt, schemars, tool, tool_router};
use serde::Deserialize;

#[derive(Deserialize, schemars::JsonSchema)]
struct Sharing {
    /// How many things there are.
    items: u64,
    /// How many people share them.
    #[schemars(range(min = 1))]
    people: u64,
}

struct Sharer;

#[tool_router(server_handler)]
impl Sharer {
    /// How many whole items each person gets. What does not divide is left over.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn share(Parameters(Sharing { items, people }): Parameters<Sharing>) -> String {
        // TODO: with 0 people this panics. Give a tool error that a model can act on.
        (items / people).to_string()
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    Sharer.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
