//! `mcp.json`: the servers that desktop hosts and editors are set up with.

mod address;
mod entry;
mod restrictions;
mod variables;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::ParseOptions;
use serde::Deserialize;
use serde_json::Value;

use crate::connect::target::{Approved, Target};
use crate::connect::tool_filter::ToolFilter;
use entry::Entry;
use variables::Variables;

const LARGEST_FILE: u64 = 10 << 20;
/// Claude Desktop and most others; VS Code's `mcp.json`; VS Code's `settings.json`.
const PLACES: [&str; 3] = ["/mcpServers", "/servers", "/mcp/servers"];

/// The servers in `file` that are switched on, in its order. A bad entry spoils only itself.
pub fn read(file: &Path) -> Result<Vec<Target>> {
    let shown = file.display();
    let json = parse(file).with_context(|| format!("cannot read {shown}"))?;
    let lists: Vec<_> =
        PLACES.iter().filter_map(|place| json.pointer(place)?.as_object()).collect();
    ensure!(
        lists.iter().any(|list| !list.is_empty()),
        r#"{shown} lists no servers. It should look like {{"mcpServers": {{"NAME": {{"command": "…"}}}}}}"#
    );
    let variables = Variables::for_config(file)?;
    let targets = lists.into_iter().flatten().filter_map(|(name, entry)| {
        let target = Entry::new(entry, &variables).and_then(|entry| target(name, &entry, &json));
        target.unwrap_or_else(|why| {
            let why = common::describe(&why);
            Some(Target {
                name: name.clone(),
                address: Err(format!("its entry in {shown} is not usable: {why}")),
                approved: Approved::Only(HashSet::new()),
                tools: ToolFilter::default(),
            })
        })
    });
    Ok(targets.collect())
}

fn parse(file: &Path) -> Result<Value> {
    ensure!(file.metadata()?.len() <= LARGEST_FILE, "it is larger than 10 MiB");
    let bytes = std::fs::read(file)?;
    // This also drops a byte order mark, and reads the UTF-16 that PowerShell's `>` writes.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    // With JSON5's escapes, "C:\xyz" would lose its backslash instead of being an error.
    let syntax = ParseOptions { allow_extended_string_escapes: false, ..ParseOptions::default() };
    jsonc_parser::parse_to_serde_value(&text, &syntax).map_err(|error| {
        match error.to_string().contains("escape") {
            true => anyhow!(r"{error}. In a Windows path, write each \ as \\ or /"),
            false => anyhow!("{error}"),
        }
    })
}

/// `None` if the server is switched off.
fn target(name: &str, entry: &Entry, file: &Value) -> Result<Option<Target>> {
    if !restrictions::is_switched_on(name, entry, file)? {
        return Ok(None);
    }
    restrictions::refuse_sandbox(entry)?;
    let target = Target {
        name: name.to_owned(),
        tools: restrictions::tool_filter(name, entry, file)?,
        address: Ok(address::read(entry)?),
        approved: Approved::Only(
            HashSet::deserialize(entry.get("autoApprove")).unwrap_or_default(),
        ),
    };
    for field in entry.unknown_fields() {
        output::warning(format_args!("{name}: `{field}` is not a known field, and has no effect"));
    }
    Ok(Some(target))
}
