//! A stdio server with any number of tools and results of any size, for timing `mcp-chat`.

use anyhow::Result;
use serde_json::{Value, json};

pub fn serve(tools: usize) -> Result<()> {
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let result = match request["method"].as_str() {
            Some("initialize") => json!({
                "protocolVersion": "2025-11-25",
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "fixture", "version": "1" },
            })
            .to_string(),
            Some("tools/list") => {
                format!(r#"{{"tools":[{}]}}"#, Vec::from_iter((0..tools).map(tool)).join(","))
            }
            Some("tools/call") => {
                let bytes = request["params"]["arguments"]["bytes"].as_u64().unwrap_or_default();
                let text = ("x".repeat(99) + "\\n").repeat(bytes as usize / 100);
                format!(r#"{{"content":[{{"type":"text","text":"{text}"}}]}}"#)
            }
            _ => continue,
        };
        println!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, request["id"]);
    }
    Ok(())
}

fn tool(number: usize) -> String {
    format!(
        r#"{{"name":"tool_{number}","description":"Gives lines of text.","inputSchema":{{"type":"object","properties":{{"bytes":{{"type":"integer"}}}}}}}}"#
    )
}
