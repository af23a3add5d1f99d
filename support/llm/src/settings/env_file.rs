//! Reads a `.env` file as people and their editors save it.
//!
//! Values are literal. Expanding `${NAME}` would let a stranger's file copy a key out of the
//! environment, and escapes would mangle Windows paths.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

const MAX_BYTES: u64 = 1 << 20;

/// Stand-ins for `$` and `\` while `dotenvy`, which would interpret them, looks at a line.
const DOLLAR: &str = "\u{f0000}";
const BACKSLASH: &str = "\u{f0001}";

/// Each setting in `./.env` in order, or why it cannot be read. No file means no settings.
pub(super) fn read() -> Result<Vec<Result<(String, String)>>> {
    let path = Path::new(".env");
    // A folder of this name is usually a Python virtual environment.
    if !path.exists() || path.is_dir() {
        return Ok(Vec::new());
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|opened| opened.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .context("could not read .env")?;
    ensure!(
        bytes.len() as u64 <= MAX_BYTES,
        ".env is larger than 1 MiB. It should hold only lines like NAME=value."
    );
    // The error names only the line's number, because the line may hold a key.
    let explain = |line| {
        anyhow!(
            "line {line} of .env is not a setting. Write it as NAME=value with any quotes \
             closed, or put # before it. If it looks right, save the file as UTF-8."
        )
    };
    Ok(parse(&bytes).into_iter().map(|setting| setting.map_err(explain)).collect())
}

/// An error is the number of a broken line.
pub(super) fn parse(bytes: &[u8]) -> Vec<Result<(String, String), usize>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n");
    // Files that were joined have a byte order mark in the middle.
    let tidy = |line| str::trim_start_matches(line, '\u{feff}').trim();
    let lines: Vec<_> = text.split(['\n', '\r']).map(tidy).collect();
    let (mut settings, mut position) = (Vec::new(), 0);
    while let Some(line) = lines.get(position) {
        position += 1;
        if !line.is_empty() && !line.starts_with('#') {
            let (setting, more_lines) = parse_setting(line, &lines[position..]).unzip();
            settings.push(setting.ok_or(position));
            position += more_lines.unwrap_or(0);
        }
    }
    settings
}

/// The setting that starts on `line`, and how many of the `following` lines its quotes take in.
fn parse_setting(line: &str, following: &[&str]) -> Option<((String, String), usize)> {
    let (name, value) = line.split_once('=')?;
    let (name, _) = parse_line(&format!("{name}="))?;
    let mut more_lines = 0;
    let value = match value.trim_start().chars().next() {
        Some(quote @ ('"' | '\'')) => {
            if value.matches(quote).count() == 1 {
                let closes = |line: &&str| line.contains(quote) && !line.contains("\\\"");
                more_lines = following.iter().position(closes).map_or(following.len(), |at| at + 1);
            }
            unquote(&[&[value], &following[..more_lines]].concat().join("\n"))?
        }
        Some('#') => String::new(),
        _ => without_comment(value).trim().to_owned(),
    };
    Some(((name, value), more_lines))
}

fn unquote(value: &str) -> Option<String> {
    let masked = value.replace('$', DOLLAR).replace('\\', BACKSLASH);
    // `\"` is the one escape, for JSON inside double quotes. A path may just end in a backslash.
    let escaped = masked.replace(&format!("{BACKSLASH}\""), "\\\"");
    // `dotenvy` can trip over an apostrophe in a comment, so each is also tried without one.
    let mut readings = [&escaped, &masked]
        .into_iter()
        .flat_map(|value| [value, without_comment(value).trim_end()]);
    let (_, value) = readings.find_map(|value| parse_line(&format!("NAME={value}")))?;
    Some(value.replace(DOLLAR, "$").replace(BACKSLASH, "\\"))
}

fn without_comment(value: &str) -> &str {
    let mut marks = value.match_indices('#').map(|(position, _)| &value[..position]);
    marks.find(|before| before.ends_with(char::is_whitespace)).unwrap_or(value)
}

fn parse_line(line: &str) -> Option<(String, String)> {
    dotenvy::from_read_iter(line.as_bytes()).next()?.ok()
}
