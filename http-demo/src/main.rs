//! The command line: the whole lesson, or its server or client alone.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use common::{ClientOptions, secrets};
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

fn main() -> ExitCode {
    let Cli { command, options } = Cli::parse();
    match command {
        Some(Command::Server(_)) => common::run_on_all_cores(&options, run(command, &options)),
        _ => common::run(&options, run(command, &options)),
    }
}

async fn run(command: Option<Command>, options: &ClientOptions) -> Result<()> {
    let token = Token::from_env()?.inspect(|token| secrets::hide(token.reveal()));
    match command {
        Some(Command::Server(server)) => return listen::run(server, token).await,
        Some(Command::Client { url }) => {
            client::title();
            client::run(&net::client::parse_url(&url)?, token.as_ref(), options).await?;
        }
        None => demo::run(token, options).await?,
    }
    client::what_next();
    Ok(())
}
