//! A real MCP server for the learner's client to start, which records what it is asked.
//!
//! It lives inside the check. The child process that the client starts only carries bytes.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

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

impl StandIn {
    /// Each tool is a name and the name of its one parameter, a string.
    pub async fn start(
        tools: &[(&str, &str)],
        answer: impl Fn(&str, &Value) -> Result<String, String> + Send + Sync + 'static,
    ) -> Result<Self> {
        let tools = tools.iter().map(|&(name, parameter)| {
            let schema = rmcp::object!({
                "type": "object",
                "properties": { parameter: { "type": "string" } },
                "required": [parameter],
            });
            Tool::new(name.to_owned(), format!("Runs {name} on a {parameter}."), schema)
        });
        let script =
            Script { tools: tools.collect(), answer: Arc::new(answer), calls: Arc::default() };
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
        let program = std::env::current_exe()?.display().to_string();
        Ok(Self { program, port, script, _task: task })
    }

    /// The program and arguments that start it.
    pub fn command(&self) -> [&str; 3] {
        [&self.program, "stand-in", &self.port]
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

/// The child process: joins its stdin and stdout to the stand-in at this port.
pub async fn relay(port: u16) -> Result<()> {
    let (mut from_check, mut to_check) =
        TcpStream::connect(("127.0.0.1", port)).await?.into_split();
    let (mut stdin, mut stdout) = rmcp::transport::stdio();
    // Either side leaving is the end, however abruptly it leaves.
    tokio::select! {
        _ = tokio::io::copy(&mut stdin, &mut to_check) => Ok(()),
        _ = tokio::io::copy(&mut from_check, &mut stdout) => Ok(()),
    }
}
