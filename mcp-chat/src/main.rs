//! The command line.

use std::process::ExitCode;

use anyhow::Result;
use bmi_time::options::ModelOptions;
use calculator::Calculator;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use common::ClientOptions;
use lossless::lossless;
use mcp_chat::connect::{self, target::ServerOptions};
use mcp_chat::{chat::Chat, client::Servers, commands, demo, handler::LazyModel, report::Report};
use rmcp::{ServiceExt, transport::stdio_pipes};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Run the tools that the model picks, and let servers use the model, without asking
    #[arg(long, short, global = true)]
    yes: bool,
    /// Print each result as one line of JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    servers: ServerOptions,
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
    /// List the servers' tools, resources and prompts
    List,
    /// Call a tool yourself
    Call {
        /// Its name, or SERVER/NAME if several servers have it
        tool: String,
        /// A JSON object, or pairs such as a=3 b=5
        arguments: Vec<String>,
    },
    /// Read a resource
    Read { uri: String },
    /// Sign in to the servers, in your browser
    Login,
    /// Forget the sign-in to the servers
    Logout,
    /// The demo's child process
    #[command(hide = true)]
    CalculatorServer,
}

/// Servers may be named before the command, after it, or both.
fn command_line() -> Result<Cli, clap::Error> {
    let flags = ServerOptions::augment_args(clap::Command::default());
    let matches = Cli::command().mut_subcommands(|c| c.args(flags.get_arguments())).get_matches();
    let mut cli = Cli::from_arg_matches(&matches)?;
    if let Some((_, after)) = matches.subcommand() {
        cli.servers.extend(ServerOptions::from_arg_matches(after)?);
    }
    Ok(cli)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = command_line().unwrap_or_else(|error| error.exit());
    if cli.json {
        // Scripts read it, errors included.
        output::use_english();
    }
    common::supervise(&cli.options, Box::pin(run(&cli))).await
}

async fn run(cli: &Cli) -> Result<()> {
    // Also where no model starts: a tool can return a key, and --wire would show it.
    llm::hide_keys();
    match &cli.command {
        None if cli.servers.is_empty() => demo::run(&cli.model, &cli.options).await,
        Some(Command::CalculatorServer) => {
            Calculator::default().serve(lossless(stdio_pipes())).await?.waiting().await?;
            Ok(())
        }
        Some(Command::Login) => {
            Box::pin(connect::login(&cli.servers.targets()?, &cli.options)).await
        }
        Some(Command::Logout) => connect::logout(&cli.servers.targets()?).await,
        _ => {
            let model = LazyModel::default();
            let targets = cli.servers.targets().map_err(|error| unasked(cli, error))?;
            let servers = Servers::connect(targets, &model, cli.yes, &cli.options).await;
            let mut servers = servers.map_err(|error| unasked(cli, error))?;
            let outcome = dispatch(cli, &mut servers, &model).await;
            servers.close().await;
            terminal::finish_stale_question().await;
            outcome
        }
    }
}

async fn dispatch(cli: &Cli, servers: &mut Servers, model: &LazyModel) -> Result<()> {
    let json = cli.json;
    match &cli.command {
        Some(Command::List) => commands::list(servers, json).await,
        Some(Command::Call { tool, arguments }) => {
            commands::call(servers, tool, arguments, json).await
        }
        Some(Command::Read { uri }) => commands::read(servers, uri, json).await,
        command => {
            let provider = model.get_or_try_init(llm::connect).await;
            let provider = provider.map_err(|error| unasked(cli, error))?;
            let mut chat = Chat::new(servers, provider, &cli.model, json);
            match command {
                Some(Command::Ask { question }) => chat.ask(&question.join(" ")).await,
                _ => chat.run().await,
            }
        }
    }
}

/// `ask --json` prints its line even if the question never reached the model.
fn unasked(cli: &Cli, error: anyhow::Error) -> anyhow::Error {
    if cli.json && matches!(cli.command, Some(Command::Ask { .. })) {
        Report::default().finish(Err(&error));
    }
    error
}
