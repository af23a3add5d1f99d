//! `list`, `call` and `read`, which need no model. Here the user picks the tool, so nothing
//! waits for approval.

use std::io::{IsTerminal, stdout};

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use common::{show, text};
use rmcp::model::ResourceContents::BlobResourceContents;
use serde_json::{Value, json};

use crate::arguments;
use crate::catalogue::{Catalogue, find};
use crate::client::Servers;

pub async fn list(servers: &mut Servers, json: bool) -> Result<()> {
    let catalogues = servers.ask_each(Catalogue::of).await?;
    if json {
        let failed = servers
            .down
            .iter()
            .map(|(name, why)| json!({ "name": name, "error": output::clean(why) }));
        print_json(json!({ "servers": catalogues, "failed": Vec::from_iter(failed) }));
        return Ok(());
    }
    for catalogue in catalogues {
        catalogue.show_heading();
        if let Some(instructions) = &catalogue.instructions {
            show::out(show::DIM, " instructions");
            output::out_untranslated(
                show::PLAIN,
                format!("   {}", instructions.replace('\n', "\n   ")),
            );
        }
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
    let tools = servers.tools().await?;
    let (server, tool) = find("tool", name, &tools, |(server, tool)| (server, &tool.name))?;
    let arguments = arguments::parse(words, &tool.input_schema)?;
    let result = servers.named(server)?.call(tool, arguments).await?;
    if json {
        print_json(json!(result));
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
    match &resource.contents[..] {
        _ if json => print_json(json!(resource)),
        [BlobResourceContents { blob, .. }] if !stdout().is_terminal() => {
            // Some encoders break their lines.
            let bytes = BASE64.decode(blob.replace(['\r', '\n'], ""));
            output::data_bytes(&bytes.context("the resource's `blob` is not base64")?);
        }
        parts => {
            if parts.len() > 1 {
                show::warning(format_args!("{uri} has several parts: --json keeps each one whole"));
            }
            print_text(&text::resource(parts));
        }
    }
    Ok(())
}

pub(crate) fn print_json(value: Value) {
    output::data(&format!("{value}\n"));
}

/// A pipe or a file gets the same bytes. Only a terminal gets a last line break, for its prompt.
fn print_text(text: &str) {
    output::data(text);
    if stdout().is_terminal() && !text.ends_with('\n') {
        output::data("\n");
    }
}
