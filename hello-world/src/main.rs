//! The command line: the whole lesson, or its server alone.

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use common::{ClientOptions, OwnValues};
use hello_world::{HelloWorld, client};

#[derive(Parser)]
#[command(version, about, allow_negative_numbers = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// A name to greet, two numbers to add, or both [default: Ferris 3 2]
    values: Vec<String>,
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
        if let Some(Command::Server) = cli.command {
            return common::serve_stdio(HelloWorld).await;
        }
        let own = OwnValues::sort(&cli.values)?;
        let [a, b] = own.numbers.unwrap_or(["3", "2"]).map(finite);
        client::run(own.word.unwrap_or("Ferris"), a?, b?, &cli.options).await
    })
}

/// Rust reads `1e999` as infinity, which JSON cannot carry.
fn finite(text: &str) -> Result<f64> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.with_context(|| format!("{text} is too large for a floating-point number"))
}
