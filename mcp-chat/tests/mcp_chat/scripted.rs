//! Drives `examples/scripted_server.rs`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::example;

pub struct Scripted(TempDir);

impl Scripted {
    /// Unless `script` says otherwise, the server has one tool, `t`, which answers "ok".
    pub fn new(mut script: Value) -> Self {
        let defaults = json!({
            "initialize": [initialize(None)],
            "tools/list": [{ "tools": [tool("t")] }],
            "tools/call": [text_result("ok")],
        });
        for (method, results) in defaults.as_object().unwrap() {
            script.as_object_mut().unwrap().entry(method).or_insert(results.clone());
        }
        let server = Self(tempfile::tempdir().unwrap());
        fs::write(server.file("script.json"), script.to_string()).unwrap();
        server
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a config that has this server as `name`, with `entry` added. Gives its path.
    pub fn config(&self, name: &str, mut entry: Value) -> String {
        let more = entry["args"].as_array().cloned().unwrap_or_default();
        entry["args"] = [json!(self.file("script.json"))].into_iter().chain(more).collect();
        entry["command"] = json!(example("scripted_server"));
        let file = self.file("mcp.json");
        fs::write(&file, json!({ "mcpServers": { name: entry } }).to_string()).unwrap();
        file.display().to_string()
    }

    pub fn plain_config(&self) -> String {
        self.config("s", json!({}))
    }

    /// The `params` of each request for `method` so far.
    pub fn received(&self, method: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.file("script.log")).unwrap();
        let requests = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        requests
            .filter(|request| request["method"] == method)
            .map(|r| r["params"].clone())
            .collect()
    }
}

pub fn initialize(instructions: Option<&str>) -> Value {
    json!({
        "protocolVersion": "2025-11-25",
        "capabilities": { "tools": {}, "resources": {} },
        "serverInfo": { "name": "scripted", "version": "1" },
        "instructions": instructions,
    })
}

pub fn tool(name: &str) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object" } })
}

pub fn text_result(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}
