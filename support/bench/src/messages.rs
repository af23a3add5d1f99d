//! The requests that the load generator sends, and the check on every reply.
//!
//! They are formatted and read without building a JSON tree, to leave the CPU to the server.

use std::borrow::Cow;
use std::fmt::Display;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

pub const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}"#;
pub const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;
/// What the current protocol puts in each request, in place of a handshake.
pub const META: &str = r#","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":{"name":"bench","version":"1"}}"#;

/// `params` is what stands between the braces of the request's `params`.
pub fn request(id: usize, method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{{{params}}}}}"#)
}

/// `meta` is empty, or [`META`].
pub fn call(id: usize, tool: &str, arguments: impl Display, meta: &str) -> String {
    request(id, "tools/call", &format!(r#""name":"{tool}","arguments":{arguments}{meta}"#))
}

/// Greets `padding` and `id`, so that no reply fits another request.
pub fn hello(id: usize, padding: &str, meta: &str) -> String {
    call(id, "hello", format_args!(r#"{{"text":"{padding}{id}"}}"#), meta)
}

/// The right reply to [`hello`].
pub fn greeting(id: usize, padding: &str) -> String {
    format!("Hello, {padding}{id}!")
}

#[derive(Deserialize)]
struct Reply<'a> {
    id: usize,
    #[serde(borrow)]
    result: Outcome<'a>,
}

#[derive(Deserialize)]
struct Outcome<'a> {
    #[serde(borrow, alias = "contents")]
    content: [Block<'a>; 1],
    #[serde(default, rename = "isError")]
    is_error: bool,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(borrow)]
    text: Cow<'a, str>,
}

/// The id and the text of a reply that is no error.
pub fn read(reply: &str) -> Result<(usize, Cow<'_, str>)> {
    let wrong = || format!("a wrong reply: {reply:.300}");
    let Reply { id, result } = serde_json::from_str(reply).with_context(wrong)?;
    ensure!(!result.is_error, wrong());
    let [Block { text }] = result.content;
    Ok((id, text))
}

/// The id of `reply`, if its text is the right one for that id.
pub fn check(reply: &str, right_text: impl Fn(usize) -> String) -> Result<usize> {
    let (id, text) = read(reply)?;
    ensure!(text == right_text(id), "a wrong reply: {reply:.300}");
    Ok(id)
}

pub fn check_initialized(reply: &str) -> Result<()> {
    ensure!(reply.contains("serverInfo"), "a wrong reply to initialize: {reply:.300}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{check, greeting};

    #[test]
    fn only_the_greeting_that_was_asked_for_counts() {
        let right = r#"{"id":7,"result":{"content":[{"text":"Hello, 7!"}],"isError":false}}"#;
        assert_eq!(check(right, |id| greeting(id, "")).unwrap(), 7);
        for (from, to) in [("7!", "8!"), ("false", "true"), ("result", "error"), ("}}", "")] {
            assert!(
                check(&right.replace(from, to), |id| greeting(id, "")).is_err(),
                "{from} as {to}"
            );
        }
    }
}
