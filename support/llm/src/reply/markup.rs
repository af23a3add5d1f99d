//! Models write calls in a markup of their own, which their server should turn into
//! `tool_calls`. When it does not, the markup arrives as text, and must not pass for an answer.

use serde_json::Value;

use crate::{items, name_of};

/// How a call starts for Qwen, Granite, Kimi, DeepSeek, Mistral, Llama, MiniMax and gpt-oss.
pub(super) const OPENINGS: &[&str] = &[
    "<tool_call",
    "<|tool_call",
    "<｜tool▁call",
    "<｜DSML｜",
    "[TOOL_CALLS]",
    "<function=",
    "<function_call",
    "<|python_tag|>",
    "<minimax:tool_call>",
    "<|channel|>commentary to=",
];

/// Whether `text` is a call, as against an answer that only speaks of such markup.
pub(super) fn is_call(text: &str, tools: &[Value]) -> bool {
    let names = || tools.iter().map(name_of);
    // Gemma and Llama 4 write a call as Python.
    let in_python = text.starts_with("```tool_code")
        || text.ends_with(")]") && names().any(|name| text.starts_with(&format!("[{name}(")));
    let text = without_fence(text);
    // Every second part is Markdown code, where markup is only quoted.
    let in_markup = text.split('`').step_by(2).any(|prose| {
        let mut found = OPENINGS.iter().filter_map(|opening| prose.split_once(opening));
        found.any(|(before, after)| {
            text.starts_with(prose) && before.is_empty()
                || before.ends_with('\n')
                || names().any(|name| after.contains(name))
        })
    });
    let json = serde_json::Deserializer::from_str(text).into_iter::<Value>().next();
    let json = json.and_then(Result::ok).unwrap_or_default();
    let call = items(&json).first().unwrap_or(&json);
    let in_json = names().any(|name| call["name"] == name || call["tool"] == name)
        && ["arguments", "parameters"].iter().any(|field| call.get(field).is_some())
        && call.get("description").is_none();
    in_markup || in_json || in_python
}

/// What is inside, if all of `text` is one code block.
fn without_fence(text: &str) -> &str {
    let inside = text.strip_circumfix("```", "```");
    inside.and_then(|inside| inside.split_once('\n')).map_or(text, |(_, code)| code.trim())
}
