//! Turns a conversation and its tools into the `messages` and `tools` of a request.

use serde_json::{Value, json};

use crate::old::{Call, Message, Object, Tool, Turn, prompt_mode, valid_name};

/// How the model learns about tools and asks for them.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum ToolMode {
    /// The API's own function calling
    #[default]
    Native,
    /// Tools are described in the system prompt, and the model replies with JSON
    Prompt,
}

#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    pub messages: &'a [Message],
    pub tools: &'a [Tool],
    pub tool_mode: ToolMode,
    pub max_tokens: Option<u32>,
}

impl Request<'_> {
    /// Whether calls are to be looked for in the reply's text.
    pub(crate) fn calls_are_text(&self) -> bool {
        self.tool_mode == ToolMode::Prompt && !self.tools.is_empty()
    }

    pub(crate) fn encode(&self) -> Object {
        let mut messages = Vec::new();
        let mut system: Vec<String> = Vec::new();
        for message in self.messages {
            match (message, self.tool_mode) {
                (Message::System(text), _) => system.push(text.clone()),
                (Message::User(text), _) => push_user(&mut messages, text),
                (Message::Assistant(turn), mode) => messages.push(assistant(turn, mode)),
                (Message::ToolResult { call_id, text, .. }, ToolMode::Native) => {
                    messages
                        .push(json!({"role": "tool", "tool_call_id": call_id, "content": text}));
                }
                // Never as a system message: that would give a tool's output our authority.
                (Message::ToolResult { name, text, .. }, ToolMode::Prompt) => {
                    push_user(&mut messages, &prompt_mode::result(name, text));
                }
            }
        }
        if self.calls_are_text() {
            system.push(prompt_mode::instructions(self.tools));
        }
        system.retain(|text| !text.is_empty());
        if !system.is_empty() {
            messages.insert(0, json!({"role": "system", "content": system.join("\n\n")}));
        }

        let mut body = Object::from_iter([("messages".into(), messages.into())]);
        // Providers refuse an empty list.
        if self.tool_mode == ToolMode::Native && !self.tools.is_empty() {
            let tools = self.tools.iter().map(function);
            let tools = tools.map(|function| json!({"type": "function", "function": function}));
            body.insert("tools".into(), tools.collect());
        }
        body
    }
}

pub(crate) fn function(tool: &Tool) -> Value {
    json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters})
}

/// Joins neighbours, since many chat templates insist that user and assistant take turns.
fn push_user(messages: &mut Vec<Value>, text: &str) {
    if let Some(last) = messages.last_mut()
        && last["role"] == "user"
        && let Value::String(earlier) = &mut last["content"]
    {
        earlier.extend(["\n\n", text]);
    } else {
        messages.push(json!({"role": "user", "content": text}));
    }
}

fn assistant(turn: &Turn, mode: ToolMode) -> Value {
    let mut message = json!({"role": "assistant", "content": turn.content});
    if mode == ToolMode::Native && !turn.calls.is_empty() {
        message["tool_calls"] = turn.calls.iter().map(call).collect();
    }
    with_extra(message, &turn.extra)
}

/// A provider refuses a history that holds a broken call, even one that its own model wrote.
fn call(call: &Call) -> Value {
    let arguments = match serde_json::from_str::<Object>(&call.arguments) {
        Ok(_) => call.arguments.clone(),
        Err(_) => Value::Object(call.parse_arguments().unwrap_or_default()).to_string(),
    };
    let function = json!({"name": valid_name(&call.name), "arguments": arguments});
    with_extra(json!({"id": call.id, "type": "function", "function": function}), &call.extra)
}

fn with_extra(mut object: Value, extra: &Object) -> Value {
    for (name, value) in extra {
        object[name] = value.clone();
    }
    object
}
