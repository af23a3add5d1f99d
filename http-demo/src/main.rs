//! The command line: the whole lesson, or its server or client alone.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use common::ClientOptions;
use http_demo::listen::{self, ServerOptions};
use http_demo::{client, demo};
use net::Token;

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
    /// Run the server alone. If MCP_TOKEN is set, clients must send it
    Server(ServerOptions),
    /// Run the client alone. If MCP_TOKEN is set, it is sent as a bearer token
    Client {
        /// The server's URL
        #[arg(default_value = "http://127.0.0.1:8000/mcp")]
        url: String,
    },
}

// With no `flavor`, tokio starts a thread for each core. That suits a server with many clients.
#[tokio::main]
async fn main() -> ExitCode {
    let Cli { command, options } = Cli::parse();
    common::supervise(&options, run(command, &options)).await
}

async fn run(command: Option<Command>, options: &ClientOptions) -> Result<()> {
    let token = Token::from_env()?;
    match command {
        Some(Command::Server(server)) => return listen::run(server, token).await,
        Some(Command::Client { url }) => {
            let url = net::client::parse_url(&url).inspect(net::client::keep_private)?;
            client::title();
            client::run(&url, token.as_ref(), options).await?;
        }
        None => demo::run(token, options).await?,
    }
    client::what_next();
    Ok(())
}
