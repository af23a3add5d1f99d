//! Tool calling for a model that has none: the tools go into the system prompt, and the calls
//! come back as JSON in its text.

use std::collections::HashMap;

use serde_json::{Deserializer, Value, json, value::RawValue};

use crate::tools::Call;

/// Each `{` costs a parse, so a reply that is full of them could take very long.
const MAX_PARSES: usize = 100;

/// The messages, with the tools added to the first one, which is the system prompt.
pub fn with_tools(messages: &[Value], tools: &[Value]) -> Vec<Value> {
    let tools = Vec::from_iter(tools.iter().map(|tool| tool["function"].to_string())).join("\n");
    let system_prompt = messages[0]["content"].as_str().unwrap_or_default();
    let mut messages = messages.to_vec();
    messages[0]["content"] = json!(format!(
        "{system_prompt}\n\nYou can use these tools:\n{tools}\n\n\
         To use a tool, reply with only this JSON and nothing else:\n\
         {{\"tool\": \"tool name\", \"arguments\": {{\"parameter name\": \"value\"}}}}\n\
         You will then be given the result. If you need no tool, answer in plain words."
    ));
    messages
}

/// Never a system message: that would give a tool's output the authority of our own words.
pub fn result_message(tool: &str, text: &str) -> Value {
    json!({ "role": "user", "content": format!("Result of the tool {tool}:\n{text}") })
}

/// Some models think aloud before they answer.
pub fn without_thinking(text: &str) -> &str {
    match text.trim_start().strip_prefix("<think>") {
        Some(thought) => thought.split_once("</think>").map_or("", |(_, answer)| answer.trim()),
        None => text.trim(),
    }
}

/// The calls in a reply, wherever they stand: bare, in a code fence or amid prose.
pub fn find_calls(text: &str) -> Vec<Call> {
    let (mut calls, mut rest) = (Vec::new(), without_thinking(text));
    for _ in 0..MAX_PARSES {
        let (prose, json) = rest.split_at(rest.find('{').unwrap_or(rest.len()));
        // What came before the end of a thought was only a draft.
        if ["</think", "</thought>", "</reasoning>"].iter().any(|end| prose.contains(end)) {
            calls.clear();
        }
        let mut objects = Deserializer::from_str(json).into_iter();
        let length = match objects.next() {
            None => break,
            Some(Ok(object)) => {
                // "I will call {…}", and then the same again in a code fence, is one call.
                let is_new = |call: &Call| !calls.iter().any(|earlier| is_same(earlier, call));
                calls.extend(as_call(&object).filter(is_new));
                objects.byte_offset()
            }
            // Keep a broken call, so that the model hears what was wrong with it.
            Some(Err(_)) if json[1..].trim_start().starts_with("\"tool\"") => {
                let broken = json.split("</think").next().unwrap_or(json);
                let name = broken.split('"').nth(3).unwrap_or_default().to_owned();
                calls.push(Call { id: None, name, arguments: broken.to_owned() });
                broken.len()
            }
            Some(Err(_)) => 1,
        };
        rest = &json[length..];
    }
    calls
}

fn is_same(a: &Call, b: &Call) -> bool {
    let arguments = |call: &Call| serde_json::from_str::<Value>(&call.arguments).ok();
    a.name == b.name && arguments(a) == arguments(b)
}

/// A `RawValue` is JSON as it was written, so no long number is rounded here.
fn as_call(object: &HashMap<String, &RawValue>) -> Option<Call> {
    let string = |json: &str| serde_json::from_str::<String>(json).ok();
    let arguments = ["arguments", "parameters", "args"].iter().find_map(|key| object.get(*key));
    let name = match object.get("tool") {
        // `{"tool": "hammer", "price": 5}` is an answer that happens to have a "tool".
        Some(name) if arguments.is_some() || object.len() == 1 => name,
        // Models that were trained on function calling fall back into its spelling.
        _ => object.get("name").filter(|_| object.contains_key("arguments"))?,
    };
    let arguments = arguments.map(|json| json.get()).filter(|json| *json != "null").unwrap_or("{}");
    let arguments = string(arguments).unwrap_or(arguments.to_owned());
    Some(Call { id: None, name: string(name.get())?, arguments })
}
