//! The command line: the whole lesson, or its server alone.

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use common::{ClientOptions, OwnValues, supervise};
use hello_world::{HelloWorld, client};
use lossless::lossless;
use rmcp::{ServiceExt, transport::stdio_pipes};

#[derive(Parser)]
#[command(version, about, allow_negative_numbers = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// A name to greet, two numbers to add, or both [default: Ferris 3 2]
    values: Vec<String>,
    #[command(flatten)]
    options: ClientOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server alone, on stdin and stdout
    Server,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    // `supervise` is optional: it adds logs, and shows an error as one message.
    match cli.command {
        Some(Command::Server) => supervise(&cli.options, serve()).await,
        None => supervise(&cli.options, demo(&cli)).await,
    }
}

async fn serve() -> Result<()> {
    // `lossless` is optional: it keeps every reply when requests come in floods.
    let server = HelloWorld.serve(lossless(stdio_pipes())).await?;
    server.waiting().await?;
    Ok(())
}

async fn demo(cli: &Cli) -> Result<()> {
    let own = OwnValues::sort(&cli.values)?;
    let [a, b] = own.numbers.unwrap_or(["3", "2"]).map(finite);
    client::run(own.word.unwrap_or("Ferris"), a?, b?, &cli.options).await
}

/// Rust reads `1e999` as infinity, which JSON cannot carry.
fn finite(text: &str) -> Result<f64> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.with_context(|| format!("{text} is too large for a floating-point number"))
}
