//! `just model DIR`: writes the embedded model into a folder, for machines with no network.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use common::{ClientOptions, show};

/// Write the embedded model into a folder, ready to copy to a machine with no network
#[derive(Parser)]
#[command(name = "just model", version)]
struct Cli {
    /// The folder to write. It is created if it does not exist
    dir: PathBuf,
}

fn main() -> ExitCode {
    let Cli { dir } = Cli::parse();
    common::run(&ClientOptions::default(), async {
        llm::embedded::export(&dir).await?;
        show::line(format_args!("{} is in {}.", local_model::NAME, dir.display()));
        show::line("Copy that folder to the other machine, and set LLM_LOCAL_DIR to it there.");
        Ok(())
    })
}
