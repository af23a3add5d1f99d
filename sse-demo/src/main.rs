//! The command line: the whole lesson, or its server or client alone.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use common::{ClientOptions, show};
use net::Token;
use sse_demo::{client, server};
use tokio::net::TcpListener;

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

#[tokio::main]
async fn main() -> ExitCode {
    let Cli { command, options } = Cli::parse();
    common::supervise(&options, run(command, &options)).await
}

async fn run(command: Option<Command>, options: &ClientOptions) -> Result<()> {
    let token = Token::from_env()?;
    match command {
        Some(Command::Server { port }) => {
            let listener = TcpListener::bind(("127.0.0.1", port)).await;
            let listener =
                listener.map_err(|error| net::cannot_listen(error, "127.0.0.1", port))?;
            let url = format!("http://{}/sse", listener.local_addr()?);
            show::aside(show::BOLD, format_args!("Listening on {url}"));
            show::note(format_args!("In another terminal: cargo run -p sse-demo -- client {url}"));
            server::serve(listener, token).await
        }
        Some(Command::Client { url }) => {
            let url = net::client::parse_url(&url).inspect(net::client::keep_private)?;
            client::title();
            client::run(&url, token, options).await
        }
        None => {
            client::title();
            show::step(
                "Start the server",
                "It is lesson 1's, unchanged. Now it listens on a port.",
            );
            let listener = TcpListener::bind("127.0.0.1:0").await?;
            let url = format!("http://{}/sse", listener.local_addr()?).parse()?;
            show::line(format_args!("Listening on {url}"));
            tokio::spawn(server::serve(listener, token.clone()));
            client::run(&url, token, options).await
        }
    }
}
