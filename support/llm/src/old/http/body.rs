//! Mends the body of a reply into the tidy event stream that `async-openai` expects.
//!
//! Left alone, it takes a stream that just stops, an HTML page or a reply that was not streamed
//! for an empty success. Here each of them becomes an event that says what happened.

use std::convert::Infallible;
use std::mem;
use std::time::Duration;

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::halves::Halves;
use super::in_short;

/// The field of the event that stands for `data: [DONE]`, which `async-openai` would swallow.
pub(crate) const DONE: &str = "end_of_stream";

const MAX_REPLY_MIB: usize = 32;

/// A connection can be used again only if its body was read to the end, which follows `[DONE]`.
const WAIT_FOR_END: Duration = Duration::from_millis(50);

pub(super) fn mend(response: reqwest::Response) -> reqwest::Response {
    let events = stream::unfold(Some((response, Mender::default())), |state| async {
        let (mut response, mut mender) = state?;
        if mender.over {
            let _ = timeout(WAIT_FOR_END, response.chunk()).await;
            return None;
        }
        Some(match response.chunk().await {
            Ok(Some(bytes)) => (mender.push(&bytes), Some((response, mender))),
            // Whether enough had arrived by then is for the reader of the events to say.
            Ok(None) | Err(_) => (mender.finish(), None),
        })
    });
    let body = events
        .flat_map(stream::iter)
        .map(|event| Ok::<_, Infallible>(format!("data: {event}\n\n")));
    http::Response::new(reqwest::Body::wrap_stream(body)).into()
}

/// Takes bytes as they come, and gives the JSON of each event.
#[derive(Default)]
pub(crate) struct Mender {
    size: usize,
    line: Vec<u8>,
    last_byte: u8,
    halves: Halves,
    /// The `data:` lines of an event that is not valid JSON yet.
    data: String,
    /// Lines that belong to no event: a whole JSON reply, or an error page.
    stray: String,
    events: Vec<Value>,
    streaming: bool,
    /// The current event is named `error`.
    is_error: bool,
    over: bool,
}

impl Mender {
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

    pub fn finish(mut self) -> Vec<Value> {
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
        self.events
    }

    fn end_line(&mut self) {
        let bytes = mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}').trim();
        match line.split_once(':') {
            _ if self.over => {}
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
            self.events.push(json!({DONE: true}));
            self.over = true;
        } else if !self.data.is_empty() {
            self.data.extend(["\n", data]);
        } else if let Ok(event) =
            serde_json::from_str(data).or_else(|_| serde_json::from_str(&self.halves.rejoin(data)))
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
        self.over = true;
    }
}

/// JSON outside any event counts only if it is a reply or an error.
fn as_reply(text: &str) -> Option<Value> {
    let json: Value = serde_json::from_str(text).ok()?;
    (json["choices"].is_array() || !json["error"].is_null()).then_some(json)
}
