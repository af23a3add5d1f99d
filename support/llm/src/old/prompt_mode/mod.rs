//! Tool calling for models without it: tools go into the system prompt, calls come back as text.

mod wording;

use serde_json::{Deserializer, Value};

pub(crate) use self::wording::{instructions, result};
use crate::old::{Call, Object, Tool};

/// Each false start costs a parse, so a reply full of them could take quadratic time.
const MAX_FALSE_STARTS: usize = 1000;

const THOUGHTS: [(&str, &str); 4] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
];

/// The calls in a reply, wherever they stand: bare, in a list, in a code fence or amid prose.
pub(crate) fn find_calls(text: &str, tools: &[Tool]) -> Vec<Call> {
    let mut calls = Vec::new();
    let mut rest = text;
    let mut false_starts = 0;
    while let Some(start) = rest.find(['{', '<']) {
        let after_prose = rest[..start].contains(char::is_alphabetic);
        rest = &rest[start..];
        if let Some((_, close)) = THOUGHTS.iter().find(|(open, _)| rest.starts_with(open)) {
            // What the model drafts while thinking is not yet a call.
            rest = rest.split_once(close).map_or("", |(_, after)| after);
        } else if let Some(after) = rest.strip_prefix("</think>") {
            // Some chat templates write the opening tag themselves, so the reply lacks it.
            calls.clear();
            rest = after;
        } else if rest.starts_with('<') {
            rest = &rest[1..];
        } else {
            let mut values = Deserializer::from_str(rest).into_iter::<Object>();
            if let Some(Ok(object)) = values.next() {
                // "I will call {…}", and then the same again in a code fence, is one call.
                let is_new = |call: &Call| !after_prose || calls.last() != Some(call);
                calls.extend(as_call(&object, tools).filter(is_new));
                rest = &rest[values.byte_offset()..];
            } else if let Some(name) = attempted_tool(rest) {
                // Keep a broken call, so that the model hears what was wrong with it. Where it
                // ends is unknown, so nothing that follows can be taken for a call of its own.
                let (written, after) = rest.split_at(rest.find("</think>").unwrap_or(rest.len()));
                calls.push(call(&name, written.into()));
                rest = after;
            } else if false_starts < MAX_FALSE_STARTS {
                false_starts += 1;
                rest = &rest[1..];
            } else {
                break;
            }
        }
    }
    calls
}

fn as_call(object: &Object, tools: &[Tool]) -> Option<Call> {
    let arguments = ["arguments", "parameters", "args"].iter().find_map(|key| object.get(*key));
    let offered = |name: &str| tools.iter().any(|tool| tool.name == name);
    let name = match (object.get("tool"), object.get("name")) {
        // `{"tool": "hammer", "price": 5}` is an answer that happens to have a "tool".
        (Some(Value::String(name)), _) if arguments.is_some() => name,
        (Some(Value::String(name)), _) if object.len() == 1 && offered(name) => name,
        // Models trained on function calling fall back into its spelling.
        (None, Some(Value::String(name))) if object.contains_key("arguments") && offered(name) => {
            name
        }
        _ => return None,
    };
    Some(call(name, arguments.map(Value::to_string).unwrap_or_default()))
}

/// The name in text that starts like a call: `{"tool": "name"`.
fn attempted_tool(text: &str) -> Option<String> {
    let mut rest = text;
    for expected in ["{", "\"tool\"", ":"] {
        rest = rest.strip_prefix(expected)?.trim_start();
    }
    Deserializer::from_str(rest).into_iter().next()?.ok()
}

fn call(name: &str, arguments: String) -> Call {
    Call { name: name.into(), arguments, ..Call::default() }
}
