//! A server that counts words, and logs what it does.

use anyhow::Result;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::transport::stdio_pipes;
use rmcp::{ServiceExt, schemars, tool, tool_router};
use serde::Deserialize;

#[derive(Deserialize, schemars::JsonSchema)]
struct Text {
    /// The text whose words to count.
    text: String,
}

struct Counter;

#[tool_router(server_handler)]
impl Counter {
    /// Count the words in a text. Words are separated by white space.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn count_words(Parameters(Text { text }): Parameters<Text>) -> String {
        let count = text.split_whitespace().count();
        eprintln!("counted {count} words");
        count.to_string()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    // stdout carries the protocol, so logs go to stderr.
    eprintln!("the counter is starting");
    let server = Counter.serve(stdio_pipes()).await?;
    let reason = server.waiting().await?;
    eprintln!("the counter has stopped: {reason:?}");
    Ok(())
}
