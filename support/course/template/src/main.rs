//! The command line: the server alone, or a model that uses it.

use anyhow::Result;
use clap::{Parser, Subcommand};

use my_server::{client, serve};

#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server alone, on stdin and stdout or over HTTP
    Server {
        /// Serve streamable HTTP to this machine. If MCP_TOKEN is set, clients must send it
        #[arg(long)]
        http: bool,
        /// The port for --http; 0 picks a free one
        #[arg(long, default_value_t = 8000, requires = "http")]
        port: u16,
    },
    /// Ask a model one question, which it may use the tools for
    Ask {
        #[arg(required = true)]
        question: Vec<String>,
        #[command(flatten)]
        options: client::Options,
    },
    /// Ask one question after another, until `quit`
    Chat(client::Options),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    match Cli::parse().command {
        Command::Server { http: false, .. } => serve::stdio().await,
        Command::Server { http: true, port } => serve::http(port).await,
        Command::Ask { question, options } => client::ask(&question.join(" "), options).await,
        Command::Chat(options) => client::chat(options).await,
    }
}
