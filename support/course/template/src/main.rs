//! The command line: the server alone, or one question for a model that can use it.

mod client;
mod model;
mod server;

use std::time::Duration;

use anyhow::{Context, Result, bail};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.as_slice() {
        [command] if command == "server" => server::serve().await,
        [command, words @ ..] if command == "ask" && !words.is_empty() => {
            // Neither rmcp nor async-openai ever gives up waiting.
            let question = words.join(" ");
            let answer = tokio::time::timeout(Duration::from_secs(300), client::ask(&question));
            println!("{}", answer.await.context("no answer in five minutes")??);
            Ok(())
        }
        _ => bail!("usage: my-server server, or my-server ask QUESTION"),
    }
}
