//! Runs a check on a program, and gives the verdict. Each `check.rs` imports all of this module.

mod client;
pub mod fresh;
mod http;
mod stand_in;

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
pub use anyhow::Result;
use common::text::one_line;
pub use serde_json::{Value, json};
use tempfile::TempDir;
pub use testkit::{Endpoint, Reply};
use tokio::process::Command;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::compile::Compiler;
use crate::exercise::Exercise;
pub use crate::exercise::{About, Kind, WrongAnswer};
use crate::process::{self, Output, Process};
pub use http::ScriptedSite;
pub use stand_in::{StandIn, relay};

pub enum Verdict {
    Passed,
    /// With the compiler's messages.
    Broken(String),
    Failed(Failure),
}

#[derive(Debug, Default)]
pub struct Failure {
    pub sent: String,
    pub expected: String,
    pub got: String,
    /// It hung or flooded, rather than answered wrongly.
    pub stopped: bool,
    pub stderr: String,
    pub warnings: String,
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [sent, expected, got] =
            [&self.sent, &self.expected, &self.got].map(|text| one_line(text, 600));
        f.write_str(&tr!(
            "sent      {sent}\nexpected  {expected}\ngot       {got}",
            "发送  {sent}\n期望  {expected}\n实际  {got}"
        ))
    }
}

impl std::error::Error for Failure {}

/// One thing that a check did, and what came of it.
#[derive(Clone, Default)]
pub struct Exchange {
    pub sent: String,
    /// In words, for the learner.
    pub got: String,
    /// An MCP result or `{"error": …}`; `{"status": …}` for HTTP; `{"success": …}` for a run.
    pub json: Value,
}

impl Exchange {
    /// Fails the check unless `holds`.
    pub fn expect(&self, holds: bool, expected: impl Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.failure(expected)) }
    }

    pub fn failure(&self, expected: impl Display) -> anyhow::Error {
        let got =
            if self.got.trim().is_empty() { tr!("nothing", "（空）") } else { self.got.clone() };
        let expected = expected.to_string();
        Failure { sent: self.sent.clone(), expected, got, ..Failure::default() }.into()
    }

    /// The same exchange, showing this evidence as what came back.
    pub fn showing(&self, evidence: impl Display) -> Self {
        Self { got: evidence.to_string(), ..self.clone() }
    }

    /// Fails the check unless a run's output has `text` in it.
    pub fn expect_printed(&self, text: &str) -> Result<()> {
        self.expect(self.got.contains(text), tr!("output with \"{text}\"", "输出中包含“{text}”"))
    }

    /// Fails the check if the model's endpoint has refused a request, as a provider would.
    pub fn expect_accepted_by(&self, model: &Endpoint) -> Result<()> {
        let Some(reason) = model.refusals().pop() else { return Ok(()) };
        let expected = tr!("requests that a provider accepts", "模型服务商能接受的请求");
        Err(self.showing(format!("HTTP 400: {reason}")).failure(expected))
    }
}

/// The learner's program, as a check sees it.
pub struct Program {
    path: PathBuf,
    /// Where it runs: empty, and away from any `.env`.
    pub folder: TempDir,
    last_sent: RefCell<String>,
    output: RefCell<Option<watch::Receiver<Output>>>,
}

impl Program {
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = process::command(&self.path);
        command.args(arguments).current_dir(&self.folder);
        command
    }

    pub fn start(&self, command: Command) -> Result<Process> {
        let process = Process::spawn(command)?;
        process.limit_memory();
        self.output.replace(Some(process.output.clone()));
        Ok(process)
    }

    /// Runs it to its end. `situation` tells the learner what it was up against.
    pub async fn run(&self, situation: impl Display, arguments: &[&str]) -> Result<Exchange> {
        let sent = self.sending(situation);
        let (status, output) = self.start(self.command(arguments))?.finish().await?;
        Ok(Exchange { got: output.stdout(), json: json!({ "success": status.success() }), ..sent })
    }

    /// Runs it as `PROGRAM BASE_URL MODEL QUESTION SERVER [ARGS]`.
    pub async fn ask(
        &self,
        situation: impl Display,
        model: &Endpoint,
        server: &StandIn,
    ) -> Result<Exchange> {
        let url = model.url();
        let words = [[&url, "scripted", "What do my notes say?"], server.command()];
        self.run(situation, words.as_flattened()).await
    }

    /// Begins an exchange, and notes it in case no answer ever comes.
    pub fn sending(&self, what: impl Display) -> Exchange {
        self.last_sent.replace(what.to_string());
        Exchange { sent: what.to_string(), ..Exchange::default() }
    }
}

/// Builds `source` and checks it. An `Err` is this machine's trouble, never the source's.
pub async fn judge(compiler: &Compiler, exercise: &Exercise, source: &str) -> Result<Verdict> {
    let seconds = patience()?;
    let built = match compiler.build(exercise, source).await? {
        Ok(built) => built,
        Err(messages) => return Ok(Verdict::Broken(messages)),
    };
    let program = Program {
        path: built.program.clone(),
        folder: tempfile::tempdir()?,
        last_sent: RefCell::default(),
        output: RefCell::default(),
    };
    let outcome = timeout(Duration::from_secs(seconds), (exercise.check)(&program)).await;

    // The program has been stopped by now, but its last words may still be in the pipe.
    let mut output = Output::default();
    if let Some(mut recording) = program.output.take() {
        let _ = timeout(Duration::from_secs(1), recording.wait_for(Output::ended)).await;
        output = recording.borrow().clone();
    }
    let stopped = |got| Failure {
        sent: program.last_sent.take(),
        expected: tr!("an answer", "得到应答"),
        got,
        stopped: true,
        ..Failure::default()
    };
    let failure = match outcome {
        _ if output.flooded() => stopped(tr!(
            "over 1 MiB of output, so it was stopped. Does it print in an endless loop?",
            "输出超过 1 MiB，程序已被终止。是不是在死循环里打印？"
        )),
        Err(_) => stopped(tr!(
            "none in {seconds} s, so it was stopped. Does it loop or wait for ever? (On a slow machine, raise COURSE_TIMEOUT.)",
            "{seconds} 秒内没有应答，程序已被终止。是不是死循环，或者一直在等待？（机器较慢时可调大 COURSE_TIMEOUT。）"
        )),
        Ok(Ok(())) => return Ok(Verdict::Passed),
        Ok(Err(error)) => error.downcast()?,
    };
    Ok(Verdict::Failed(Failure { stderr: output.stderr(), warnings: built.warnings, ..failure }))
}

/// The seconds that a program has for its whole check.
pub fn patience() -> Result<u64> {
    let Ok(setting) = std::env::var("COURSE_TIMEOUT") else { return Ok(10) };
    let seconds = setting.trim().parse().ok().filter(|seconds| (1..=3600).contains(seconds));
    seconds.context("COURSE_TIMEOUT must be a number of seconds, from 1 to 3600")
}

/// The items of a JSON array; none if it is anything else.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
