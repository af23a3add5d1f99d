//! Assembles the chunks of a streamed reply into one turn.

mod calls;
mod text;

use std::collections::HashSet;

use anyhow::{Result, bail};
use common::secrets::redact;
use serde_json::{Value, json};

use self::calls::Calls;
use self::text::Text;
use crate::old::http::{self, Failure};
use crate::old::{Call, Object, Request, Turn, prompt_mode};

/// A model that is stuck repeating itself must not run a tool thousands of times.
const MAX_CALLS: usize = 64;

pub(crate) struct Assembler<'a> {
    request: Request<'a>,
    text: Text<'a>,
    calls: Calls,
    extra: Object,
    finish_reason: String,
    started: bool,
    /// The provider said in some way that the reply is over. A closed connection does not say so.
    complete: bool,
}

impl<'a> Assembler<'a> {
    pub fn new(request: Request<'a>, key: &'a str) -> Self {
        Self {
            request,
            text: Text::new(request.calls_are_text(), key),
            calls: Calls::default(),
            extra: Object::new(),
            finish_reason: String::new(),
            started: false,
            complete: false,
        }
    }

    /// Takes one chunk, and returns the text that can now be shown.
    pub fn push(&mut self, chunk: &Value) -> Result<&str, Failure> {
        if let Some(failure) = Failure::inside(chunk) {
            return Err(failure);
        }
        self.complete |= chunk[http::DONE] == true;
        let choice = &chunk["choices"][0];
        if let Some(reason) = non_empty(&choice["finish_reason"]).filter(|text| *text != "null") {
            self.finish_reason = reason.to_lowercase();
            self.complete = true;
        }
        if let Some(delta) = choice["delta"].as_object() {
            self.add(delta, false);
        } else if let Some(message) = choice["message"].as_object()
            && !self.started
        {
            self.add(message, true);
            self.complete = true;
        }
        if self.calls.count() > MAX_CALLS {
            return Err(Failure::in_reply(&too_many_calls()));
        }
        Ok(self.text.ready())
    }

    fn add(&mut self, delta: &Object, whole: bool) {
        self.started = true;
        for (name, value) in delta {
            match (name.as_str(), value) {
                (_, Value::Null) | ("role" | "index", _) => {}
                ("content" | "refusal", Value::String(text)) => self.text.push(text),
                ("content", Value::Array(parts)) => {
                    let texts = parts.iter().filter_map(|part| part["text"].as_str());
                    texts.for_each(|text| self.text.push(text));
                }
                ("tool_calls", Value::Array(calls)) => {
                    calls.iter().take(MAX_CALLS + 1).for_each(|call| self.calls.push(call, whole));
                }
                ("tool_calls", call) => self.calls.push(call, whole),
                ("content" | "function_call", _) => {}
                _ => append(&mut self.extra, name, value),
            }
        }
    }

    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// The reply so far, as a provider would have sent it in one piece. For the wire view.
    pub fn as_json(&self) -> Value {
        let mut message = self.extra.clone();
        message.insert("role".into(), "assistant".into());
        message.insert("content".into(), self.text.content().into());
        if let Some(calls) = self.calls.as_json() {
            message.insert("tool_calls".into(), calls);
        }
        json!({"message": message, "finish_reason": self.finish_reason})
    }

    /// The turn, and the end of its text that has not been shown yet.
    pub fn finish(self) -> Result<(Turn, String)> {
        if !self.started {
            bail!("the model's server said OK but sent an empty reply. Ask again.");
        }
        if !self.complete {
            bail!("the model's reply was cut off before its end. Ask again.");
        }
        let mut content = self.text.content().map(redact);
        let mut calls = self.calls.finish();
        if self.request.calls_are_text() {
            if calls.is_empty() {
                let written = content.as_deref().unwrap_or_default();
                calls = prompt_mode::find_calls(written, self.request.tools);
            } else {
                // The server turned the model's text into calls; the history needs text again.
                let written = calls.iter().map(|call| {
                    let arguments = call.parse_arguments().unwrap_or_default();
                    json!({"tool": call.name, "arguments": arguments}).to_string()
                });
                content.get_or_insert_default().extend(written);
            }
        }
        let (text, unshown) = self.text.finish(!calls.is_empty());

        // Providers disagree on `finish_reason`, so the calls decide, unless the reply was cut.
        let cut = matches!(self.finish_reason.as_str(), "length" | "max_tokens");
        match self.finish_reason.as_str() {
            _ if cut && text.is_empty() => bail!(
                "the model's reply was cut off at its length limit before it held an answer, \
                 and no tool was run. Ask for less, or raise the limit: \
                 LLM_EXTRA_BODY={{\"max_tokens\": 8192}}"
            ),
            _ if cut => calls.clear(),
            _ if calls.len() > MAX_CALLS => bail!(too_many_calls()),
            _ if !calls.is_empty() => {}
            reason @ ("content_filter" | "error" | "insufficient_system_resource") => {
                bail!(
                    "the provider stopped the reply early ({reason}). Ask again, or in other words."
                )
            }
            _ if text.is_empty() => {
                bail!("the model sent an empty reply. Ask again, or in other words.")
            }
            _ => {}
        }
        settle(&mut calls, self.request.messages.len());
        let turn = Turn { text: redact(&text), calls, cut, content, extra: self.extra };
        Ok((turn, unshown))
    }
}

/// Gives every call an id of its own, and keeps an echoed key from travelling on to a tool.
fn settle(calls: &mut [Call], position_in_history: usize) {
    let mut ids = HashSet::new();
    for (index, call) in calls.iter_mut().enumerate() {
        if call.id.is_empty() || !ids.insert(call.id.clone()) {
            call.id = format!("call_{position_in_history}_{index}");
        }
        call.arguments = redact(&call.arguments);
    }
}

/// Adds a delta's field to what earlier deltas brought under that name.
fn append(fields: &mut Object, name: &str, value: &Value) {
    match (fields.get_mut(name), value) {
        (_, Value::Null) => {}
        (_, Value::Array(items)) if items.is_empty() => {}
        (Some(Value::String(text)), Value::String(more)) => {
            // Thinking arrives in pieces, whereas a label or signature may come with every delta.
            if text != more || name.contains("reason") || name.contains("think") {
                text.push_str(more);
            }
        }
        (Some(Value::Array(items)), Value::Array(more)) => items.extend_from_slice(more),
        (Some(Value::Object(inner)), Value::Object(more)) => {
            more.iter().for_each(|(name, value)| append(inner, name, value));
        }
        _ => drop(fields.insert(name.into(), value.clone())),
    }
}

fn too_many_calls() -> String {
    format!("the model asked for more than {MAX_CALLS} calls at once, so none was run")
}

fn non_empty(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
