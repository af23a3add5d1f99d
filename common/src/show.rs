//! A lesson's narration: its steps, what is sent, and what comes back.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use output::*;
use rmcp::model::{CallToolResult, JsonObject, ServerPeerInfo, Tool};

use crate::text;

/// Opens a lesson with its name and its idea.
pub fn title(name: &str, idea: &str) {
    out(BOLD, name);
    out(PLAIN, idea);
}

/// Opens the next numbered step, with a line on what it is.
pub fn step(name: impl Display, why: &str) {
    static STEPS: AtomicUsize = AtomicUsize::new(1);
    let number = STEPS.fetch_add(1, Ordering::Relaxed);
    out_untranslated(BOLD, format_args!("\n{number}. {}", translate(&name.to_string())));
    indented(DIM, "", translate(why));
}

/// A line inside a step.
pub fn line(text: impl Display) {
    indented(PLAIN, "", translate(&text.to_string()));
}

/// What the client asks.
pub fn sent(text: impl Display) {
    indented(CYAN, "→ ", text);
}

/// What comes back.
pub fn received(text: impl Display) {
    indented(GREEN, "← ", text);
}

/// A failure that the lesson goes on from.
pub fn failed(text: impl Display) {
    indented(YELLOW, "← ", translate(&text.to_string()));
}

fn indented(style: Style, arrow: &str, text: impl Display) {
    let indent = if arrow.is_empty() { "\n   " } else { "\n     " };
    let text = text.to_string();
    out_untranslated(style, format_args!("   {arrow}{}", text.trim_end().replace('\n', indent)));
}

/// Two aligned columns inside a step.
pub fn table(rows: impl IntoIterator<Item = (String, String)>) {
    let rows: Vec<_> = rows.into_iter().collect();
    let widths = rows.iter().map(|(left, _)| left.chars().count());
    let width = widths.filter(|&width| width <= 48).max().unwrap_or(0);
    for (left, right) in rows {
        indented(PLAIN, "", format_args!("{left:width$}  {}", one_line(&right, 200)));
    }
}

/// Who answered, and in which version of the protocol.
pub fn server(info: Option<std::sync::Arc<ServerPeerInfo>>) {
    if let Some(info) = info {
        received(text::server(&info));
    }
}

/// Each tool with its description.
pub fn tools(tools: &[Tool]) {
    table(tools.iter().map(|tool| {
        let description = tool.description.as_deref().unwrap_or_default();
        (text::signature(tool), description.to_owned())
    }));
}

/// A tool call, written like a function call.
pub fn call(tool: &str, arguments: &JsonObject) {
    sent(text::call(tool, arguments));
}

/// A tool's result, or its error.
pub fn result(result: &CallToolResult) {
    match result.is_error {
        Some(true) => failed(format_args!("tool error: {}", text::result(result))),
        _ => received(text::result(result)),
    }
}

/// Closes a lesson with things to try: (command, what it shows).
pub fn next(suggestions: &[(&str, &str)]) {
    out(BOLD, "\nNext");
    let width = suggestions.iter().map(|(command, _)| command.len()).max();
    let width = width.unwrap_or(0);
    for (command, why) in suggestions {
        indented(PLAIN, "", format_args!("{command:width$}  # {}", translate(why)));
    }
}
