//! Reads a `--server` target. No shell runs it.

use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Windows has a `python3` that only opens its app store.
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// The program and then its arguments, from a command line or a `.py` or `.js` script.
pub fn command_line(target: &str) -> Result<Vec<String>> {
    let words = if Path::new(target).is_file() {
        vec![target.to_owned()]
    } else {
        // On Windows a backslash separates folders; it escapes nothing.
        let escaped = if cfg!(windows) { &target.replace('\\', r"\\") } else { target };
        shlex::split(escaped).context("a quote is not closed in the server's command line")?
    };
    let mut words: Vec<_> = words.into_iter().map(expand_home).collect();
    let program = (words.first())
        .context("the server's command is empty: give a command line, or a .py or .js script")?;
    ensure!(
        !program.contains("://"),
        "a URL is no command. `mcp-chat --server URL` talks to a server over HTTP"
    );
    match Path::new(program).extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("py") => words.insert(0, PYTHON.to_owned()),
        Some("js" | "mjs" | "cjs") => words.insert(0, "node".to_owned()),
        _ => {}
    }
    Ok(words)
}

/// Replaces `~`, or a leading `~/`, which a shell leaves alone inside quotes.
pub fn expand_home(word: String) -> String {
    let rest = word.strip_prefix('~');
    let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with(std::path::is_separator));
    match rest.zip(std::env::home_dir()) {
        Some((rest, home)) => format!("{}{rest}", home.display()),
        None => word,
    }
}
