//! `list`, `call` and `read`, which need no model. Here the user picks the tool, so nothing
//! waits for approval.

use std::io::{self, Write};

use anyhow::{Context, Result, bail};
use bmi_time::ToolSource;
use common::{show, text};
use serde::Serialize;
use serde_json::json;

use crate::arguments;
use crate::catalogue::{Catalogue, find};
use crate::client::Servers;

pub async fn list(servers: &mut Servers, json: bool) -> Result<()> {
    let catalogues = servers.ask_each(Catalogue::of).await?;
    if json {
        let failed = servers.down.iter().map(|(name, why)| json!({ "name": name, "error": why }));
        return print_json(&json!({ "servers": catalogues, "failed": Vec::from_iter(failed) }));
    }
    for catalogue in catalogues {
        catalogue.show_heading();
        for (kind, rows) in [
            ("tools", catalogue.tool_rows()),
            ("resources", catalogue.resource_rows()),
            ("prompts", catalogue.prompt_rows()),
        ] {
            if !rows.is_empty() {
                show::out(show::DIM, format_args!(" {kind}"));
                show::table(rows);
            }
        }
    }
    Ok(())
}

pub async fn call(servers: &mut Servers, name: &str, words: &[String], json: bool) -> Result<()> {
    let tools = servers.list().await?;
    let found = find("tool", name, &tools, |known| (&known.server, &known.tool.name))?;
    let arguments = arguments::parse(words, &found.tool.input_schema)?;
    let result = servers.named(&found.server)?.call(&found.tool.name, arguments).await?;
    if json {
        print_json(&result)?;
    }
    match result.is_error {
        Some(true) => bail!("the tool {name} failed: {}", text::result(&result)),
        _ if json => Ok(()),
        _ => print(&text::result(&result)),
    }
}

pub async fn read(servers: &Servers, uri: &str, json: bool) -> Result<()> {
    let resource = servers.read(uri).await?;
    if json { print_json(&resource) } else { print(&text::resource(&resource.contents)) }
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    print(&serde_json::to_string(value)?)
}

/// A script must learn of a full disk. A reader that has seen enough (`| head`) is no failure.
fn print(text: &str) -> Result<()> {
    let text = show::clean(text);
    match writeln!(io::stdout(), "{}", text.strip_suffix('\n').unwrap_or(&text)) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}
