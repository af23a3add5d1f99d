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

/// The settings in the file, in order. No file means no settings.
pub(super) fn read(path: &Path) -> Result<Vec<(String, String)>> {
    // A folder of this name is usually a Python virtual environment.
    if !path.exists() || path.is_dir() {
        return Ok(Vec::new());
    }
    let file = path.display();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|opened| opened.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .with_context(|| format!("could not read {file}"))?;
    ensure!(
        bytes.len() as u64 <= MAX_BYTES,
        "{file} is larger than 1 MiB. It should hold only lines like NAME=value."
    );
    // The error names only the line's number, because the line may hold a key.
    parse(&bytes).map_err(|line| {
        anyhow!(
            "line {line} of {file} is not a setting. Write it as NAME=value with any quotes \
             closed, or put # before it. If it looks right, save the file as UTF-8."
        )
    })
}

/// The error is the number of the first broken line.
pub(super) fn parse(bytes: &[u8]) -> Result<Vec<(String, String)>, usize> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n");
    // Files that were joined have a byte order mark in the middle.
    let tidy = |line| str::trim_start_matches(line, '\u{feff}').trim();
    let mut lines = text.split(['\n', '\r']).map(tidy).zip(1_usize..);
    let mut settings = Vec::new();
    while let Some((line, number)) = lines.next() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (name, value) = line.split_once('=').ok_or(number)?;
        let (name, _) = parse_line(&format!("{name}=")).ok_or(number)?;
        let value = match value.trim_start().chars().next() {
            Some(quote @ ('"' | '\'')) => {
                let mut value = value.to_owned();
                if value.matches(quote).count() == 1 {
                    for (more, _) in lines.by_ref() {
                        value.extend(["\n", more]);
                        if more.contains(quote) && !more.contains("\\\"") {
                            break;
                        }
                    }
                }
                unquote(&value).ok_or(number)?
            }
            Some('#') => String::new(),
            _ => without_comment(value).trim().to_owned(),
        };
        settings.push((name, value));
    }
    Ok(settings)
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
