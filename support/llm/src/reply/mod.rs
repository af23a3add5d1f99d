//! Assembles a streamed reply into the one JSON document that a plain request would have got.

mod calls;
mod events;
mod markup;
mod surrogates;
#[cfg(test)]
mod tests;
mod text;

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use self::calls::Calls;
use self::events::EventParser;
use self::text::Text;
use crate::failure::Failure;
use crate::printer::Printer;
use crate::{Object, items};

/// A model that is stuck repeating itself must not run a tool thousands of times.
const MAX_CALLS: usize = 64;
/// How long a stream may stay open after `finish_reason`. Some proxies never close it.
const WAIT_FOR_DONE: Duration = Duration::from_secs(3);
/// A connection can be used again only if its body was read to the end, which follows `[DONE]`.
const WAIT_FOR_END: Duration = Duration::from_millis(50);
/// What a call can start with, when the model was asked to write it as JSON.
const JSON_OPENINGS: &[&str] = &["{", "[", "`", "<"];

pub(crate) struct Assembler<'a> {
    request: &'a Value,
    parser: EventParser,
    text: Text,
    calls: Calls,
    /// The API's older form of a call. Some servers send both, and then this one is a copy.
    function_call: Calls,
    /// The fields around `choices`, such as `id` and `usage`.
    envelope: Object,
    /// Fields that only the provider understands and wants back, such as `reasoning_content`.
    extra: Object,
    finish_reason: String,
    started: bool,
    /// The provider said that the reply is over. A closed connection does not say so.
    complete: bool,
}

impl<'a> Assembler<'a> {
    pub fn new(request: &'a Value, calls_in_text: bool) -> Self {
        Self {
            request,
            parser: EventParser::default(),
            text: Text::new(if calls_in_text { JSON_OPENINGS } else { markup::OPENINGS }),
            calls: Calls::default(),
            function_call: Calls::default(),
            envelope: Object::new(),
            extra: Object::new(),
            finish_reason: String::new(),
            started: false,
            complete: false,
        }
    }

    pub async fn read(
        &mut self,
        mut response: reqwest::Response,
        printer: &mut Printer,
    ) -> Result<(), Failure> {
        // Set once: keep-alives must not put it off.
        let mut last_moment = None;
        loop {
            let bytes = match last_moment {
                Some(moment) => timeout_at(moment, response.chunk()).await.unwrap_or(Ok(None)),
                None => response.chunk().await,
            };
            // However the body ends, `finish` says whether enough had arrived.
            let bytes = bytes.ok().flatten();
            let outcome = self.push(bytes.as_deref());
            printer.write(self.text.ready());
            if outcome.is_err() || bytes.is_none() {
                return outcome;
            }
            if self.parser.done {
                let _ = timeout(WAIT_FOR_END, response.chunk()).await;
                return self.push(None);
            }
            if self.complete {
                last_moment.get_or_insert_with(|| Instant::now() + WAIT_FOR_DONE);
            }
        }
    }

    /// `None` is the end of the body.
    fn push(&mut self, bytes: Option<&[u8]>) -> Result<(), Failure> {
        let events = match bytes {
            Some(bytes) => self.parser.push(bytes),
            None => self.parser.finish(),
        };
        self.complete |= self.parser.done;
        events.into_iter().try_for_each(|event| self.add_event(event))
    }

    fn add_event(&mut self, event: Value) -> Result<(), Failure> {
        if let Some(failure) = Failure::inside(&event) {
            return Err(failure);
        }
        let choice = &event["choices"][0];
        if let Some(reason) = non_empty(&choice["finish_reason"]).filter(|text| *text != "null") {
            self.finish_reason = reason.to_lowercase().replace("max_tokens", "length");
            self.complete = true;
        }
        if let Some(delta) = choice["delta"].as_object() {
            self.add_delta(delta, false);
        } else if let Some(message) = choice["message"].as_object()
            && !self.started
        {
            self.add_delta(message, true);
            self.complete = true;
        }
        if self.calls.count().max(self.function_call.count()) > MAX_CALLS {
            return Err(Failure::in_reply(&format!(
                "the model asked for more than {MAX_CALLS} calls at once, so none was run"
            )));
        }
        if let Value::Object(fields) = event {
            self.envelope.extend(fields);
        }
        Ok(())
    }

    fn add_delta(&mut self, delta: &Object, whole: bool) {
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
                ("function_call", _) => {
                    self.function_call.push(&json!({ "function": value }), whole);
                }
                ("content", _) => {}
                _ => append(&mut self.extra, name, value),
            }
        }
    }

    /// What has arrived so far, as one of a reply's `choices`.
    pub fn choice(&self) -> Value {
        let mut message = json!({"role": "assistant", "content": self.text.content});
        let position = items(&self.request["messages"]).len();
        let calls = if self.calls.count() > 0 { &self.calls } else { &self.function_call };
        let calls = calls.to_json(&format!("call_{position}"));
        if !calls.is_empty() {
            message["tool_calls"] = calls.into();
        }
        self.extra.iter().for_each(|(name, value)| message[name] = value.clone());
        json!({"index": 0, "message": message, "finish_reason": non_empty(&json!(self.finish_reason))})
    }

    /// The whole reply, which has words or calls, and the text that has not been shown yet.
    /// The reply to a request that `is_limited` in tokens holds only the answer, without thinking.
    pub fn finish(&self, is_limited: bool) -> Result<(Value, &str)> {
        ensure!(self.started, "the model's server said OK but sent an empty reply. Ask again.");
        ensure!(self.complete, "the model's reply was cut off before its end. Ask again.");
        let (mut choice, answer) = (self.choice(), self.text.answer());
        let tools = items(&self.request["tools"]);
        // Providers disagree on `finish_reason`, so the calls decide.
        match self.finish_reason.as_str() {
            "length" if answer.is_empty() && is_limited => bail!(
                "the model used up the token limit before it answered, probably by thinking. \
                 Turn its thinking off with LLM_EXTRA_BODY, or choose another with LLM_MODEL."
            ),
            "length" if answer.is_empty() => bail!(
                "the model's reply was cut off at its length limit before it held an answer, \
                 and no tool was run. Ask for less, or raise the limit: \
                 LLM_EXTRA_BODY={{\"max_tokens\": 8192}}"
            ),
            _ if choice["message"]["tool_calls"].is_array() => {}
            reason @ ("content_filter" | "error" | "insufficient_system_resource") => {
                bail!(
                    "the provider stopped the reply early ({reason}). Ask again, or in other words."
                )
            }
            _ if answer.is_empty() => {
                bail!("the model sent an empty reply. Ask again, or in other words.")
            }
            _ if !tools.is_empty() && markup::is_call(answer, tools) => bail!(
                "the model wrote a call as text, so no tool was run: {}\n\
                 Try --tool-mode prompt, or turn on tool calling in the model's server \
                 (llama.cpp: --jinja; vLLM: --tool-call-parser).",
                output::one_line(answer, 200)
            ),
            _ if is_limited => choice["message"]["content"] = answer.into(),
            _ => {}
        }
        let mut reply = Value::Object(self.envelope.clone());
        (reply["object"], reply["choices"]) = (json!("chat.completion"), json!([choice]));
        Ok((reply, self.text.rest()))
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

fn non_empty(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
