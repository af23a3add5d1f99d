//! `just serve model`: the embedded model on its own, so that many programs and runs can share it.

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use local_model::{Access, LocalModel};
use output::{PLAIN, aside};

/// Serve the embedded model to programs on this machine, as an OpenAI-compatible endpoint
#[derive(Parser)]
#[command(name = "just serve model", bin_name = "just serve model", version)]
#[command(defer(output::translate_help))]
struct Cli {
    /// The port to listen on. 0 takes any free one
    #[arg(long, default_value_t = 8400)]
    port: u16,
    /// Print each prompt as the model reads it
    #[arg(long)]
    wire: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Err(error) = serve(Cli::parse()).await else { return ExitCode::SUCCESS };
    output::error(format_args!("{error:#}"));
    ExitCode::FAILURE
}

async fn serve(Cli { port, wire }: Cli) -> Result<()> {
    output::wire::start(wire, None)?;
    let model = local_model::start(llm::embedded::options()?, Access::Port(port)).await?;
    let LocalModel { name, base_url, .. } = &model;
    aside(PLAIN, "The model is served to programs on this machine. Put these lines in .env:\n");
    output::data(&format!("LLM_BASE_URL={base_url}\nLLM_MODEL={name}\n"));
    aside(PLAIN, "\nOr, with Python's openai package, which wants a key although any will do:\n");
    aside(PLAIN, format_args!("client = OpenAI(base_url=\"{base_url}\", api_key=\"none\")\n"));
    aside(PLAIN, "Press Ctrl-C to stop.");
    Ok(tokio::signal::ctrl_c().await?)
}
