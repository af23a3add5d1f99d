//! The command line: the whole lesson, or its server alone.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use axum::serve::ListenerExt;
use clap::{Parser, Subcommand};
use common::{ClientOptions, show};
use http_demo::router::{Options, router};
use lossless::lossless;
use rmcp::{ServiceExt, transport::stdio_pipes};
use todo::{client, database, server::Todos, store::Store};
use tokio::net::TcpListener;

/// The list is personal, so only this machine can connect.
const HOST: &str = "127.0.0.1";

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
    /// Run the server alone, on stdin and stdout or over HTTP
    Server {
        /// The database [default: TODO_DB, or todo/todos.db in your data folder]
        #[arg(long, value_name = "FILE")]
        db: Option<PathBuf>,
        /// Serve streamable HTTP to this machine. If MCP_TOKEN is set, clients must send it
        #[arg(long)]
        http: bool,
        /// The port for --http; 0 picks a free one
        #[arg(long, default_value_t = 8000, requires = "http")]
        port: u16,
    },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cli = Cli::parse();
    common::supervise(&cli.options, run(&cli)).await
}

async fn run(cli: &Cli) -> Result<()> {
    let Some(Command::Server { db, http, port }) = &cli.command else {
        return client::run(&cli.options).await;
    };
    let store = Store::open(&db.clone().map_or_else(database::default_path, Ok)?)?;
    if *http {
        return serve_http(store, *port).await;
    }
    let server = Todos::new(store).serve(lossless(stdio_pipes())).await?;
    server.waiting().await?;
    Ok(())
}

async fn serve_http(store: Store, port: u16) -> Result<()> {
    let token = net::Token::from_env()?.map(|token| token.reveal().to_owned());
    // A client of the older protocol needs a session to receive notifications.
    let options = Options { token, sessions: true, ..Options::default() };
    let app = router("/mcp", move || Todos::new(store.clone()), options);

    let listener = TcpListener::bind((HOST, port)).await;
    let listener = listener.map_err(|error| net::cannot_listen(error, HOST, port))?;
    let address = listener.local_addr()?;
    show::aside(show::BOLD, format_args!("Listening on http://{address}/mcp"));
    // Optional: limits on slow clients and on huge messages, as in lesson 5.
    let (listener, app) = net::with_limits(listener, app);
    let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
    Ok(axum::serve(listener, app).await?)
}
