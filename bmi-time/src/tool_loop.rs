//! The loop: ask the model, run the tools that it picks, tell it the results, and ask again.
//!
//! The model never runs anything and never speaks MCP. It only writes down the calls that it
//! would like, and this loop makes them.

use anyhow::{Result, bail, ensure};
use async_openai::{Client, config::OpenAIConfig};
use rmcp::model::{JsonObject, Tool};
use serde_json::{Value, json};

use crate::prompt_mode;
use crate::tools::{self, Call, Tools};

pub const SYSTEM_PROMPT: &str = "You are a helpful assistant. Use a tool when it helps to answer. \
    Never make up a value for a tool: if one is missing, ask the user. \
    Answer briefly, in the user's language.";

/// A confused model can call tools for ever, and each round costs time or money.
pub const MAX_ROUNDS: usize = 10;

/// What the loop reports as it goes. It never prints, so any program can use it.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The model is being asked. Rounds count from 1 for each question.
    Round(usize),
    /// The model wants this call. The arguments are as it wrote them.
    Call { name: &'a str, arguments: &'a str },
    /// What came of the call, as the model will read it.
    Result { text: &'a str, is_error: bool },
    /// The answer stops short, at the model's length limit.
    Cut,
}

#[derive(Clone)]
pub struct Conversation {
    pub openai: Client<OpenAIConfig>,
    pub model: String,
    /// A model remembers nothing: all of these are sent again with every request.
    pub messages: Vec<Value>,
    /// For a model that has no function calling.
    pub prompt_mode: bool,
    /// More fields for every request, such as `temperature`.
    pub extra_body: JsonObject,
}

impl Conversation {
    pub fn new(openai: Client<OpenAIConfig>, model: &str, system_prompt: &str) -> Self {
        let messages = vec![json!({ "role": "system", "content": system_prompt })];
        let extra_body = JsonObject::new();
        Self { openai, model: model.to_owned(), messages, prompt_mode: false, extra_body }
    }

    /// Answers a question with the help of the server's tools.
    pub async fn ask(
        &mut self,
        question: &str,
        server: &mut impl Tools,
        mut report: impl FnMut(Event),
    ) -> Result<String> {
        // Work on a copy. A provider refuses a history with an unanswered call, and that is
        // what an error or Ctrl-C half way would leave behind.
        let mut messages = self.messages.clone();
        messages.push(json!({ "role": "user", "content": question }));

        for round in 1..=MAX_ROUNDS {
            // 1. List the tools, in every round: a call may have changed them.
            let tools = server.list().await?;

            // 2. Ask the model.
            report(Event::Round(round));
            let mut choice = self.ask_model(&messages, &tools).await?;
            let mut message = choice["message"].take();
            let is_cut = choice["finish_reason"] == "length";
            let mut calls = tools::read_calls(&mut message);
            let text = message["content"].as_str().unwrap_or_default();
            if self.prompt_mode && calls.is_empty() {
                calls = prompt_mode::find_calls(text);
            }
            let answer = prompt_mode::without_thinking(text).to_owned();
            // Keep the message whole: providers add fields to it, and want them back.
            messages.push(message);

            // 3. A reply without a call is the answer.
            if calls.is_empty() {
                ensure!(!answer.is_empty(), "the model sent no answer. Ask again.");
                if is_cut {
                    report(Event::Cut);
                }
                self.messages = messages;
                return Ok(answer);
            }
            ensure!(!is_cut, "the reply was cut off at its length limit, so no tool was run");

            // 4. Every call gets a result, even one that fails: the model can often mend it.
            for Call { id, name, arguments } in &calls {
                report(Event::Call { name, arguments });
                let result = tools::run(name, arguments, &tools, server).await?;
                let text = tools::result_text(&result);
                report(Event::Result { text: &text, is_error: result.is_error == Some(true) });
                messages.push(match id {
                    Some(id) => json!({ "role": "tool", "tool_call_id": id, "content": text }),
                    None => prompt_mode::result_message(name, &text),
                });
            }
        }
        bail!(
            "the model was still calling tools at the limit of {MAX_ROUNDS} rounds. \
             Ask for one thing at a time, or try a stronger model."
        )
    }

    /// One request. It returns the reply's first choice: a `message` and a `finish_reason`.
    async fn ask_model(&self, messages: &[Value], tools: &[Tool]) -> Result<Value> {
        let (model, tools) = (&self.model, Vec::from_iter(tools.iter().map(tools::as_function)));
        let mut request = if tools.is_empty() {
            // Providers refuse an empty list of tools.
            json!({ "model": model, "messages": messages })
        } else if self.prompt_mode {
            json!({ "model": model, "messages": prompt_mode::with_tools(messages, &tools) })
        } else {
            json!({ "model": model, "messages": messages, "tools": tools })
        };
        self.extra_body.iter().for_each(|(field, value)| request[field] = value.clone());

        // `byot` is "bring your own types". The library's own types drop what providers add.
        let reply: Value = self.openai.chat().create_byot(request).await?;
        let choice = &reply["choices"][0];
        ensure!(choice["message"].is_object(), "the reply holds no message. Ask again.");
        Ok(choice.clone())
    }

    /// Forgets everything but the system prompt.
    pub fn clear(&mut self) {
        self.messages.truncate(1);
    }
}
