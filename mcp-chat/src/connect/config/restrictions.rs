//! The fields with which hosts restrict a server. Each is obeyed, or else the entry is refused:
//! to ignore one would run what the user has switched off.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::entry::Entry;
use crate::connect::tool_filter::ToolFilter;

const INCLUDED_TOOLS: [&str; 4] = ["includeTools", "enabledTools", "allowedTools", "tools"];
const EXCLUDED_TOOLS: [&str; 2] = ["excludeTools", "disabledTools"];

// These stand outside the entries, in the files of Gemini CLI and Claude Code.
const ALL_INCLUDED_SERVERS: [&str; 2] = ["/mcp/allowed", "/allowMCPServers"];
const ALL_EXCLUDED_SERVERS: [&str; 4] =
    ["/mcp/excluded", "/excludeMCPServers", "/disabledMcpServers", "/disabledMcpjsonServers"];
const ALL_EXCLUDED_TOOLS: [&str; 2] = ["/tools/exclude", "/excludeTools"];

pub fn is_switched_on(name: &str, entry: &Entry, file: &Value) -> Result<bool> {
    let names_it = |list: &Vec<String>| list.iter().any(|listed| listed == name);
    Ok(!entry.says("disabled", true)?
        && !entry.says("enabled", false)?
        && !entry.says("isActive", false)?
        && lists_at(file, &ALL_INCLUDED_SERVERS)?.iter().all(names_it)
        && !lists_at(file, &ALL_EXCLUDED_SERVERS)?.iter().any(names_it))
}

pub fn refuse_sandbox(entry: &Entry) -> Result<()> {
    ensure!(
        !entry.says("sandboxEnabled", true)?,
        "it has `sandboxEnabled`, and mcp-chat has no sandbox. Remove that field to run the server with your own rights"
    );
    Ok(())
}

pub fn tool_filter(name: &str, entry: &Entry, file: &Value) -> Result<ToolFilter> {
    let lists = |fields: &[&str]| -> Result<Vec<_>> {
        let values = fields.iter().flat_map(|field| entry.all(field).map(move |v| (field, v)));
        values.map(|(field, value)| tool_names(field, value)).collect()
    };
    // Outside its entry, a tool may be written as `SERVER__TOOL`.
    let (prefix, for_all) = (format!("{name}__"), lists_at(file, &ALL_EXCLUDED_TOOLS)?.concat());
    let for_all = for_all.iter().map(|tool| tool.trim_prefix(&prefix).to_owned());
    Ok(ToolFilter {
        included: lists(&INCLUDED_TOOLS)?,
        excluded: lists(&EXCLUDED_TOOLS)?.concat(),
        excluded_for_all: for_all.collect(),
        ..ToolFilter::default()
    })
}

fn tool_names(field: &str, list: &Value) -> Result<Vec<String>> {
    let names = names(field, list)?;
    ensure!(
        names.iter().all(|name| name == "*" || !name.contains(['*', '?'])),
        "`{field}` has a pattern, which mcp-chat does not match: name each tool"
    );
    // Gemini CLI allows `name(arguments)` for the tool `name`.
    Ok(names
        .iter()
        .filter_map(|name| name.split('(').next())
        .map(|name| name.trim().into())
        .collect())
}

fn lists_at(file: &Value, places: &[&str]) -> Result<Vec<Vec<String>>> {
    let found = places.iter().filter_map(|place| Some((place, file.pointer(place)?)));
    found.map(|(place, list)| names(&place[1..].replace('/', "."), list)).collect()
}

fn names(field: &str, list: &Value) -> Result<Vec<String>> {
    Vec::deserialize(list).ok().with_context(|| format!("`{field}` must be a list of names"))
}
