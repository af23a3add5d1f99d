//! `--json` for a question: one line with the answer and the calls.

use anyhow::Error;
use bmi_time::tool_loop::Event;
use serde_json::{Value, json};

use crate::commands::print_json;

/// It prints when it is dropped, so a script learns of the calls that ran even after Ctrl-C.
#[derive(Default)]
pub struct Report {
    answer: Option<String>,
    error: Option<String>,
    cut: bool,
    calls: Vec<Value>,
}

impl Report {
    pub fn record(&mut self, event: Event) {
        match (event, self.calls.last_mut()) {
            (Event::Call { name, arguments }, _) => {
                let written = if arguments.trim().is_empty() { "{}" } else { arguments };
                let arguments = serde_json::from_str::<Value>(written).ok();
                self.calls.push(json!({ "tool": name, "arguments": arguments }));
            }
            (Event::Result { text, is_error }, Some(call)) => {
                (call["result"], call["isError"]) = (text.into(), is_error.into());
            }
            (Event::Cut, _) => self.cut = true,
            _ => {}
        }
    }

    pub fn finish(mut self, outcome: Result<&String, &Error>) {
        self.answer = outcome.ok().cloned();
        self.error = outcome.err().map(|error| output::clean(&common::describe(error)));
        // A call that has no result by now was not allowed to run.
        self.calls.retain(|call| call.get("result").is_some());
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        let mut line = json!({ "answer": self.answer, "cut": self.cut, "calls": self.calls });
        if self.answer.is_none() {
            line["error"] = self.error.as_deref().unwrap_or("interrupted").into();
        }
        print_json(line);
    }
}
