//! Writing to stdout and stderr. Colour appears only on a terminal.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write as _};
use std::sync::OnceLock;

use anstyle::AnsiColor;
pub use anstyle::Style;

use crate::{secrets, translate};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const CYAN: Style = AnsiColor::Cyan.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default();

static WRITE_ERROR: OnceLock<io::Error> = OnceLock::new();

/// An answer or a result on stdout, at once, with no line break added. A pipe or a file gets
/// it byte for byte.
pub fn data(text: &str) {
    data_bytes(text.as_bytes());
}

/// [`data`], for what need not be text.
pub fn data_bytes(bytes: &[u8]) {
    let mut stdout = io::stdout();
    let escaped = stdout.is_terminal().then(|| escape_controls(&String::from_utf8_lossy(bytes)));
    let bytes = escaped.as_ref().map_or(bytes, String::as_bytes);
    check_write(stdout.write_all(bytes).and_then(|()| stdout.flush()));
}

/// A line of our own on stdout.
pub fn out(style: Style, text: impl Display) {
    out_untranslated(style, translate(&text.to_string()));
}

/// [`out`], for a line that holds someone else's words.
pub fn out_untranslated(style: Style, text: impl Display) {
    check_write(anstream::stdout().write_all(styled(style, text).as_bytes()));
}

/// A line of our own on stderr, where everything goes that is not the answer.
pub fn aside(style: Style, text: impl Display) {
    aside_untranslated(style, translate(&text.to_string()));
}

/// [`aside`], for a line that holds someone else's words.
pub fn aside_untranslated(style: Style, text: impl Display) {
    let _ = anstream::stderr().write_all(styled(style, text).as_bytes());
}

pub fn note(text: impl Display) {
    aside(DIM, text);
}

pub fn warning(text: impl Display) {
    aside_untranslated(YELLOW, labelled("warning: ", text));
}

pub fn error(text: impl Display) {
    aside_untranslated(RED, labelled("error: ", text));
}

fn labelled(label: &str, text: impl Display) -> String {
    // A Chinese colon has its space built in.
    translate(label).replace("： ", "：") + &translate(&text.to_string())
}

/// Remembers a failed write to stdout, because a script must learn of a full disk.
pub fn check_write(written: io::Result<()>) {
    // A reader that has seen enough (`| head`) is no failure.
    if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        let _ = WRITE_ERROR.set(error);
    }
}

/// Why some output was lost, if any was.
pub fn write_error() -> Option<&'static io::Error> {
    WRITE_ERROR.get()
}

/// `text` with our credentials hidden, and control characters spelled out.
pub fn clean(text: &str) -> String {
    escape_controls(&secrets::redact(text))
}

/// `text` for a diagnostic: one line of at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    // Before it is shortened, or half a key would survive.
    let text = secrets::redact(text);
    let mut characters =
        (text.split_whitespace()).flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut line: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}\n", clean(&text.to_string()))
}

/// Spells out, as JSON does (`\u001b`), whatever a terminal would obey.
fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders_text || c.is_control() && c != '\n' && c != '\t' {
            let _ = write!(escaped, "\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}
