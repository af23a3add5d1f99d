//! The learner's program, as a check sees it.

use std::cell::RefCell;
use std::fmt::Display;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use serde_json::json;
use tempfile::TempDir;
use testkit::Endpoint;
use tokio::process::Command;
use tokio::sync::watch;
use tokio::time::timeout;

use super::{Exchange, StandIn};
use crate::compile::Built;
use crate::confine::Access;
use crate::process::{self, Output, Process};

pub struct Program {
    pub(super) built: Built,
    /// Where it runs: empty, and away from any `.env`.
    pub folder: TempDir,
    pub(super) last_sent: RefCell<String>,
    output: RefCell<Option<watch::Receiver<Output>>>,
    random: RefCell<Rng>,
}

impl Program {
    /// `seed` comes from the source. So the same file always meets the same values, and a file
    /// that is changed to hold the expected answers meets new ones.
    pub(super) fn new(built: Built, seed: u64) -> Result<Self> {
        Ok(Self {
            built,
            folder: tempfile::tempdir()?,
            last_sent: RefCell::default(),
            output: RefCell::default(),
            random: RefCell::new(Rng::with_seed(seed)),
        })
    }

    /// From 100 to 999, for the program to be tried on.
    pub fn random_number(&self) -> u64 {
        self.random.borrow_mut().u64(100..1000)
    }

    /// Eight lower-case letters, which a person can read aloud and tell from another.
    pub fn random_word(&self) -> String {
        let mut random = self.random.borrow_mut();
        let letters = ["bdfgklmnprstvz", "aeiou"].repeat(4).into_iter();
        letters.filter_map(|from| random.choice(from.bytes())).map(char::from).collect()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let (Built { program, stand_in, confined, .. }, folder) = (&self.built, self.folder.path());
        let mut command = if *confined {
            let (read, write) = (vec![stand_in.clone()], vec![folder.to_owned()]);
            Access { read, write, ..Access::default() }.command(program, folder)
        } else {
            process::command(program)
        };
        command.args(arguments).current_dir(folder);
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
        let (url, [server, port]) = (model.url(), server.command());
        self.run(situation, &[&url, "scripted", "What do my notes say?", server, port]).await
    }

    /// Begins an exchange, and notes it in case no answer ever comes.
    pub fn sending(&self, what: impl Display) -> Exchange {
        self.last_sent.replace(what.to_string());
        Exchange { sent: what.to_string(), ..Exchange::default() }
    }

    /// What it printed in its last run. It has been stopped, but the pipes may still hold some.
    pub(super) async fn last_output(&self) -> Output {
        let Some(mut recording) = self.output.take() else { return Output::default() };
        let _ = timeout(Duration::from_secs(1), recording.wait_for(Output::ended)).await;
        recording.borrow().clone()
    }
}
