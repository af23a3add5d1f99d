//! The questions, and what counts as right. The expected values are model-labelled.

use anyhow::{Context, Result};
use clap::ValueEnum;
use rmcp::model::JsonObject;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Set {
    /// Prompts and descriptions were tuned on these
    Tuning,
    /// Never tuned on, so these say more about questions of your own
    HeldOut,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Server {
    HelloWorld,
    Calculator,
    BmiTime,
}

/// One conversation. It is right only if every turn is.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub server: Server,
    pub kind: String,
    pub turns: Vec<Turn>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Turn {
    pub say: String,
    #[serde(default)]
    pub calls: Vec<Call>,
    /// All that the answer must hold.
    pub answer: Vec<Fact>,
    /// The user has left out a value, so a call that succeeds has invented it.
    #[serde(default)]
    pub lacks_a_value: bool,
}

#[derive(Debug, Deserialize)]
pub struct Call {
    pub tool: String,
    pub arguments: JsonObject,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Number(f64),
    AnyOf(Vec<String>),
    /// These three are whatever `get_time` returned.
    Time,
    Date,
    Weekday,
}

impl Set {
    pub fn cases(self) -> Result<Vec<Case>> {
        let lines = match self {
            Self::Tuning => include_str!("tuning.jsonl"),
            Self::HeldOut => include_str!("held-out.jsonl"),
        };
        let case = |line| serde_json::from_str(line).with_context(|| format!("bad case: {line}"));
        lines.lines().map(case).collect()
    }
}
