//! What real providers answer with status 400, so that a test fails where they would.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::request::{list, text};

const MAX_TOOLS: usize = 128;

pub(crate) fn check(body: &Value) -> Result<(), String> {
    check_model(body)?;
    if let Some(tools) = body.get("tools") {
        check_tools(list(tools))?;
    }
    check_history(list(&body["messages"]))
}

/// OpenAI's rules for its own models. They apply to a request that names one of them.
fn check_model(body: &Value) -> Result<(), String> {
    let model = text(&body["model"]);
    let is = |families: &[&str]| families.iter().any(|family| model.starts_with(family));
    let has = |field: &str| body.get(field).is_some();
    let reason = if model.is_empty() {
        "`model` is required".into()
    } else if is(&["gpt-6-astra"]) && has("tools") {
        format!("Function tools are not supported for {model} in /v1/chat/completions.")
    } else if is(&["gpt-5.6", "gpt-6"]) && has("tools") && body["reasoning_effort"] != "none" {
        format!("Function tools with reasoning_effort are not supported for {model}.")
    } else if is(&["gpt-6-astra"]) && body["reasoning_effort"] == "none" {
        "Unsupported value: 'reasoning_effort' does not support 'none' with this model.".into()
    } else if is(&["gpt-4"]) && has("reasoning_effort") {
        "Unrecognized request argument supplied: reasoning_effort".into()
    } else if is(&["gpt-5", "gpt-6"]) && has("max_tokens") {
        "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.".into()
    } else {
        return Ok(());
    };
    Err(reason)
}

fn check_tools(tools: &[Value]) -> Result<(), String> {
    if tools.is_empty() {
        return Err("`tools` must not be empty".into());
    }
    if tools.len() > MAX_TOOLS {
        return Err(format!("Invalid 'tools': array too long. The maximum length is {MAX_TOOLS}."));
    }
    let mut names = HashSet::new();
    for tool in tools {
        let name = check_name(tool)?;
        if !names.insert(name) {
            return Err(format!("two tools are named {name}"));
        }
        if let Some(fault) = schema_fault(&tool["function"]["parameters"]) {
            return Err(format!("Invalid schema for function '{name}': {fault}."));
        }
    }
    Ok(())
}

fn schema_fault(schema: &Value) -> Option<&'static str> {
    if schema["type"] != "object" || !schema["properties"].is_object() {
        Some("it must be an object schema with `properties`")
    } else if ["oneOf", "anyOf", "allOf"].iter().any(|keyword| schema.get(keyword).is_some()) {
        Some("it must not have 'oneOf', 'anyOf' or 'allOf' at the top level")
    } else {
        has_array_without_items(schema).then_some("array schema missing items")
    }
}

fn has_array_without_items(schema: &Value) -> bool {
    let is_array = schema["type"] == "array" || list(&schema["type"]).contains(&"array".into());
    let named = ["properties", "$defs", "definitions"].map(|keyword| schema[keyword].as_object());
    let listed = ["oneOf", "anyOf", "allOf", "prefixItems"].map(|keyword| list(&schema[keyword]));
    let single = ["items", "additionalProperties"].map(|keyword| schema.get(keyword));
    let mut inner = (named.into_iter().flatten().flat_map(Map::values))
        .chain(listed.into_iter().flatten())
        .chain(single.into_iter().flatten());
    is_array && schema.get("items").is_none() || inner.any(has_array_without_items)
}

fn check_history(messages: &[Value]) -> Result<(), String> {
    if messages.is_empty() {
        return Err("`messages` must not be empty".into());
    }
    let mut unanswered = Vec::new();
    for (position, message) in messages.iter().enumerate() {
        let role = text(&message["role"]);
        if role != "tool" && !unanswered.is_empty() {
            break;
        }
        let calls = list(&message["tool_calls"]);
        if calls.is_empty() && !message["content"].is_string() {
            return Err(format!("`content` of message {position} must be a string"));
        }
        match role {
            "user" => {}
            "system" if position == 0 => {}
            "assistant" if calls.is_empty() => {
                if message.get("tool_calls").is_some() || message["content"] == "" {
                    return Err(format!("message {position} has an empty text or call list"));
                }
            }
            "assistant" => unanswered = check_calls(calls)?,
            "tool" => {
                let id = text(&message["tool_call_id"]);
                let call = unanswered.iter().position(|open| *open == id);
                unanswered.remove(call.ok_or(format!("result {id:?} answers no call"))?);
            }
            _ => return Err(format!("message {position} cannot have the role {role:?}")),
        }
    }
    match unanswered.first() {
        Some(id) => Err(format!("call {id:?} has no `tool` message that answers it")),
        None => Ok(()),
    }
}

