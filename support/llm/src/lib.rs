//! An `async-openai` client for the configured model. Nothing here knows MCP.
//!
//! [`connect`] reads the [`Settings`] and gives a [`Provider`], whose client is the library's
//! own. Under its calls sits a tower service that adds a deadline, retries, advice on failures
//! and the wire view, and that evens out the differences between providers.

mod advice;
pub mod embedded;
mod failure;
mod names;
mod ollama;
mod printer;
mod provider;
mod reply;
mod request;
mod service;
mod settings;

pub use printer::print_answer;
pub use provider::{HasCalls, Provider, connect};
pub use settings::{Settings, hide_keys};

type Object = serde_json::Map<String, serde_json::Value>;

/// The items of a JSON array. Anything else has none.
fn items(array: &serde_json::Value) -> &[serde_json::Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a JSON string. Anything else is empty.
fn text_of(string: &serde_json::Value) -> &str {
    string.as_str().unwrap_or_default()
}

/// The name in one of a request's `tools`, or in one of a reply's `tool_calls`.
fn name_of(tool_or_call: &serde_json::Value) -> &str {
    text_of(&tool_or_call["function"]["name"])
}
