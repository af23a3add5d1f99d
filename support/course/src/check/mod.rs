//! Runs a check on a program, and gives the verdict. Each `check.rs` imports all of this module.

mod client;
mod exchange;
mod http;
mod mock_site;
mod program;
mod stand_in;

use std::time::Duration;

use anyhow::Context;
pub use anyhow::Result;
use output::one_line;
pub use serde_json::{Value, json};
pub use testkit::{Endpoint, Reply};
use tokio::time::timeout;

use crate::compile::Compiler;
use crate::exercise::Exercise;
pub use crate::exercise::{About, Kind, WrongAnswer};
use crate::process::Output;
use crate::source;
pub use client::{Server, only_messages};
pub use exchange::{Exchange, Failure};
pub use mock_site::MockSite;
pub use program::Program;
pub use stand_in::{StandIn, tool};

pub enum Verdict {
    Passed,
    /// With the compiler's messages.
    Broken(String),
    Failed(Failure),
}

/// Builds `source` and checks it. An `Err` is this machine's trouble, never the source's.
pub async fn judge(compiler: &Compiler, exercise: &Exercise, source: &str) -> Result<Verdict> {
    let (seconds, source) = (timeout_seconds()?, source::normalise(source));
    let program = match compiler.build(exercise, &source).await? {
        Ok(built) => Program::new(built, source::fingerprint(&source))?,
        Err(messages) => return Ok(Verdict::Broken(messages)),
    };
    let outcome = timeout(Duration::from_secs(seconds), (exercise.check)(&program)).await;

    let output = program.last_output().await;
    let stray = stray_line(&output).filter(|_| exercise.about.kind == Kind::StdioServer);
    let stopped = |got| Failure {
        sent: program.last_sent.take(),
        expected: tr!("an answer"),
        got,
        stopped: true,
        ..Failure::default()
    };
    let mut failure = match outcome {
        _ if output.flooded() => stopped(tr!(
            "over 1 MiB of output, so it was stopped. Does it print in an endless loop?"
        )),
        Err(_) if stray.is_some() => stopped(tr!("none in {seconds} s, so it was stopped")),
        Err(_) => stopped(tr!(
            "none in {seconds} s, so it was stopped. Does it loop or wait for ever? (On a slow machine, raise COURSE_TIMEOUT.)"
        )),
        Ok(Ok(())) => return Ok(Verdict::Passed),
        Ok(Err(error)) => error.downcast()?,
    };
    failure.stray_line = stray;
    failure.stderr = output.stderr();
    failure.warnings = program.built.warnings;
    Ok(Verdict::Failed(failure))
}

/// The first line on stdout that is no JSON-RPC message.
fn stray_line(output: &Output) -> Option<String> {
    let is_message =
        |line| serde_json::from_str(line).is_ok_and(|it: Value| it["jsonrpc"] == "2.0");
    let stdout = output.stdout();
    let line = stdout.lines().find(|line| !line.trim().is_empty() && !is_message(line))?;
    Some(one_line(line, 60))
}

/// The seconds that a program has for its whole check.
pub fn timeout_seconds() -> Result<u64> {
    let Ok(setting) = std::env::var("COURSE_TIMEOUT") else { return Ok(10) };
    let seconds = setting.trim().parse().ok().filter(|seconds| (1..=3600).contains(seconds));
    seconds.context("COURSE_TIMEOUT must be a number of seconds, from 1 to 3600")
}

/// The items of a JSON array; none if it is anything else.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