/// Returns the ids that now need an answer.
fn check_calls(calls: &[Value]) -> Result<Vec<&str>, String> {
    let mut ids = Vec::new();
    for call in calls {
        let name = check_name(call)?;
        let id = text(&call["id"]);
        if id.is_empty() || ids.contains(&id) {
            return Err(format!("the call of {name} needs an id of its own"));
        }
        serde_json::from_str::<Map<String, Value>>(text(&call["function"]["arguments"]))
            .map_err(|_| format!("`arguments` of {name} must be a JSON object in a string"))?;
        ids.push(id);
    }
    Ok(ids)
}

fn check_name(tool_or_call: &Value) -> Result<&str, String> {
    let name = text(&tool_or_call["function"]["name"]);
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if !(1..=64).contains(&name.len()) || !name.chars().all(allowed) {
        return Err(format!("{name:?} does not match ^[a-zA-Z0-9_-]{{1,64}}$"));
    }
    if tool_or_call["type"] != "function" {
        return Err(format!("`type` of {name} must be \"function\""));
    }
    Ok(name)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn verdict(name: &str, arguments: &str, answered: &str) -> Result<(), String> {
        let function = json!({"name": name, "arguments": arguments});
        let call = json!({"id": "a", "type": "function", "function": function});
        let mut messages = vec![json!({"role": "assistant", "tool_calls": [call]})];
        if !answered.is_empty() {
            messages.push(json!({"role": "tool", "tool_call_id": answered, "content": "5"}));
        }
        messages.push(json!({"role": "user", "content": "And now?"}));
        check(&json!({"model": "m", "messages": messages}))
    }

    #[test]
    fn a_history_is_refused_for_each_fault_that_providers_refuse() {
        assert_eq!(verdict("add", "{}", "a"), Ok(()));
        for (verdict, reason) in [
            (verdict("add", "{}", ""), "no `tool` message"),
            (verdict("add", "{}", "b"), "answers no call"),
            (verdict("notes.add", "{}", "a"), "does not match"),
            (verdict("add", "{\"a\":", "a"), "JSON object"),
            (verdict("add", "", "a"), "JSON object"),
        ] {
            assert!(verdict.unwrap_err().contains(reason), "{reason}");
        }
    }

    fn tool(name: &str, parameters: Value) -> Value {
        json!({"type": "function", "function": {"name": name, "parameters": parameters}})
    }

    #[test]
    fn a_schema_is_refused_for_each_fault_that_openai_refuses() {
        let with = |field: Value| json!({"type": "object", "properties": {"a": field}});
        let fine = with(json!({"anyOf": [{"type": "array", "items": {}}]}));
        assert_eq!(check_tools(&[tool("t", fine)]), Ok(()));
        for (schema, reason) in [
            (json!({"type": "object"}), "`properties`"),
            (json!({"type": "object", "properties": {}, "oneOf": []}), "top level"),
            (with(json!({"type": "array"})), "missing items"),
            (with(json!({"anyOf": [{"type": ["array", "null"]}]})), "missing items"),
        ] {
            assert!(check_tools(&[tool("t", schema)]).unwrap_err().contains(reason), "{reason}");
        }
    }

    #[test]
    fn a_list_holds_from_1_to_128_tools() {
        let schema = json!({"type": "object", "properties": {}});
        let tools = Vec::from_iter((0..129).map(|n| tool(&format!("t{n}"), schema.clone())));
        let accepted = [0, 1, 128, 129].map(|count| check_tools(&tools[..count]).is_ok());
        assert_eq!(accepted, [false, true, true, false]);
    }

    #[test]
    fn openais_models_have_their_own_rules_for_reasoning() {
        for (body, accepted) in [
            (json!({"model": "gpt-6-luna", "tools": [], "reasoning_effort": "none"}), true),
            (json!({"model": "gpt-6-luna", "tools": []}), false),
            (json!({"model": "gpt-5.6-sol", "tools": [], "reasoning_effort": "low"}), false),
            (json!({"model": "gpt-6-astra", "tools": [], "reasoning_effort": "none"}), false),
            (json!({"model": "gpt-6-astra"}), true),
            (json!({"model": "gpt-4o", "reasoning_effort": "none"}), false),
            (json!({"model": "gpt-6-luna", "max_tokens": 5}), false),
        ] {
            assert_eq!(check_model(&body).is_ok(), accepted, "{body}");
        }
    }
}
