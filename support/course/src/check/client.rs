//! Talks to the learner's stdio server, through rmcp's client.

use anyhow::Result;
use common::{ClientOptions, text};
use rmcp::model::{ClientConfig, ServerResult};
use rmcp::service::RunningService;
use rmcp::{ClientServiceExt, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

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
        self.connect_with(arguments, json!({})).await
    }

    /// [`connect`](Self::connect), as a client that has these capabilities.
    pub async fn connect_with(&self, arguments: &[&str], can: Value) -> Result<Server<'_>> {
        let opening = self.sending("server/discover");
        let mut process = self.start(self.command(arguments))?;
        let options = ClientOptions::default();
        let mut me = options.identity("course");
        me.capabilities = serde_json::from_value(can)?;
        let pipes = process.pipes.take().expect("a new process has its pipes");
        match me.serve_with_lifecycle(pipes, options.lifecycle()).await {
            Ok(client) => Ok(Server { program: self, process, client }),
            Err(error) => Err(opening.showing(common::describe(&error.into())).failure(tr!(
                "an MCP server that answers on stdout",
                "一个在 stdout 上应答的 MCP 服务器"
            ))),
        }
    }

    /// For what rmcp's client would never send: makes the older handshake, sends these lines, and
    /// waits for the answer to the request with id 1. Its JSON is each message that came back.
    pub async fn speak(&self, lines: &[&str]) -> Result<Exchange> {
        let sent = self.sending(format!("initialize, then {}", lines.join(" ⏎ ")));
        let me = ClientOptions::default().identity("course");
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
        let json = json!(messages(&*process.output.wait_for(answered).await?));
        Ok(Exchange { got: json.to_string(), json, ..sent })
    }
}

impl Server<'_> {
    pub async fn request(&self, method: &str, params: Value) -> Result<Exchange> {
        let sent = self.program.sending(format!("{method} {params}"));
        let request = serde_json::from_value(json!({ "method": method, "params": params }))?;
        let (got, json) = match self.client.send_request(request).await {
            Ok(result) => (in_words(&result), serde_json::to_value(result)?),
            Err(ServiceError::McpError(error)) => {
                let (code, message) = (error.code.0, &error.message);
                let got = tr!("protocol error {code}: {message}", "协议错误 {code}：{message}");
                (got, json!({ "error": error }))
            }
            Err(error) => {
                let got = tr!("the program stopped ({error})", "程序已退出（{error}）");
                return Err(sent.showing(got).failure(tr!("an answer", "得到应答")));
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
            return Err(list.failure(tr!("a tool named {name}", "名为 {name} 的工具")));
        };
        Ok(Exchange { json: tool.clone(), ..list.showing(tool) })
    }

    /// Ends the conversation, and gives all that the server printed, as it printed it.
    pub async fn close(self) -> Result<Output> {
        self.program.sending(tr!("the end of its input", "输入结束（EOF）"));
        self.client.cancel().await?;
        Ok(self.process.finish().await?.1)
    }
}

impl Exchange {
    /// The first text of a resource, or of a tool's result that is no error.
    pub fn text(&self) -> Option<&str> {
        let first = &self.json.get("content").unwrap_or(&self.json["contents"])[0];
        first["text"].as_str().filter(|_| !self.is_tool_error())
    }

    pub fn expect_text(&self, text: &str) -> Result<()> {
        self.expect(self.text() == Some(text), tr!("the text {text:?}", "文本 {text:?}"))
    }

    pub fn expect_number(&self, number: f64) -> Result<()> {
        let got = self.text().and_then(|text| text.trim().parse().ok());
        self.expect(got == Some(number), tr!("the number {number}", "数字 {number}"))
    }

    pub fn is_tool_error(&self) -> bool {
        self.json["isError"] == true
    }

    pub fn is_protocol_error(&self) -> bool {
        self.json["error"].is_object()
    }
}

fn in_words(result: &ServerResult) -> String {
    let text = match result {
        ServerResult::CallToolResult(result) if result.is_error == Some(true) => {
            let text = text::result(result);
            return tr!("a tool error: {text:?}", "工具错误：{text:?}");
        }
        ServerResult::CallToolResult(result) => text::result(result),
        ServerResult::ReadResourceResult(result) => text::resource(&result.contents),
        ServerResult::ListToolsResult(list) => {
            let tools = list.tools.iter().map(text::signature).collect::<Vec<_>>().join(", ");
            return tr!("the tools [{tools}]", "工具列表 [{tools}]");
        }
        other => return json!(other).to_string(),
    };
    tr!("the text {text:?}", "文本 {text:?}")
}
