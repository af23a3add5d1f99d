//! `just bench`: runs groups of measurements, saves their figures, and rewrites the pages.

mod fixture;
mod groups;
mod http;
mod machine;
mod messages;
mod programs;
mod report;
mod stdio;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

use groups::Figures;
use report::{Results, Run};

#[derive(Parser)]
#[command(bin_name = "just bench", about)]
struct Cli {
    /// What to measure. The other groups keep their saved figures
    #[arg(value_enum, default_values = ["servers", "load", "paths", "todo"])]
    groups: Vec<Group>,
    /// Print the figures, and leave the saved ones and the pages as they are
    #[arg(long)]
    no_save: bool,
    /// Be the stdio server that `paths` lists and calls, with this many tools
    #[arg(long, hide = true)]
    serve_tools: Option<usize>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Group {
    /// Start, memory and calls per second, beside the other SDKs
    Servers,
    /// Floods, stalled readers, crowds and dropped connections
    Load,
    /// Resources, large messages, --wire, long chats and mcp-chat
    Paths,
    /// Lesson 8 with 100,000 items, and with 30 writers at once
    Todo,
    /// Cold builds and edits, in a copy of the course (ten minutes)
    Builds,
    /// The embedded model, which it downloads if need be
    Model,
    /// Save to verdict, and grading a class
    Exercises,
    /// Measure nothing: rewrite the pages from the saved figures
    Pages,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let cli = Cli::parse();
    if let Some(tools) = cli.serve_tools {
        return fixture::serve(tools);
    }
    let mut results = Results::load()?;
    for &group in &cli.groups {
        let name = format!("{group:?}").to_lowercase();
        if let Some(run) = measure(group).await.with_context(|| format!("`{name}` failed"))? {
            results.0.insert(name, run);
        }
        // A dev build of this program measures dev builds. That tests it, and is not worth saving.
        if !cli.no_save && (programs::IS_RELEASE || matches!(group, Group::Pages)) {
            results.save()?;
        }
    }
    results.print();
    Ok(())
}

async fn measure(group: Group) -> Result<Option<Run>> {
    if let Group::Pages = group {
        return Ok(None);
    }
    ensure!(cfg!(target_os = "linux"), "it reads memory and CPU time from /proc: run it on Linux");
    if let Group::Servers | Group::Load | Group::Paths | Group::Todo = group {
        programs::build().await?;
    }
    let mut figures = Figures::default();
    let busy_percent = machine::busy_percent().await?;
    match group {
        Group::Servers => groups::servers::run(&mut figures).await?,
        Group::Load => groups::load::run(&mut figures).await?,
        Group::Paths => groups::paths::run(&mut figures).await?,
        Group::Todo => groups::todo::run(&mut figures).await?,
        Group::Builds => groups::builds::run(&mut figures).await?,
        Group::Model => groups::model::run(&mut figures).await?,
        Group::Exercises => groups::exercises::run(&mut figures).await?,
        Group::Pages => {}
    }
    let busy_percent = busy_percent.max(machine::busy_percent().await?);
    Ok(Some(Run { machine: machine::describe().await?, busy_percent, figures }))
}
