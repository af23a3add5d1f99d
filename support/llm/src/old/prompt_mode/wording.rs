//! What the model reads in prompt mode.

use crate::old::{Tool, request};

pub(crate) fn instructions(tools: &[Tool]) -> String {
    let tools: Vec<String> = tools.iter().map(|tool| request::function(tool).to_string()).collect();
    format!(
        "You can use these tools:\n{}\n\n\
         To use a tool, reply with only this JSON and nothing else:\n\
         {{\"tool\": \"tool name\", \"arguments\": {{\"parameter name\": \"value\"}}}}\n\
         You will then be given the result. If you need no tool, answer in plain words.",
        tools.join("\n")
    )
}

pub(crate) fn result(tool: &str, text: &str) -> String {
    format!("Result of the tool {tool}:\n{text}")
}
