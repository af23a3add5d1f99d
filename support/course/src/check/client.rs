//! Talks to the learner's stdio server, through rmcp's client.

use anyhow::Result;
use common::text;
use rmcp::model::{
    ClientCapabilities, ClientConfig, Implementation, ProtocolVersion, ServerResult,
};
use rmcp::service::RunningService;
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::{Exchange, Program, items};
use crate::process::{Output, Process};

pub struct Server<'a> {
    program: &'a Program,
    process: Process,
    client: RunningService<RoleClient, ClientConfig>,
}

impl Program {
    /// Starts it as a stdio server, and connects.
    pub async fn connect(&self, arguments: &[&str]) -> Result<Server<'_>> {
        self.connect_with(self.command(arguments), json!({})).await
    }

    /// [`connect`](Self::connect), with this command and as a client with these capabilities.
    pub async fn connect_with(&self, command: Command, capabilities: Value) -> Result<Server<'_>> {
        let opening = self.sending("server/discover");
        let mut process = self.start(command)?;
        let me = identity(serde_json::from_value(capabilities)?);
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let pipes = process.pipes.take().expect("a new process has its pipes");
        match unless_spoiled(&process, &opening, me.serve_with_lifecycle(pipes, lifecycle)).await? {
            Ok(client) => Ok(Server { program: self, process, client }),
            Err(error) => Err(opening
                .showing(common::describe(&error.into()))
                .failure(tr!("an MCP server that answers on stdout"))),
        }
    }

    /// For what rmcp's client would never send: makes the older handshake, sends these lines, and
    /// waits for the answer to the request with id 1. Its JSON is each message that came back.
    pub async fn speak(&self, lines: &[&str]) -> Result<Exchange> {
        let sent = self.sending(format!("initialize, then {}", lines.join(" ⏎ ")));
        let mut me = identity(ClientCapabilities::default());
        me.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        let opening = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": me });
        let opened = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        let mut process = self.start(self.command(&[]))?;
        let (_, stdin) = process.pipes.as_mut().expect("a new process has its pipes");
        // If it has gone already, the missing answer says so.
        let text = format!("{opening}\n{opened}\n{}\n", lines.join("\n"));
        let _ = stdin.write_all(text.as_bytes()).await;

        let messages = |output: &Output| -> Vec<Value> {
            let all =
                output.stdout().lines().flat_map(serde_json::from_str).collect::<Vec<Value>>();
            all.into_iter().filter(|message| message["id"] != 0).collect()
        };
        let answered = |it: &Output| it.ended() || messages(it).iter().any(|it| it["id"] == 1);
        let mut output = process.output.clone();
        let heard = unless_spoiled(&process, &sent, output.wait_for(answered)).await??;
        let json = json!(messages(&heard));
        Ok(Exchange { got: json.to_string(), json, ..sent })
    }
}

impl Server<'_> {
    pub async fn request(&self, method: &str, params: Value) -> Result<Exchange> {
        let sent = self.program.sending(format!("{method} {params}"));
        let request = serde_json::from_value(json!({ "method": method, "params": params }))?;
        let reply = unless_spoiled(&self.process, &sent, self.client.send_request(request)).await?;
        let (got, json) = match reply {
            Ok(result) => (in_words(&result), serde_json::to_value(result)?),
            Err(ServiceError::McpError(error)) => {
                let (code, message) = (error.code.0, &error.message);
                let got = tr!("protocol error {code}: {message}");
                (got, json!({ "error": error }))
            }
            Err(error) => {
                let got = tr!("the program stopped ({error})");
                return Err(sent.showing(got).failure(tr!("an answer")));
            }
        };
        Ok(Exchange { got, json, ..sent })
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Exchange> {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments })).await
    }

    pub async fn read(&self, uri: &str) -> Result<Exchange> {
        self.request("resources/read", json!({ "uri": uri })).await
    }

    /// Fails the check unless this tool is listed. The exchange's JSON is the tool's entry.
    pub async fn tool(&self, name: &str) -> Result<Exchange> {
        let list = self.request("tools/list", json!({})).await?;
        let tools = items(&list.json["tools"]);
        let Some(tool) = tools.iter().find(|tool| tool["name"] == name) else {
            return Err(list.failure(tr!("a tool named {name}")));
        };
        Ok(Exchange { json: tool.clone(), ..list.showing(tool) })
    }

    /// Ends the conversation, and gives all that the server printed, as it printed it.
    pub async fn close(self) -> Result<Output> {
        let sent = self.program.sending(tr!("the end of its input"));
        self.client.cancel().await?;
        let (_, output) = self.process.finish().await?;
        // With `stdio_pipes` on Linux, a `print!` shows only now. Elsewhere it spoils a reply.
        let stdout = output.stdout();
        let unfinished_line = stdout.rsplit('\n').next().unwrap_or_default();
        sent.showing(unfinished_line).expect(unfinished_line.trim().is_empty(), only_messages())?;
        Ok(output)
    }
}

