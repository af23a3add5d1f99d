//! What a check sent and what came back, and the failure that says so.

use std::fmt::{self, Display};

use anyhow::Result;
use output::one_line;
use serde_json::Value;
use testkit::Endpoint;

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
        let got = if self.got.trim().is_empty() { tr!("nothing") } else { self.got.clone() };
        let expected = expected.to_string();
        Failure { sent: self.sent.clone(), expected, got, ..Failure::default() }.into()
    }

    /// The same exchange, showing this evidence as what came back.
    pub fn showing(&self, evidence: impl Display) -> Self {
        Self { got: evidence.to_string(), ..self.clone() }
    }

    /// Fails the check unless a run's output has `text` in it.
    pub fn expect_printed(&self, text: &str) -> Result<()> {
        self.expect(self.got.contains(text), tr!("output with \"{text}\""))
    }

    /// Fails the check if the model's endpoint has refused a request, as a provider would.
    pub fn expect_accepted_by(&self, model: &Endpoint) -> Result<()> {
        let Some(reason) = model.refusals().pop() else { return Ok(()) };
        let expected = tr!("requests that a provider accepts");
        Err(self.showing(format!("HTTP 400: {reason}")).failure(expected))
    }
}

#[derive(Debug, Default)]
pub struct Failure {
    pub sent: String,
    pub expected: String,
    pub got: String,
    /// It hung or flooded, rather than answered wrongly.
    pub stopped: bool,
    /// What a stdio server printed on stdout that is no message.
    pub stray_line: Option<String>,
    pub stderr: String,
    pub warnings: String,
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [sent, expected, got] =
            [&self.sent, &self.expected, &self.got].map(|text| one_line(text, 600));
        f.write_str(&tr!("sent      {sent}\nexpected  {expected}\ngot       {got}"))?;
        let Some(line) = &self.stray_line else { return Ok(()) };
        f.write_str(&tr!("\nstdout    has a line that is no message: {line}\n          A server's stdout is the wire. Log with eprintln!, not print! or println!"))
    }
}

impl std::error::Error for Failure {}
