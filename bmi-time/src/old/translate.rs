//! MCP's names, schemas and results, turned into what a model's API accepts.

use std::collections::{HashMap, HashSet};

use common::{secrets, text};
use rmcp::model::{CallToolResult, JsonObject};
use serde_json::{Value, json};

use crate::old::ServerTool;

/// About 5,000 tokens of English. One huge result must not fill the model's whole context.
pub const MAX_RESULT_CHARS: usize = 20_000;

/// The same tools in the same order, as the servers know them and as the model does.
pub struct Toolbox {
    on_servers: Vec<ServerTool>,
    for_model: Vec<llm::Tool>,
}

impl Toolbox {
    pub fn new(tools: Vec<ServerTool>) -> Self {
        let for_model = tools.iter().zip(names(&tools)).map(|(ServerTool { tool, .. }, name)| {
            let mut description = tool.description.as_deref().unwrap_or_default().to_owned();
            // Little is left of a name like 加法, and it may be what the user asks for.
            if !name.ends_with(&*tool.name) {
                description = format!("({}) {description}", tool.name);
            }
            llm::Tool { name, description, parameters: parameters(&tool.input_schema) }
        });
        Self { for_model: for_model.collect(), on_servers: tools }
    }

    pub fn for_model(&self) -> &[llm::Tool] {
        &self.for_model
    }

    /// The tool that the model means, or a complaint that it can act on.
    pub fn find(&self, name: &str) -> Result<&ServerTool, String> {
        if let Some(position) = self.for_model.iter().position(|tool| tool.name == name) {
            return Ok(&self.on_servers[position]);
        }
        let mut by_own_name = self.on_servers.iter().filter(|known| known.tool.name == name);
        if let (Some(tool), None) = (by_own_name.next(), by_own_name.next()) {
            return Ok(tool);
        }
        let names: Vec<_> = self.for_model.iter().map(|tool| tool.name.as_str()).collect();
        Err(format!("There is no tool named {name:?}. The tools are: [{}]", names.join(", ")))
    }
}

/// MCP allows names that providers refuse, and two servers may use the same one.
fn names(tools: &[ServerTool]) -> Vec<String> {
    let mut uses = HashMap::<&str, usize>::new();
    for ServerTool { tool, .. } in tools {
        *uses.entry(&tool.name).or_default() += 1;
    }
    let can_stay = |name: &str| uses[name] == 1 && llm::valid_name(name) == name;
    let own_names = tools.iter().map(|known| known.tool.name.to_string());
    let mut taken: HashSet<String> = own_names.filter(|name| can_stay(name)).collect();

    let rename = |(position, ServerTool { server, tool }): (usize, &ServerTool)| {
        let wanted = match uses[&*tool.name] {
            _ if can_stay(&tool.name) => return tool.name.to_string(),
            1 => llm::valid_name(&tool.name),
            _ => llm::valid_name(&format!("{server}_{}", tool.name)),
        };
        let wanted = Some(wanted.trim_matches('_')).filter(|name| !name.is_empty());
        let mut name = wanted.unwrap_or("tool").to_owned();
        let mut number = position;
        while !taken.insert(name.clone()) {
            number += 1;
            name = format!("{:.56}_{number}", wanted.unwrap_or("tool"));
        }
        name
    };
    tools.iter().enumerate().map(rename).collect()
}

/// MCP's `inputSchema` is the API's `parameters`, but providers are stricter about it.
fn parameters(schema: &JsonObject) -> JsonObject {
    let mut schema = schema.clone();
    schema.retain(|keyword, value| keyword != "$schema" && !value.is_null());
    schema.insert("type".into(), json!("object"));
    schema.entry("properties").or_insert(json!({}));
    schema
}

/// A result as the one string that a model's API takes.
pub fn result(result: &CallToolResult) -> String {
    let mut text = text::result(result);
    if let Some(data) = &result.structured_content
        && text.chars().count() <= MAX_RESULT_CHARS
        && !already_says(&text, data)
    {
        text += &format!("\n{data}");
    }
    match (result.is_error, text.trim()) {
        // The API has no flag for a failed call, so the text has to say it.
        (Some(true), text) => shorten(&format!("Error: {text}")),
        (_, "") => "(The tool ran, and returned nothing.)".to_owned(),
        _ => shorten(&text),
    }
}

/// Structured content usually repeats the text, but nothing obliges it to.
fn already_says(text: &str, data: &Value) -> bool {
    match data {
        Value::Object(fields) => fields.values().all(|value| already_says(text, value)),
        Value::Array(items) => items.iter().all(|item| already_says(text, item)),
        Value::String(words) if text.contains(words) => true,
        Value::Number(number) => {
            let mut words = text.split(|c: char| !c.is_ascii_digit() && c != '.' && c != '-');
            words.any(|word| word.trim_end_matches('.').parse().ok() == number.as_f64())
        }
        other => text.contains(&other.to_string()),
    }
}

/// A server's text made fit for the model: no key in it, and no longer than the limit.
pub fn shorten(text: &str) -> String {
    let text = secrets::redact(text);
    let Some((end, _)) = text.char_indices().nth(MAX_RESULT_CHARS) else {
        return text;
    };
    let (kept, rest) = text.split_at(end);
    format!("{kept}\n[Cut here: {} more characters were left out.]", rest.chars().count())
}
