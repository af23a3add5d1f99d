//! The server. Stdout carries the protocol, so log with `eprintln!`, never `println!`.

use std::sync::LazyLock;

use rmcp::handler::server::{tool::ToolRouter, wrapper::Parameters};
use rmcp::service::ServerInitializeError;
use rmcp::{ServerHandler, ServiceExt, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;

#[derive(Deserialize, schemars::JsonSchema)]
struct Text {
    /// The text whose words to count.
    text: String,
}

struct Server;

#[tool_router]
impl Server {
    /// Count the words in a text. Words are separated by white space.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn count_words(Parameters(Text { text }): Parameters<Text>) -> String {
        text.split_whitespace().count().to_string()
    }
}

static TOOLS: LazyLock<ToolRouter<Server>> = LazyLock::new(Server::tool_router);

#[tool_handler(name = "my-server", router = TOOLS)]
impl ServerHandler for Server {}

pub async fn serve() -> anyhow::Result<()> {
    match Server.serve(rmcp::transport::stdio_pipes()).await {
        // The client left before its first request: nothing went wrong.
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        running => drop(running?.waiting().await?),
    }
    Ok(())
}
