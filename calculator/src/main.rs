//! The command line: the whole lesson, or its server alone.

use std::process::ExitCode;

use anyhow::Result;
use calculator::{Calculator, Files, client};
use clap::{Parser, Subcommand};
use common::{ClientOptions, OwnValues, supervise};
use lossless::lossless;
use rmcp::{ServiceExt, transport::stdio_pipes};

#[derive(Parser)]
#[command(version, about, allow_negative_numbers = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Two numbers, a URI to read, or both [default: the whole lesson]
    values: Vec<String>,
    /// Share this folder's text files as file://{folder}/{filename}
    #[arg(long, global = true, value_name = "DIR")]
    root: Option<String>,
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
    supervise(&cli.options, run(&cli)).await
}

async fn run(cli: &Cli) -> Result<()> {
    let root = cli.root.as_deref();
    let files = root.map(|root| Files::under(root.as_ref())).transpose()?.unwrap_or_default();
    if let Some(Command::Server) = cli.command {
        Calculator { files }.serve(lossless(stdio_pipes())).await?.waiting().await?;
        return Ok(());
    }
    let own = OwnValues::sort(&cli.values)?;
    let client = client::connect(root, &cli.options).await?;
    if cli.values.is_empty() {
        client::tour(&client).await?;
    } else {
        client::try_values(&client, own).await?;
    }
    client.cancel().await?;
    Ok(())
}