impl Exchange {
    /// The first text of a resource, or of a tool's result that is no error.
    pub fn text(&self) -> Option<&str> {
        let first = &self.json.get("content").unwrap_or(&self.json["contents"])[0];
        first["text"].as_str().filter(|_| !self.is_tool_error())
    }

    pub fn expect_text(&self, text: &str) -> Result<()> {
        self.expect(self.text() == Some(text), tr!("the text {text:?}"))
    }

    pub fn expect_number(&self, number: f64) -> Result<()> {
        let got = self.text().and_then(|text| text.trim().parse().ok());
        self.expect(got == Some(number), tr!("the number {number}"))
    }

    /// Fails the check unless this is a tool error whose text has `word` in it, in any case.
    pub fn expect_tool_error(&self, word: &str) -> Result<()> {
        self.expect(self.is_tool_error(), tr!("a tool error: a result marked isError"))?;
        let text = self.json["content"][0]["text"].as_str().unwrap_or_default();
        self.expect(
            text.to_lowercase().contains(&word.to_lowercase()),
            tr!("an error message with \"{word}\" in it"),
        )
    }

    fn is_tool_error(&self) -> bool {
        self.json["isError"] == true
    }

    pub fn is_protocol_error(&self) -> bool {
        self.json["error"].is_object()
    }
}

fn identity(capabilities: ClientCapabilities) -> ClientConfig {
    ClientConfig::new(capabilities, Implementation::new("course", env!("CARGO_PKG_VERSION")))
}

/// Waits for `reply`, unless a `print!` has put text in front of it on the same line. A client
/// skips that whole line, so the reply would never come.
async fn unless_spoiled<T>(
    process: &Process,
    sent: &Exchange,
    reply: impl Future<Output = T>,
) -> Result<T> {
    let is_spoiled = |line: &str| {
        let (text, message) = line.split_at(line.find(r#"{"jsonrpc""#).unwrap_or(0));
        !text.trim().is_empty()
            && serde_json::from_str::<Value>(message).is_ok_and(|it| it["method"].is_null())
    };
    let mut output = process.output.clone();
    let spoiled = async { output.wait_for(|it| it.stdout().lines().any(is_spoiled)).await.is_ok() };
    tokio::select! {
        biased;
        true = spoiled => Err(sent
            .showing(tr!("an answer that no client can read"))
            .failure(only_messages())),
        reply = reply => Ok(reply),
    }
}

pub fn only_messages() -> String {
    tr!("only JSON-RPC messages on stdout")
}

fn in_words(result: &ServerResult) -> String {
    let text = match result {
        ServerResult::CallToolResult(result) if result.is_error == Some(true) => {
            let text = text::result(result);
            return tr!("a tool error: {text:?}");
        }
        ServerResult::CallToolResult(result) => text::result(result),
        ServerResult::ReadResourceResult(result) => text::resource(&result.contents),
        ServerResult::ListToolsResult(list) => {
            let tools = list.tools.iter().map(text::signature).collect::<Vec<_>>().join(", ");
            return tr!("the tools [{tools}]");
        }
        other => return json!(other).to_string(),
    };
    tr!("the text {text:?}")
}
