//! Around a lesson: logs, Ctrl-C, the diagram, and its error as one message.

use std::io::{self, Write};
use std::process::{self, ExitCode};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rmcp::service::ServerInitializeError;
use tokio::sync::{broadcast, watch};
use tokio::time::{sleep, timeout};
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::{ClientOptions, describe, show};

/// rmcp gives a child process six seconds to leave, and then kills it.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(8);

/// Ctrl-C goes to whoever listens here. With no listener, it ends the program.
static CTRL_C: LazyLock<broadcast::Sender<()>> = LazyLock::new(|| broadcast::Sender::new(1));
static CONNECTIONS: LazyLock<watch::Sender<()>> = LazyLock::new(watch::Sender::default);

/// The program does not end while one of these exists, so that no child is left behind.
pub(crate) struct OpenConnection(
    #[expect(dead_code, reason = "it is counted")] watch::Receiver<()>,
);

impl OpenConnection {
    pub fn new() -> Self {
        Self(CONNECTIONS.subscribe())
    }
}

/// Runs `lesson` to its end, or until Ctrl-C or SIGTERM. However it ends, its connections are
/// closed and its diagram is written.
pub async fn supervise(
    options: &ClientOptions,
    lesson: impl Future<Output = Result<()>>,
) -> ExitCode {
    let status = exit_status(options, lesson).await.unwrap_or_else(|error| {
        show::error(describe(&error));
        1
    });
    if status == 0 {
        return ExitCode::SUCCESS;
    }
    // rmcp kills the child of a dropped transport from a task, which needs a moment to run.
    sleep(Duration::from_millis(10)).await;
    // Returning from `main` would wait for a read of stdin that may never end.
    process::exit(status)
}

/// Runs `work`. Meanwhile Ctrl-C drops it and gives `None`, instead of ending the program.
pub async fn until_ctrl_c<T>(work: impl Future<Output = T>) -> Option<T> {
    let mut ctrl_c = CTRL_C.subscribe();
    tokio::select! {
        done = work => Some(done),
        _ = ctrl_c.recv() => None,
    }
}

async fn exit_status(
    options: &ClientOptions,
    lesson: impl Future<Output = Result<()>>,
) -> Result<i32> {
    start_logs()?;
    output::wire::start(options.wire, options.diagram.as_deref())?;
    let outcome = tokio::select! {
        // Signals first, so that they are caught before the lesson starts any child.
        biased;
        status = stop_signal() => status.context("cannot listen for Ctrl-C"),
        done = lesson => done.map(|()| 0),
    };
    let _ = timeout(CLOSE_TIMEOUT, CONNECTIONS.closed()).await;
    let diagram = output::wire::finish();
    let status = outcome.or_else(|error| match error.downcast_ref() {
        // The client left before its first request: nothing went wrong.
        Some(ServerInitializeError::ConnectionClosed(_)) => Ok(0),
        _ => Err(error),
    })?;
    diagram?;
    match output::write_error() {
        Some(error) => bail!("cannot write to stdout: {error}"),
        None => Ok(status),
    }
}

/// Waits for a signal that ends the program, and gives the exit code that shells use for it.
async fn stop_signal() -> io::Result<i32> {
    let ctrl_c = async {
        loop {
            tokio::signal::ctrl_c().await?;
            if CTRL_C.send(()).is_err() {
                return Ok(130);
            }
        }
    };
    #[cfg(unix)]
    {
        use std::io::IsTerminal;
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        // A child has a process group of its own, so it is not told when the terminal closes.
        // Without a terminal the signal is left alone, or `nohup` would stop working.
        let on_terminal = io::stdout().is_terminal() || io::stderr().is_terminal();
        let mut hangup = on_terminal.then(|| signal(SignalKind::hangup())).transpose()?;
        tokio::select! {
            code = ctrl_c => code,
            _ = terminate.recv() => Ok(143),
            Some(()) = async { hangup.as_mut()?.recv().await } => Ok(129),
        }
    }
    #[cfg(not(unix))]
    ctrl_c.await
}

/// Logs go to stderr, because a stdio server's stdout belongs to the protocol.
fn start_logs() -> Result<()> {
    let Ok(filter) = std::env::var("RUST_LOG") else {
        return Ok(());
    };
    let filter: Targets =
        filter.parse().context("RUST_LOG should look like `info` or `rmcp=debug`")?;
    let lines = tracing_subscriber::fmt::layer().with_writer(|| CleanStderr);
    tracing_subscriber::registry().with(filter).with(lines).init();
    Ok(())
}

/// A log line can quote a peer or a key, so it is cleaned like any other text.
struct CleanStderr;

impl Write for CleanStderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(show::clean(&String::from_utf8_lossy(line)).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
