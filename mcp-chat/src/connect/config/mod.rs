//! `mcp.json`: the servers that desktop hosts and editors are set up with.

mod variables;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use common::{ServerCommand, secrets};
use jsonc_parser::ParseOptions;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;
use serde_json::Value;

use crate::connect::target::{Address, Approved, Target};
use variables::Variables;

const LARGEST_FILE: u64 = 10 << 20;
/// Claude Desktop and Cursor; VS Code's `mcp.json`; VS Code's `settings.json`.
const PLACES: [&str; 3] = ["/mcpServers", "/servers", "/mcp/servers"];

/// The servers in `file`, in its order. A bad entry spoils only itself.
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
    let entries = lists.into_iter().flatten();
    let enabled =
        entries.filter(|(_, entry)| entry["disabled"] != true && entry["enabled"] != false);
    let targets = enabled.map(|(name, entry)| Target {
        name: name.clone(),
        address: address(entry, &variables)
            .map_err(|why| format!("its entry in {shown} is not usable: {why:#}")),
        approved: Approved::Only(HashSet::deserialize(&entry["autoApprove"]).unwrap_or_default()),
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
        let hint = match error.to_string().contains("escape") {
            true => r". In a Windows path, write each \ as \\ or /",
            false => "",
        };
        anyhow::anyhow!("{error}{hint}")
    })
}

fn address(entry: &Value, variables: &Variables) -> Result<Address> {
    // No message quotes a value, since it may be a key.
    let text = |value: &Value, what: &str| match value {
        Value::String(text) => variables.expand(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => bail!("`{what}` must be text in quotes"),
    };
    let field = |name: &str| match &entry[name] {
        Value::Null => Ok(None),
        value => text(value, name).map(|text| Some(text).filter(|text| !text.is_empty())),
    };
    let pairs = |name: &str| -> Result<Vec<(String, String)>> {
        let pairs = Option::<BTreeMap<String, Value>>::deserialize(&entry[name]).ok();
        let pairs =
            pairs.with_context(|| format!(r#"`{name}` must look like {{"NAME": "value"}}"#))?;
        let set = pairs.into_iter().flatten().filter(|(_, value)| !value.is_null());
        set.map(|(name, value)| text(&value, &name).map(|value| (name, value))).collect()
    };

    if let Some(url) = field("url")?.or(field("serverUrl")?) {
        let url = net::client::parse_url(&url)?;
        return Ok(Address::Http {
            url,
            headers: headers(pairs("headers")?)?,
            sse: entry["type"] == "sse",
        });
    }
    let program = field("command")?.context("it needs a `command` or a `url`")?;
    ensure!(entry["envFile"].is_null(), "`envFile` is not supported: put the values in `env`");
    let command = match &entry["args"] {
        // Cursor allows the whole command line in `command`.
        Value::Null => ServerCommand::parse(&program)?,
        Value::Array(args) if args.is_empty() => ServerCommand::parse(&program)?,
        Value::Array(args) => ServerCommand::new(
            program,
            args.iter().map(|arg| text(arg, "args")).collect::<Result<Vec<_>>>()?,
        ),
        _ => bail!(r#"`args` must be a list, such as ["server"]"#),
    };
    Ok(Address::Stdio(ServerCommand {
        env: pairs("env")?,
        folder: field("cwd")?.map(Into::into),
        ..command
    }))
}

fn headers(pairs: Vec<(String, String)>) -> Result<HeaderMap> {
    let header = |(name, value): (String, String)| {
        secrets::hide_if_named_secret(&name, &value);
        let parsed = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value.trim()).ok());
        let (name, mut value) = parsed.with_context(|| {
            format!("the header `{name}` has a character that HTTP does not allow")
        })?;
        value.set_sensitive(true);
        Ok((name, value))
    };
    pairs.into_iter().map(header).collect()
}
