//! `--wire` and `--diagram`: every message of the run, as it passes. Like a log, there is
//! one for the whole process.

mod diagram;

use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Result;
use serde_json::Value;

use crate::{DIM, aside_untranslated};
use diagram::Diagram;

struct Wire {
    print: bool,
    diagram: Option<Mutex<Diagram>>,
}

static WIRE: OnceLock<Wire> = OnceLock::new();

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Sent,
    Received,
}

pub fn start(print: bool, diagram: Option<&Path>) -> Result<()> {
    let diagram = diagram.map(Diagram::new).transpose()?;
    if print || diagram.is_some() {
        WIRE.get_or_init(|| Wire { print, diagram: diagram.map(Mutex::new) });
    }
    Ok(())
}

pub fn finish() -> Result<()> {
    match WIRE.get().and_then(|wire| wire.diagram.as_ref()) {
        Some(diagram) => diagram.lock().unwrap_or_else(PoisonError::into_inner).save(),
        None => Ok(()),
    }
}

/// Whether [`record`] does anything.
pub fn is_recorded() -> bool {
    WIRE.get().is_some()
}

/// Whether messages are being printed, so that a spinner would be in their way.
pub fn is_printed() -> bool {
    WIRE.get().is_some_and(|wire| wire.print)
}

pub fn to_model(label: &str, request: &Value) {
    record(Direction::Sent, "model", label, request);
}

pub fn from_model(label: &str, reply: &Value) {
    record(Direction::Received, "model", label, reply);
}

/// Records a message between the client and `peer`. `label` is its arrow in the diagram.
pub fn record(direction: Direction, peer: &str, label: &str, message: &Value) {
    let Some(wire) = WIRE.get() else { return };
    if wire.print {
        let arrow = if direction == Direction::Sent { '→' } else { '←' };
        aside_untranslated(DIM, format_args!("client {arrow} {peer}  {message}"));
    }
    if let Some(diagram) = &wire.diagram {
        diagram.lock().unwrap_or_else(PoisonError::into_inner).add(direction, peer, label);
    }
}
