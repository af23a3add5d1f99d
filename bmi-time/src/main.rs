//! The command line: the whole lesson, one question, a chat, or the server alone.

use std::process::ExitCode;

use bmi_time::BmiTime;
use bmi_time::client::{self, Host, ModelOptions};
use clap::{Parser, Subcommand};
use common::{ClientOptions, ServerCommand};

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

fn main() -> ExitCode {
    let Cli { command, server, model, options } = Cli::parse();
    common::run(&options, async {
        let server = match &server {
            Some(target) => ServerCommand::parse(target)?,
            None => ServerCommand::this_program(["server"])?,
        };
        // A future does nothing until it is awaited, so `server` never touches the model.
        let host = Host::start(&server, model.conversation(), &options);
        match command {
            None => client::demo(host).await,
            Some(Command::Server) => common::serve_stdio(BmiTime).await,
            Some(Command::Ask { question }) => {
                let mut host = host.await?;
                host.ask(&question.join(" ")).await?;
                host.close().await
            }
            Some(Command::Chat) => {
                let mut host = host.await?;
                host.chat().await?;
                host.close().await
            }
        }
    })
}
