//! A real MCP server for the learner's client to start, which records what it is asked.
//!
//! It lives inside the check. The child process that the client starts, `exercises/stand_in.rs`,
//! only carries lines.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::Program;

pub struct StandIn {
    program: String,
    port: String,
    script: Script,
    _task: JoinSet<()>,
}

/// From a tool's name and arguments to its text, or to its tool error.
type Answer = dyn Fn(&str, &Value) -> Result<String, String> + Send + Sync;

#[derive(Clone)]
struct Script {
    tools: Vec<Tool>,
    answer: Arc<Answer>,
    calls: Arc<Mutex<Vec<Value>>>,
}

/// A tool with one parameter, a string.
pub fn tool(name: &str, parameter: &str) -> Tool {
    let schema = rmcp::object!({
        "type": "object",
        "properties": { parameter: { "type": "string", "description": "Any text." } },
        "required": [parameter],
        "additionalProperties": false,
    });
    Tool::new(name.to_owned(), format!("Runs {name} on a {parameter}."), schema)
}

impl Program {
    /// Starts a server with these tools, for this program to connect to.
    pub async fn stand_in(
        &self,
        tools: impl Into<Vec<Tool>>,
        answer: impl Fn(&str, &Value) -> Result<String, String> + Send + Sync + 'static,
    ) -> Result<StandIn> {
        let script =
            Script { tools: tools.into(), answer: Arc::new(answer), calls: Arc::default() };
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let port = listener.local_addr()?.port().to_string();
        let (mut task, served) = (JoinSet::new(), script.clone());
        task.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                if let Ok(running) = served.clone().serve(socket).await {
                    let _ = running.waiting().await;
                }
            }
        });
        let program = self.built.stand_in.display().to_string();
        Ok(StandIn { program, port, script, _task: task })
    }
}

impl StandIn {
    /// The program and arguments that start it.
    pub fn command(&self) -> [&str; 2] {
        [&self.program, &self.port]
    }

    /// Each tool as `tools/list` gives it.
    pub fn tools(&self) -> Value {
        json!(self.script.tools)
    }

    /// Each call so far, as `[name, arguments]`.
    pub fn calls(&self) -> Value {
        json!(*self.script.calls.lock().expect("no holder panics"))
    }
}

impl ServerHandler for Script {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, arguments) = (request.name, json!(request.arguments));
        self.calls.lock().expect("no holder panics").push(json!([name, arguments]));
        if !self.tools.iter().any(|tool| tool.name == name) {
            return Err(ErrorData::invalid_params(format!("there is no tool {name}"), None));
        }
        Ok(match (self.answer)(&name, &arguments) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]).into(),
        })
    }
}
