//! What real providers answer with status 400, so that a test fails where they would.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::request::{list, text};

pub(crate) fn check(body: &Value) -> Result<(), String> {
    if text(&body["model"]).is_empty() {
        return Err("`model` is required".into());
    }
    if let Some(tools) = body.get("tools") {
        check_tools(list(tools))?;
    }
    check_history(list(&body["messages"]))
}

fn check_tools(tools: &[Value]) -> Result<(), String> {
    if tools.is_empty() {
        return Err("`tools` must not be empty".into());
    }
    let mut names = HashSet::new();
    for tool in tools {
        let name = check_name(tool)?;
        if !names.insert(name) {
            return Err(format!("two tools are named {name}"));
        }
        let schema = &tool["function"]["parameters"];
        if schema["type"] != "object" || !schema["properties"].is_object() {
            return Err(format!(
                "`parameters` of {name} must be an object schema with `properties`"
            ));
        }
    }
    Ok(())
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

    #[test]
    fn an_empty_tool_list_and_a_schema_without_properties_are_refused() {
        let function = json!({"name": "now", "parameters": {"type": "object"}});
        assert!(check_tools(&[]).is_err());
        assert!(check_tools(&[json!({"type": "function", "function": function})]).is_err());
    }
}
