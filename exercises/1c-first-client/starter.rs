//! A client: `first-client NAME SERVER [ARGS]` lists a server's tools, and has it greet NAME.

use std::process::Stdio;

use anyhow::{Context, Result, bail};
use rmcp::ServiceExt;
use tokio::process::Command;

#[tokio::main]
async fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [name, program, args @ ..] = &words[..] else { bail!("give NAME SERVER [ARGS]") };

    // The child's stdout and stdin are the transport. `()` is a client that only asks.
    let mut server =
        Command::new(program).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let pipes = server.stdout.take().zip(server.stdin.take()).context("no pipes")?;
    let client = ().serve(pipes).await?;

    // TODO: print the name of each tool.

    // TODO: call `hello` with `name` as its `text`, and print the text that comes back.
    println!("nobody has greeted {name} yet");

    client.cancel().await?;
    server.wait().await?;
    Ok(())
}
