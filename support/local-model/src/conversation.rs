//! Reads a request as a list of exchanges: a question, the calls made for it, and the answer.
//!
//! This model was trained on one tool format, and ignores instructions to use another. So when a
//! client describes its tools in the system prompt, one JSON definition to a line, they are
//! taken out of it and treated like `tools`, and calls go back as `{"tool": …, "arguments": …}`.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

#[derive(Deserialize)]
pub struct Request {
    messages: Vec<Message>,
    tools: Option<Vec<Function<Tool>>>,
    tool_choice: Option<Value>,
    #[serde(alias = "max_completion_tokens")]
    max_tokens: Option<usize>,
    pub stream: Option<bool>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    content: Option<String>,
    tool_calls: Option<Vec<Function<EncodedCall>>>,
}

#[derive(Deserialize)]
struct Function<T> {
    function: T,
}

#[derive(Deserialize)]
struct EncodedCall {
    name: String,
    arguments: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: Option<String>,
    /// A JSON Schema.
    #[serde(default)]
    pub parameters: Value,
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Call {
    #[serde(rename = "tool")]
    pub name: String,
    pub arguments: Object,
}

/// A call that was made, and what came of it.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub call: Call,
    pub result: String,
}

impl Outcome {
    /// The API has no flag for a failed call, so clients say it in the text.
    pub fn failed(&self) -> bool {
        self.result.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("error:"))
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Exchange {
    pub question: String,
    pub outcomes: Vec<Outcome>,
    pub answer: Option<String>,
}

#[derive(Debug, Default)]
pub struct Conversation {
    pub system: String,
    pub tools: Vec<Tool>,
    pub calls_as_text: bool,
    pub earlier: Vec<Exchange>,
    /// The question that is still to be answered.
    pub current: Exchange,
    pub max_tokens: Option<usize>,
}

impl TryFrom<Request> for Conversation {
    type Error = anyhow::Error;

    fn try_from(request: Request) -> Result<Self> {
        let tools = request.tools.into_iter().flatten().map(|tool| tool.function).collect();
        let mut this = Self { tools, max_tokens: request.max_tokens, ..Self::default() };
        let mut unanswered = Vec::new().into_iter();
        for Message { role, content, tool_calls } in request.messages {
            let text = content.unwrap_or_default();
            match role.as_str() {
                "system" | "developer" => this.add_system(&text),
                "assistant" => {
                    let mut calls = decode(tool_calls);
                    if this.calls_as_text {
                        calls.extend(serde_json::from_str::<Call>(&text).ok());
                    }
                    if calls.is_empty() {
                        this.current.answer.get_or_insert_default().push_str(&text);
                    }
                    unanswered = calls.into_iter();
                }
                "tool" => {
                    let call = unanswered.next().context("a tool's result follows no call")?;
                    this.current.outcomes.push(Outcome { call, result: text });
                }
                "user" => match unanswered.next().filter(|_| this.calls_as_text) {
                    Some(call) => {
                        let result = without_heading(&text, &call.name).to_owned();
                        this.current.outcomes.push(Outcome { call, result });
                    }
                    None => this.add_question(text),
                },
                other => bail!("`{other}` is not a role"),
            }
        }
        if request.tool_choice.is_some_and(|choice| choice == "none") {
            this.tools.clear();
        }
        // A prompt template may end on the assistant's words. The model then goes on from them.
        if this.current.answer.is_some() {
            this.add_question("Go on.".to_owned());
        }
        ensure!(this.current != Exchange::default(), "there is no message to answer");
        Ok(this)
    }
}

impl Conversation {
    pub fn exchanges(&self) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.earlier.iter().chain([&self.current])
    }

    fn add_system(&mut self, text: &str) {
        let definition = |line| {
            serde_json::from_str::<Tool>(line).ok().filter(|tool| tool.parameters.is_object())
        };
        for paragraph in text.split("\n\n") {
            let tools: Vec<_> = paragraph.lines().filter_map(definition).collect();
            self.calls_as_text |= !tools.is_empty();
            let shows_the_format = self.calls_as_text && paragraph.contains(r#""arguments""#);
            if tools.is_empty() && !shows_the_format {
                self.system = format!("{}\n\n{paragraph}", self.system).trim().to_owned();
            }
            self.tools.extend(tools);
        }
    }

    fn add_question(&mut self, question: String) {
        let previous =
            std::mem::replace(&mut self.current, Exchange { question, ..<_>::default() });
        if previous != Exchange::default() {
            self.earlier.push(previous);
        }
    }
}

fn decode(calls: Option<Vec<Function<EncodedCall>>>) -> Vec<Call> {
    let calls = calls.into_iter().flatten().map(|call| call.function);
    let decode = |EncodedCall { name, arguments }| Call {
        name,
        arguments: serde_json::from_str(&arguments).unwrap_or_default(),
    };
    calls.map(decode).collect()
}

/// Leaves out a first line such as `Result of the tool add:`.
fn without_heading<'a>(text: &'a str, tool: &str) -> &'a str {
    let parts = text.split_once(":\n");
    let headed = parts.filter(|(heading, _)| heading.contains(tool) && !heading.contains('\n'));
    headed.map_or(text, |(_, result)| result)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::conversation;

    #[test]
    fn both_ways_of_offering_tools_read_the_same() {
        let tool = json!({"name": "add", "description": "Adds.", "parameters": {"type": "object"}});
        let call = json!({"function": {"name": "add", "arguments": r#"{"a": 1}"#}});
        let native = conversation(json!({"tools": [{"function": tool}], "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Sum?"},
            {"role": "assistant", "content": null, "tool_calls": [call]},
            {"role": "tool", "content": "Error: b is missing"},
        ]}));
        let system =
            format!("Be brief.\n\nTools:\n{tool}\n\nReply {{\"tool\": 1, \"arguments\": 2}}");
        let described = conversation(json!({"messages": [
            {"role": "system", "content": system},
            {"role": "user", "content": "Sum?"},
            {"role": "assistant", "content": r#"{"tool": "add", "arguments": {"a": 1}}"#},
            {"role": "user", "content": "Result of the tool add:\nError: b is missing"},
        ]}));

        assert_eq!((native.calls_as_text, described.calls_as_text), (false, true));
        assert_eq!((&*described.system, &*described.tools[0].name), ("Be brief.", "add"));
        assert_eq!(native.current, described.current);
        assert!(native.current.outcomes[0].failed());
    }

    #[test]
    fn a_request_that_makes_no_sense_is_refused() {
        for (messages, reason) in [
            (json!([]), "no message"),
            (json!([{"role": "tool", "content": "5"}]), "follows no call"),
            (json!([{"role": "pirate", "content": "Arr"}]), "not a role"),
        ] {
            let request: Request = serde_json::from_value(json!({"messages": messages})).unwrap();
            assert!(Conversation::try_from(request).unwrap_err().to_string().contains(reason));
        }
    }
}
