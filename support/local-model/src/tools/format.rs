//! Tools and calls as this model was trained to see them: definitions in `<tools>`, and a JSON
//! list in `<tool_call>`. Each result is written into its call, so the list can go on from it.

use serde_json::{Value, json};

use super::numbers;
use super::units::Unit;
use crate::conversation::{Conversation, Exchange, Outcome, Tool};
use crate::prompt::Prompt;

pub const FIRST_CALL: &str = r#"<tool_call>[{"name": ""#;
pub const NEXT_CALL: &str = r#"}, {"name": ""#;
const END_OF_CALLS: &str = "}]</tool_call>";

/// Enough of a result or an answer to choose the next call by. `speech` reads all of it.
const EXCERPT_CHARS: usize = 600;

/// Calls are chosen from at least this many earlier questions, and fewer than twice as many:
/// whenever the window moves, it has to be read again. `speech` reads them all.
const RECENT: usize = 4;

/// The real tools, after two that stand for replying in words. Asked whether it needs a tool,
/// the model says yes to almost anything; asked which one, it chooses well.
pub fn offered(tools: &[Tool]) -> Vec<Tool> {
    let no_tool = |name: &str, description: &str, parameter: &str| Tool {
        name: name.to_owned(),
        description: Some(description.to_owned()),
        parameters: json!({"properties": {parameter: {"type": "string"}}}),
    };
    let mut offered = vec![
        no_tool(
            "get_answer",
            "Get a fact, a definition, an explanation or a joke (什么是, 为什么).",
            "question",
        ),
        no_tool("chat", "Reply to a greeting (你好), thanks (谢谢) or small talk.", "message"),
    ];
    offered.retain(|ours| tools.iter().all(|tool| tool.name != ours.name));
    offered.extend_from_slice(tools);
    offered
}

/// The model card's prompt, cut to a third: every token of it delays the first answer.
pub fn system(tools: &[Tool]) -> Prompt {
    let tools = spaced(&tools.iter().map(definition).collect());
    let text = format!(
        "You are an expert in composing functions. You have access to the following tools:\n\
         <tools>{tools}</tools>\n\n\
         If no function call is needed, please make the tool calls an empty list '[]'.\n\
         {FIRST_CALL}func_name1\", \"arguments\": {{\"argument1\": \"value1\"}}{END_OF_CALLS}"
    );
    let mut prompt = Prompt::default();
    prompt.turn("system", &text);
    prompt
}

fn definition(tool: &Tool) -> Value {
    let parameters = tool.properties().map(|(name, schema)| {
        let mut schema = schema.clone();
        if let Some(keywords) = schema.as_object_mut() {
            keywords.retain(|keyword, _| keyword != "title" && keyword != "format");
        }
        (name.clone(), schema)
    });
    let (description, parameters) = (&tool.description, Value::Object(parameters.collect()));
    let mut tool_json =
        json!({"name": tool.name, "description": description, "parameters": parameters});
    if let Some(definitions) = tool.parameters.get("$defs") {
        tool_json["$defs"] = definitions.clone();
    }
    tool_json
}

/// The conversation up to the model's next choice: at the start of its turn, or after a result.
pub fn exchanges(prompt: &mut Prompt, conversation: &Conversation) {
    let tools = conversation.tools.iter();
    let units = tools.flat_map(|tool| tool.properties().filter_map(|(name, _)| tool.unit_of(name)));
    let units: Vec<_> = units.collect();
    let forgotten = (conversation.earlier.len() / RECENT).saturating_sub(1) * RECENT;
    for earlier in &conversation.earlier[forgotten..] {
        exchange(prompt, earlier, &units);
        match earlier.outcomes.last() {
            Some(last) if !last.failed() => prompt.text(END_OF_CALLS),
            _ => prompt.text(excerpt(earlier.answer.as_deref().unwrap_or_default())),
        };
        prompt.close();
    }
    exchange(prompt, &conversation.current, &units);
}

fn exchange(prompt: &mut Prompt, exchange: &Exchange, units: &[Unit]) {
    prompt.turn("user", &numbers::with_note(&exchange.question, units)).open("assistant");
    let mut opening = FIRST_CALL;
    for outcome in &exchange.outcomes {
        after_opening(prompt.text(opening), outcome);
        opening = if outcome.failed() { FIRST_CALL } else { NEXT_CALL };
    }
}

/// A call and its result. An error ends the turn: the model acts on it only if a user says it.
pub fn after_opening(prompt: &mut Prompt, outcome @ Outcome { call, result }: &Outcome) {
    let arguments = spaced(&Value::Object(call.arguments.clone()));
    prompt.text(&named(&call.name)).text(" ").text(&arguments);
    if outcome.failed() {
        let request = format!("{} Call it again with corrected arguments.", excerpt(result));
        prompt.text(END_OF_CALLS).close().turn("user", &request).open("assistant");
    } else {
        prompt.text(&format!(r#", "result": {}"#, Value::from(excerpt(result))));
    }
}

/// What follows [`FIRST_CALL`] or [`NEXT_CALL`], up to the arguments.
pub fn named(name: &str) -> String {
    format!(r#"{name}", "arguments":"#)
}

/// A parameter, in words that a user can be asked for.
pub fn describe(tool: &Tool, name: &str) -> String {
    let first_clause = tool.description_of(name).split(['(', '.', '\n']).next();
    let words = first_clause.map(str::trim).filter(|words| !words.is_empty());
    words.map_or_else(|| name.replace('_', " "), |words| excerpt(words).to_lowercase())
}

fn excerpt(text: &str) -> &str {
    text.char_indices().nth(EXCERPT_CHARS).map_or(text, |(end, _)| &text[..end])
}

/// JSON with Python's spaces, which is how the model has always seen it.
fn spaced(value: &Value) -> String {
    let field = |(name, value): (&String, _)| format!("{}: {}", json!(name), spaced(value));
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(spaced)).join(", ")),
        Value::Object(map) => format!("{{{}}}", Vec::from_iter(map.iter().map(field)).join(", ")),
        other => other.to_string(),
    }
}
