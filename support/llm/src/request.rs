//! Fits the body of a request to the provider that gets it.

use std::slice;

use serde_json::{Value, json};

use crate::failure::Failure;
use crate::names::Names;
use crate::settings::Preset;
use crate::{Object, items, name_of, text_of};

/// OpenAI's limit. Other providers take more, so it is applied only after a refusal.
const MAX_TOOLS: usize = 128;

pub(crate) fn adapt(body: &mut Value, preset: &Preset, extra_body: &Object) {
    tidy_messages(&mut body["messages"]);
    let Value::Object(body) = body else { return };
    body.insert("stream".into(), true.into());
    let model = body.get("model").map_or("", text_of);
    // OpenAI's newer models know the limit only by this name, also behind a proxy.
    let is_newer_gpt = model.starts_with("gpt-5") || model.starts_with("gpt-6");
    let limit_field = if is_newer_gpt { "max_completion_tokens" } else { preset.token_limit_field };
    if needs_reasoning_off(model) {
        body.insert("reasoning_effort".into(), "none".into());
    }
    let limit = body.shift_remove("max_tokens").and_then(|limit| limit.as_u64());
    if limit.is_some() {
        // Thinking counts against the limit, and would use it up before the answer starts.
        body.extend(serde_json::from_str::<Object>(preset.no_thinking).expect("a preset's JSON"));
    }
    body.extend(extra_body.clone());
    if let Some(limit) = limit {
        let users_limit = body.get(limit_field).and_then(Value::as_u64);
        body.insert(limit_field.into(), users_limit.unwrap_or(limit).min(limit).into());
    }
    // A null in LLM_EXTRA_BODY takes a field out.
    body.retain(|_, value| !value.is_null());
}

/// These models of OpenAI's take tools on this API only with reasoning off. Older ones refuse
/// the field, and `gpt-6-astra` takes no tools at all.
fn needs_reasoning_off(model: &str) -> bool {
    (model.starts_with("gpt-5.6") || model.starts_with("gpt-6")) && !model.contains("astra")
}

/// Drops an empty system message, and joins neighbouring user messages: many chat templates
/// insist that user and assistant take turns.
fn tidy_messages(messages: &mut Value) {
    let Value::Array(messages) = messages else { return };
    messages.retain(|message| *message != json!({"role": "system", "content": ""}));
    messages.dedup_by(|next, earlier| {
        let both_users = next["role"] == "user" && earlier["role"] == "user";
        match (earlier.get_mut("content"), next["content"].as_str()) {
            (Some(Value::String(text)), Some(more)) if both_users => text.extend(["\n\n", more]),
            _ => return false,
        }
        true
    });
}

/// The tools that a refusal is about: those past the provider's limit, or the one whose schema
/// it does not take. The user is warned that they are left out.
pub(crate) fn refused_tools<'a>(body: &'a Value, failure: &Failure, names: &Names) -> &'a [Value] {
    let own_name = |tool| names.own(name_of(tool));
    let tools = items(&body["tools"]);
    if !matches!(failure.status(), Some(400 | 422)) {
        &[]
    } else if tools.len() > MAX_TOOLS && failure.mentions(&["tool"]) && failure.mentions(&["128"]) {
        let names = Vec::from_iter(tools[MAX_TOOLS..].iter().map(own_name)).join(", ");
        output::warning(format_args!(
            "the provider takes at most {MAX_TOOLS} tools, so these are left out: {names}\n\
             Choose among them with includeTools or excludeTools in mcp-chat's --config."
        ));
        &tools[MAX_TOOLS..]
    } else if let Some(tool) = tool_with_bad_schema(tools, failure) {
        output::warning(format_args!(
            "going on without the tool {}, whose schema the provider refuses: {failure}",
            own_name(tool)
        ));
        slice::from_ref(tool)
    } else {
        &[]
    }
}

/// Providers give its name or its position.
fn tool_with_bad_schema<'a>(tools: &'a [Value], failure: &Failure) -> Option<&'a Value> {
    let by_name = tools.iter().find(|tool| {
        let name = name_of(tool);
        ['\'', '"', '`'].iter().any(|quote| {
            let quoted = format!("{quote}{name}{quote}").to_lowercase();
            failure.mentions(&[&format!("function {quoted}"), &format!("tool {quoted}")])
        })
    });
    // Gemini has all the functions in `tools[0]`, so its own list is looked for first.
    let by_position = ["function_declarations[", "tools[", "tools."].iter().find_map(|list| {
        let (_, after) = failure.reason.split_once(list)?;
        tools.get(after.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()?)
    });
    by_name.or(by_position).filter(|_| failure.mentions(&["schema", "parameters"]))
}

pub(crate) fn leave_out(body: &mut Value, refused: &[Value]) {
    let Value::Object(body) = body else { return };
    if let Some(Value::Array(tools)) = body.get_mut("tools") {
        tools.retain(|tool| !refused.contains(tool));
        // Providers refuse an empty list.
        if tools.is_empty() {
            body.shift_remove("tools");
        }
    }
}
