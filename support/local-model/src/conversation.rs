//! A request to `/v1/chat/completions`, as far as the model can use it.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default)]
pub struct Conversation {
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    pub max_tokens: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub role: Role,
    pub text: String,
    pub calls: Vec<Call>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[serde(alias = "developer")]
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Tool {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// A JSON Schema.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub parameters: Value,
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Call {
    pub name: String,
    /// JSON as it was written, so that no long number is rounded.
    pub arguments: String,
}

impl Conversation {
    /// The last question, and the calls and results that have followed it.
    pub fn current(&self) -> &[Message] {
        let question = self.messages.iter().rposition(|message| message.role == Role::User);
        &self.messages[question.unwrap_or(self.messages.len())..]
    }

    /// Whether the newest results include the one for `call`.
    pub fn just_called(&self, call: &Call) -> bool {
        let parsed = |call: &Call| serde_json::from_str::<Value>(&call.arguments).ok();
        let last = self.current().iter().rfind(|message| message.role == Role::Assistant);
        let mut calls = last.into_iter().flat_map(|message| &message.calls);
        calls.any(|made| made.name == call.name && parsed(made) == parsed(call))
    }
}

impl Message {
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role, text: text.into(), calls: Vec::new() }
    }
}

impl Tool {
    /// `None` if the tool takes arguments of any name.
    pub fn properties(&self) -> Option<&Map<String, Value>> {
        let extra = &self.parameters["additionalProperties"];
        self.parameters["properties"].as_object().filter(|_| extra.is_null() || extra == false)
    }

    pub fn required(&self) -> impl Iterator<Item = &str> {
        self.parameters["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }
}

#[derive(Deserialize)]
pub struct Request {
    messages: Vec<SentMessage>,
    tools: Option<Vec<Function<Tool>>>,
    tool_choice: Option<Value>,
    max_tokens: Option<usize>,
    max_completion_tokens: Option<usize>,
    pub stream: Option<bool>,
}

#[derive(Deserialize)]
struct SentMessage {
    role: Role,
    #[serde(default)]
    content: Value,
    tool_calls: Option<Vec<Function<Call>>>,
}

#[derive(Deserialize)]
struct Function<T> {
    function: T,
}

impl TryFrom<Request> for Conversation {
    type Error = anyhow::Error;

    fn try_from(request: Request) -> Result<Self> {
        ensure!(!request.messages.is_empty(), "there is no message to answer");
        let tools = match request.tool_choice.unwrap_or_else(|| "auto".into()).as_str() {
            Some("auto") => request.tools.into_iter().flatten().map(|it| it.function).collect(),
            Some("none") => Vec::new(),
            _ => bail!("the embedded model takes only \"auto\" and \"none\" as tool_choice"),
        };
        let messages = request.messages.into_iter().map(Message::try_from);
        let max_tokens = request.max_completion_tokens.or(request.max_tokens);
        Ok(Self { messages: messages.collect::<Result<_>>()?, tools, max_tokens })
    }
}

impl TryFrom<SentMessage> for Message {
    type Error = anyhow::Error;

    fn try_from(SentMessage { role, content, tool_calls }: SentMessage) -> Result<Self> {
        let text = match &content {
            Value::Null => Some(String::new()),
            Value::Array(parts) => {
                let texts = parts.iter().map(|part| part["text"].as_str());
                texts.collect::<Option<Vec<_>>>().map(|texts| texts.join("\n"))
            }
            other => other.as_str().map(str::to_owned),
        };
        let Some(text) = text else { bail!("the embedded model reads only text") };
        let calls = tool_calls.into_iter().flatten().map(|call| call.function);
        Ok(Self { role, text, calls: calls.collect() })
    }
}
