//! What a lesson prints. Colour appears only on a terminal, and every text is cleaned first,
//! so nothing that a server or a model says can drive the terminal.

use std::fmt::{Display, Write as _};
use std::io::{self, Write as _};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anstyle::AnsiColor;
pub use anstyle::Style;
use rmcp::model::{CallToolResult, JsonObject, ServerPeerInfo, Tool};

use crate::{secrets, text};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const CYAN: Style = AnsiColor::Cyan.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default();

/// `text` with secrets hidden and control characters spelled out as in JSON (`\u001b`).
pub fn clean(text: &str) -> String {
    let text = secrets::redact(text).replace("\r\n", "\n");
    let mut cleaned = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders_text || c.is_control() && c != '\n' && c != '\t' {
            let _ = write!(cleaned, "\\u{:04x}", u32::from(c));
        } else {
            cleaned.push(c);
        }
    }
    cleaned
}

/// A line on stdout.
pub fn out(style: Style, text: impl Display) {
    keep_failure(anstream::stdout().write_all(styled(style, text).as_bytes()));
}

/// Text on stdout at once, with no line break added.
pub fn print(text: &str) {
    let mut stdout = io::stdout();
    keep_failure(stdout.write_all(clean(text).as_bytes()).and_then(|()| stdout.flush()));
}

/// Why some output was lost. It fails the run, because a script must learn of a full disk.
pub(crate) static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

fn keep_failure(written: io::Result<()>) {
    // A reader that has seen enough (`| head`) is no failure.
    if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        let _ = LOST_OUTPUT.set(error);
    }
}

/// A line on stderr, where everything goes that is not the answer.
pub fn aside(style: Style, text: impl Display) {
    let _ = anstream::stderr().write_all(styled(style, text).as_bytes());
}

fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}\n", clean(&text.to_string()))
}

pub fn note(text: impl Display) {
    aside(DIM, text);
}

pub fn warning(text: impl Display) {
    aside(YELLOW, format_args!("warning: {text}"));
}

pub fn error(text: impl Display) {
    aside(RED, format_args!("error: {text}"));
}

/// Opens a lesson with its name and its idea.
pub fn title(name: &str, idea: &str) {
    out(BOLD, name);
    out(PLAIN, idea);
}

/// Opens the next numbered step, with a line on what it is.
pub fn step(name: impl Display, why: &str) {
    static STEPS: AtomicUsize = AtomicUsize::new(1);
    out(BOLD, format_args!("\n{}. {name}", STEPS.fetch_add(1, Ordering::Relaxed)));
    indented(DIM, "", why);
}

/// A line inside a step.
pub fn line(text: impl Display) {
    indented(PLAIN, "", text);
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
    indented(YELLOW, "← ", text);
}

fn indented(style: Style, arrow: &str, text: impl Display) {
    let indent = if arrow.is_empty() { "\n   " } else { "\n     " };
    let text = text.to_string();
    out(style, format_args!("   {arrow}{}", text.trim_end().replace('\n', indent)));
}

/// Two aligned columns inside a step.
pub fn table(rows: impl IntoIterator<Item = (String, String)>) {
    let rows: Vec<_> = rows.into_iter().collect();
    let widths = rows.iter().map(|(left, _)| left.chars().count());
    let width = widths.filter(|&width| width <= 40).max().unwrap_or(0);
    for (left, right) in rows {
        line(format_args!("{left:width$}  {}", text::one_line(&right, 200)));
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
        line(format_args!("{command:width$}  # {why}"));
    }
}
