//! The command line of `cargo course`.

// For `tr!`, which the exercises' checks use too.
#[macro_use]
extern crate output;

mod check;
mod compile;
mod config;
mod confine;
mod dist;
mod docs;
mod exercise;
mod feedback;
mod grade;
mod learn;
mod libraries;
mod made_up_class;
mod new;
mod process;
mod servers;
mod source;
mod timing;
mod verify;
mod workbook;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use common::ClientOptions;

use crate::exercise::{Exercise, find};

const SETTINGS: &str = "\
Settings:
  COURSE_LANG      en or zh-CN [default: the system's language]
  COURSE_WORKBOOK  The folder for your work [default: workbook]
  COURSE_TIMEOUT   Seconds that a program has to pass its check [default: 10]";

#[derive(Parser)]
#[command(bin_name = "cargo course", version, about, after_help = SETTINGS)]
#[command(defer(output::translate_help))]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

type Name = &'static Exercise;

#[derive(Subcommand)]
enum Command {
    /// Copy an exercise into your workbook, and show its task [default: the next one]
    Exercise {
        #[arg(value_parser = find)]
        name: Option<Name>,
    },
    /// Build and check an exercise [default: all that you have started]
    Check {
        #[arg(value_parser = find)]
        name: Option<Name>,
    },
    /// Show one more hint [default: for the exercise that you saved last]
    Hint {
        #[arg(value_parser = find)]
        name: Option<Name>,
    },
    /// Show a solution. Your own file stays as it is
    Solution {
        #[arg(value_parser = find)]
        name: Option<Name>,
    },
    /// Start an exercise again, keeping a backup
    Reset {
        #[arg(value_parser = find)]
        name: Name,
    },
    /// Check an exercise each time you save it [default: whichever you save]
    Watch {
        #[arg(value_parser = find)]
        name: Option<Name>,
    },
    /// List the exercises, and what is next
    Progress,
    /// Check the work that a class has handed in, and write a CSV. This runs the students' code
    Grade(grade::Grade),
    /// Chat with the servers of lessons or of your exercises, or with any other
    Chat(servers::Chat),
    /// Print the entry that plugs a server into a desktop host or editor
    Config(config::Config),
    /// Start a standalone project of your own
    New(new::New),
    /// Pack the programs, docs and licences into an archive for this platform
    Dist(dist::Dist),
    /// For authors: refresh the generated parts of the docs
    Docs(docs::Docs),
    /// For authors: prove that starters and wrong answers fail, and that solutions pass
    Verify {
        #[arg(value_parser = find)]
        names: Vec<Name>,
    },
    /// For authors: time `watch` from save to verdict, and `grade` on a made-up class
    Timing {
        /// The size of the made-up class
        #[arg(long, default_value_t = 30)]
        students: usize,
    },
    /// Gives up access to all other files, and then becomes the program. `grade` starts it
    #[command(hide = true)]
    Confined(confine::Confined),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let command = Cli::parse().command;
    let mut passed = true;
    let work = async {
        passed = run(command).await?;
        Ok(())
    };
    let code = common::supervise(&ClientOptions::default(), work).await;
    if passed { code } else { ExitCode::FAILURE }
}

/// Gives `false` for a failure that has been reported already.
async fn run(command: Command) -> Result<bool> {
    match command {
        Command::Exercise { name } => learn::start(name)?,
        Command::Check { name } => return learn::check(name).await,
        Command::Hint { name } => learn::hint(name)?,
        Command::Solution { name } => learn::solution(name)?,
        Command::Reset { name } => learn::reset(name)?,
        Command::Watch { name } => learn::watch(name).await?,
        Command::Progress => learn::progress()?,
        Command::Grade(grade) => drop(grade::run(grade).await?),
        Command::Chat(chat) => return servers::chat(chat).await,
        Command::Config(config) => config::run(config).await?,
        Command::New(new) => new::run(new)?,
        Command::Dist(dist) => dist::run(dist).await?,
        Command::Docs(docs) => docs::run(docs).await?,
        Command::Verify { names } => return verify::run(&names).await,
        Command::Timing { students } => timing::run(students).await?,
        Command::Confined(confined) => confine::run(confined)?,
    }
    Ok(true)
}
