//! The command line: the whole lesson, or its server alone.

use std::process::ExitCode;

use ask_back::{AskBack, client};
use clap::{Parser, Subcommand};
use common::ClientOptions;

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

fn main() -> ExitCode {
    let Cli { command, options } = Cli::parse();
    match command {
        Some(Command::Server) => common::run(&options, common::serve_stdio(AskBack)),
        None => common::run(&options, client::run(&options)),
    }
}
