//! `just model DIR`: writes the embedded model into a folder, for machines with no network.

// `llm` depends on this package, so its reader of `.env` can only be shared as a file.
#[path = "../../llm/src/settings/env_file.rs"]
mod env_file;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use common::{ClientOptions, show};
use local_model::{NAME, Options};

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
        let file: HashMap<_, _> = env_file::read(".env".as_ref())?.into_iter().collect();
        let setting = |name: &str| {
            let values = [std::env::var(name).ok(), file.get(name).cloned()];
            values.into_iter().flatten().map(|v| v.trim().to_owned()).find(|v| !v.is_empty())
        };
        let options = Options {
            local_dir: setting("LLM_LOCAL_DIR").map(PathBuf::from),
            hf_endpoint: setting("HF_ENDPOINT"),
            hf_home: setting("HF_HOME").map(PathBuf::from),
        };
        local_model::export(options, &dir).await?;
        show::line(format_args!("{NAME} is in {}.", dir.display()));
        show::line("Copy that folder to the other machine, and set LLM_LOCAL_DIR to it there.");
        Ok(())
    })
}
