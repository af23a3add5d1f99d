//! `list`, `call` and `read`, which need no model. Here the user picks the tool, so nothing
//! waits for approval.

use anyhow::{Result, bail};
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
    if result.is_error == Some(true) {
        bail!("the tool {name} failed: {}", text::result(&result));
    }
    if !json {
        print_text(&text::result(&result));
    }
    Ok(())
}

pub async fn read(servers: &Servers, uri: &str, json: bool) -> Result<()> {
    let resource = servers.read(uri).await?;
    if json {
        return print_json(&resource);
    }
    print_text(&text::resource(&resource.contents));
    Ok(())
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    print_text(&serde_json::to_string(value)?);
    Ok(())
}

fn print_text(text: &str) {
    show::print(text);
    if !text.ends_with('\n') {
        show::print("\n");
    }
}
