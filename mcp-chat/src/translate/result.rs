//! A tool's result as the one text that a model's API takes.

use bmi_time::tools::MAX_RESULT_CHARS;
use common::text;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::Value;

/// Every block, and the structured content if it says more than they do.
pub fn as_text(mut result: CallToolResult) -> CallToolResult {
    let mut text = text::result(&result);
    // Lesson 3's loop cuts a longer text, so nothing that is added to it would be read.
    if let Some(data) = result.structured_content.take()
        && text.chars().count() <= MAX_RESULT_CHARS
        && !already_says(&text, &data)
    {
        text += &format!("\n{data}");
    }
    result.content = vec![ContentBlock::text(text)];
    result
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
