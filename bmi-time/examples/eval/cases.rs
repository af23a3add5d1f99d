//! The questions, and what counts as right. The expected values are model-labelled.

use anyhow::{Context, Result};
use clap::ValueEnum;
use rmcp::model::JsonObject;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Set {
    /// The lessons' own servers. Prompts and descriptions were tuned on these
    Tuning,
    /// The lessons' own servers. Never tuned on
    HeldOut,
    /// Tools that no lesson has. The embedded model's guard was tuned on these
    EverydayTuning,
    /// Neither the questions nor the tools were tuned on, so these say most about your own
    EverydayHeldOut,
}

/// One conversation. It is right only if every turn is.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub server: String,
    pub kind: String,
    pub turns: Vec<Turn>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Turn {
    pub say: String,
    #[serde(default)]
    pub calls: Vec<Call>,
    /// Tools that only look something up, and do no harm here.
    #[serde(default)]
    pub may_call: Vec<String>,
    /// All that the answer must hold.
    pub answer: Vec<Fact>,
    /// The user has left out a value, so a call with any but the expected ones has invented it.
    #[serde(default)]
    pub lacks_a_value: bool,
}

#[derive(Debug, Deserialize)]
pub struct Call {
    pub tool: String,
    /// An expected one is a value, `{"any_of": [words]}` or `{"near": 48.9, "within": 0.5}`.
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
            Self::EverydayTuning => include_str!("everyday/tuning.jsonl"),
            Self::EverydayHeldOut => include_str!("everyday/held-out.jsonl"),
        };
        let case = |line| serde_json::from_str(line).with_context(|| format!("bad case: {line}"));
        lines.lines().map(case).collect()
    }
}
