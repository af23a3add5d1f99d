//! The command line: the whole lesson, or its server alone.

use std::process::ExitCode;

use calculator::{Calculator, Files, client};
use clap::{Parser, Subcommand};
use common::{ClientOptions, OwnValues, ServerCommand};

const SAMPLE_URIS: &[&str] = &[
    "math://pi",
    "greeting://张三",
    "user://1",
    "docs://api/v2",
    "product://books/42",
    "file://docs/readme.txt",
];

#[derive(Parser)]
#[command(version, about, allow_negative_numbers = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Two numbers, a URI to read, or both [default: 0.1 0.2 and a URI of each kind]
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

fn main() -> ExitCode {
    let cli = Cli::parse();
    common::run(&cli.options, async {
        let files = cli.root.as_ref().map(|root| Files::under(root.as_ref()));
        let files = files.transpose()?.unwrap_or_default();
        if let Some(Command::Server) = cli.command {
            return common::serve_stdio(Calculator { files }).await;
        }
        let mut server = ServerCommand::this_program(["server"])?;
        server.args.extend(cli.root.iter().map(|root| format!("--root={root}")));
        let own = OwnValues::sort(&cli.values)?;
        let uris = if own.word.is_some() { own.word.as_slice() } else { SAMPLE_URIS };
        client::run(server, own.numbers.unwrap_or(["0.1", "0.2"]), uris, &cli.options).await
    })
}
