//! The command line: the whole lesson, or its server alone.

use std::process::ExitCode;

use anyhow::Result;
use ask_back::{AskBack, client};
use clap::{Parser, Subcommand};
use common::{ClientOptions, supervise};
use lossless::lossless;
use rmcp::{ServiceExt, transport::stdio_pipes};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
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
    let Cli { command, options } = Cli::parse();
    match command {
        Some(Command::Server) => supervise(&options, serve()).await,
        None => supervise(&options, client::run(&options)).await,
    }
}

async fn serve() -> Result<()> {
    let server = AskBack.serve(lossless(stdio_pipes())).await?;
    server.waiting().await?;
    Ok(())
}
