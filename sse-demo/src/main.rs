//! The command line: the whole lesson, or its server or client alone.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use common::{ClientOptions, secrets, show};
use net::Token;
use sse_demo::{client, server};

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
    /// Run the server alone, on this machine only. If MCP_TOKEN is set, clients must send it
    Server {
        /// The port; 0 picks a free one
        #[arg(long, default_value_t = 8000)]
        port: u16,
    },
    /// Run the client alone. If MCP_TOKEN is set, it is sent as a bearer token
    Client {
        /// The server's URL
        #[arg(default_value = "http://127.0.0.1:8000/sse")]
        url: String,
    },
}

fn main() -> ExitCode {
    let Cli { command, options } = Cli::parse();
    match command {
        Some(Command::Server { .. }) => common::run_on_all_cores(&options, run(command, &options)),
        _ => common::run(&options, run(command, &options)),
    }
}

async fn run(command: Option<Command>, options: &ClientOptions) -> Result<()> {
    let token = Token::from_env()?.inspect(|token| secrets::hide(token.reveal()));
    let headers = token.as_ref().map(Token::headers).unwrap_or_default();
    match command {
        Some(Command::Server { port }) => {
            let (url, listener) = server::listen(port).await?;
            show::aside(show::BOLD, format_args!("Listening on {url}"));
            show::note(format_args!("In another terminal: cargo run -p sse-demo -- client {url}"));
            server::serve(listener, net::log::requests(server::app(token))).await;
        }
        Some(Command::Client { url }) => {
            client::title();
            client::run(&net::client::parse_url(&url)?, headers, options).await?;
        }
        None => {
            client::title();
            show::step(
                "Start the server",
                "It is lesson 1's, unchanged. Now it listens on a port.",
            );
            let (url, listener) = server::listen(0).await?;
            show::line(format_args!("Listening on {url}"));
            tokio::spawn(server::serve(listener, server::app(token)));
            client::run(&url, headers, options).await?;
        }
    }
    Ok(())
}
