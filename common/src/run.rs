//! A lesson's life as a process: the runtime, logs, Ctrl-C, clean-up and the exit code.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use tokio::runtime::Builder;
use tokio::sync::broadcast;
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::{ClientOptions, child, describe, show, wire};

/// Ctrl-C goes to whoever listens here. With no listener, it ends the program.
static CTRL_C: std::sync::LazyLock<broadcast::Sender<()>> =
    std::sync::LazyLock::new(|| broadcast::Sender::new(1));

/// Runs `lesson` to its end, or until Ctrl-C or SIGTERM. However it ends, its child
/// processes are stopped and its diagram is written.
///
/// It uses one thread: over a pipe, handing each message to another thread costs more
/// than the message itself.
pub fn run(options: &ClientOptions, lesson: impl Future<Output = Result<()>>) -> ExitCode {
    run_on(Builder::new_current_thread(), options, lesson)
}

/// [`run`] with a thread for each core, for a server with many clients.
pub fn run_on_all_cores(
    options: &ClientOptions,
    lesson: impl Future<Output = Result<()>>,
) -> ExitCode {
    run_on(Builder::new_multi_thread(), options, lesson)
}

/// Runs `work`. Meanwhile Ctrl-C drops it and gives `None`, instead of ending the program.
pub async fn until_ctrl_c<T>(work: impl Future<Output = T>) -> Option<T> {
    let mut ctrl_c = CTRL_C.subscribe();
    tokio::select! {
        done = work => Some(done),
        _ = ctrl_c.recv() => None,
    }
}

fn run_on(
    mut builder: Builder,
    options: &ClientOptions,
    lesson: impl Future<Output = Result<()>>,
) -> ExitCode {
    let outcome = builder.enable_all().build().map(|runtime| {
        let outcome = runtime.block_on(supervise(options, lesson));
        // Dropping the runtime would wait for a read of stdin that may never return.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| Err(error.into())).unwrap_or_else(|error| {
        show::error(describe(&error));
        ExitCode::FAILURE
    })
}

async fn supervise(
    options: &ClientOptions,
    lesson: impl Future<Output = Result<()>>,
) -> Result<ExitCode> {
    start_logs()?;
    wire::start(options)?;
    let outcome = tokio::select! {
        // Signals first, so that they are caught before the lesson starts any child.
        biased;
        code = stop_signal() => code.context("cannot listen for Ctrl-C"),
        done = lesson => done.map(|()| ExitCode::SUCCESS),
    };
    child::stop_all().await;
    let diagram = wire::finish();
    let code = outcome?;
    diagram?;
    match show::LOST_OUTPUT.get() {
        Some(error) => bail!("cannot write to stdout: {error}"),
        None => Ok(code),
    }
}

/// Waits for a signal that ends the program, and gives the exit code that shells use for it.
async fn stop_signal() -> io::Result<ExitCode> {
    let ctrl_c = async {
        loop {
            tokio::signal::ctrl_c().await?;
            if CTRL_C.send(()).is_err() {
                return Ok(ExitCode::from(130));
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
            _ = terminate.recv() => Ok(ExitCode::from(143)),
            Some(()) = async { hangup.as_mut()?.recv().await } => Ok(ExitCode::from(129)),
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
