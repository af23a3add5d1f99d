//! `just model DIR`: writes the embedded model into a folder, for machines with no network.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use output::{PLAIN, out};

/// Write the embedded model into a folder, ready to copy to a machine with no network
#[derive(Parser)]
#[command(name = "just model", bin_name = "just model", version)]
#[command(defer(output::translate_help))]
struct Cli {
    /// The folder to write. It is created if it does not exist
    dir: PathBuf,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Err(error) = export(&Cli::parse().dir).await else { return ExitCode::SUCCESS };
    output::error(format_args!("{error:#}"));
    ExitCode::FAILURE
}

async fn export(folder: &Path) -> Result<()> {
    let name = local_model::export(llm::embedded::options()?, folder).await?;
    out(PLAIN, format_args!("{name} is in {}.", folder.display()));
    out(PLAIN, "Copy that folder to the other machine, and set LLM_LOCAL_DIR to it there.");
    Ok(())
}
