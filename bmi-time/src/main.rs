//! The command line: the whole lesson, one question, a chat, or the server alone.

use std::process::ExitCode;

use anyhow::Result;
use bmi_time::BmiTime;
use bmi_time::client::{self, Host};
use bmi_time::options::ModelOptions;
use clap::{Parser, Subcommand};
use common::ClientOptions;
use lossless::lossless;
use rmcp::{ServiceExt, transport::stdio_pipes};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Use another stdio server: a command line, or a .py or .js script
    #[arg(long, global = true, value_name = "TARGET")]
    server: Option<String>,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    options: ClientOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Ask one question
    Ask {
        #[arg(required = true, allow_negative_numbers = true)]
        question: Vec<String>,
    },
    /// Have a conversation
    Chat,
    /// Run the server alone, on stdin and stdout
    Server,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    common::supervise(&cli.options, run(&cli)).await
}

async fn run(cli: &Cli) -> Result<()> {
    // A future does nothing until it is awaited, so `server` never touches the model.
    let start = Host::start(cli.server.as_deref(), &cli.model, &cli.options);
    match &cli.command {
        None => client::demo(start).await,
        Some(Command::Ask { question }) => {
            let mut host = start.await?;
            host.ask(&question.join(" ")).await?;
            host.close().await
        }
        Some(Command::Chat) => {
            let mut host = start.await?;
            host.chat().await?;
            host.close().await
        }
        Some(Command::Server) => {
            BmiTime.serve(lossless(stdio_pipes())).await?.waiting().await?;
            Ok(())
        }
    }
}
