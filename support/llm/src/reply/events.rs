//! Splits the body of a reply into events. It is more lenient than the standard for event
//! streams, because real servers leave out blank lines, or send one JSON document instead.

use std::mem;

use serde_json::{Value, json};

use super::surrogates::Surrogates;
use crate::failure::in_short;

const MAX_REPLY_MIB: usize = 32;

/// Takes bytes as they come, and gives the JSON of each event. A fault becomes an error event.
#[derive(Default)]
pub(super) struct EventParser {
    size: usize,
    line: Vec<u8>,
    last_byte: u8,
    surrogates: Surrogates,
    /// The `data:` lines of an event that is not valid JSON yet.
    data: String,
    /// Lines that belong to no event: a whole JSON reply, or an error page.
    stray: String,
    events: Vec<Value>,
    streaming: bool,
    /// The current event is named `error`.
    is_error: bool,
    /// `data: [DONE]` has arrived.
    pub done: bool,
}

impl EventParser {
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Value> {
        self.size += bytes.len();
        if self.size > MAX_REPLY_MIB << 20 {
            self.fail(format!("the reply is larger than the limit of {MAX_REPLY_MIB} MiB"));
        }
        for &byte in bytes {
            // A line ends in CR, LF or both.
            match (mem::replace(&mut self.last_byte, byte), byte) {
                (b'\r', b'\n') => {}
                (_, b'\r' | b'\n') => self.end_line(),
                _ => self.line.push(byte),
            }
        }
        mem::take(&mut self.events)
    }

    pub fn finish(&mut self) -> Vec<Value> {
        self.end_line();
        if let Ok(event) = serde_json::from_str(&self.data) {
            self.events.push(event);
        }
        if let Some(reply) = as_reply(&self.stray) {
            self.events.push(reply);
        } else if !self.streaming && !self.stray.is_empty() {
            let stray = in_short(&self.stray);
            self.fail(match serde_json::from_str::<Value>(self.stray.trim_end()) {
                Err(error) if error.is_eof() => "it was cut off before its end".into(),
                _ => format!("it is not a chat reply: {stray}"),
            });
        }
        mem::take(&mut self.events)
    }

    fn end_line(&mut self) {
        let bytes = mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}').trim();
        match line.split_once(':') {
            _ if self.done => {}
            Some(("data", data)) => self.add_data(data.trim_start()),
            Some(("event", name)) => self.is_error = name.trim() == "error",
            Some(("" | "id" | "retry", _)) => {}
            _ if line.is_empty() => self.end_event(),
            _ => match as_reply(line) {
                Some(reply) => self.events.push(reply),
                None => self.stray.extend([line, "\n"]),
            },
        }
    }

    fn add_data(&mut self, data: &str) {
        self.streaming = true;
        if self.is_error {
            let error = serde_json::from_str(data).unwrap_or_else(|_| json!(data));
            self.events.push(json!({"error": error.get("error").unwrap_or(&error)}));
        } else if data == "[DONE]" {
            self.end_event();
            self.done = true;
        } else if !self.data.is_empty() {
            self.data.extend(["\n", data]);
        } else if let Ok(event) = serde_json::from_str(data)
            .or_else(|_| serde_json::from_str(&self.surrogates.rejoin(data)))
        {
            // Not every server leaves a blank line between events.
            self.events.push(event);
        } else if data.starts_with('{') {
            self.data = data.into();
        }
    }

    fn end_event(&mut self) {
        self.is_error = false;
        let data = mem::take(&mut self.data);
        match serde_json::from_str(&data) {
            Ok(event) => self.events.push(event),
            Err(_) if data.is_empty() => {}
            // Skipping it would leave a hole in the answer.
            Err(_) => self.fail("a part of the reply is not valid JSON".into()),
        }
    }

    fn fail(&mut self, reason: String) {
        self.events.push(json!({"error": reason}));
    }
}

/// JSON outside any event counts only if it is a reply or an error.
fn as_reply(text: &str) -> Option<Value> {
    let json: Value = serde_json::from_str(text).ok()?;
    (json["choices"].is_array() || !json["error"].is_null()).then_some(json)
}
