//! The tools that the questions are asked with: three lessons' servers, and everyday tools that
//! no lesson has. Those are stand-ins, each with one fixed result.

use std::borrow::Cow;

use anyhow::Result;
use common::ClientOptions;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientConfig, ContentBlock,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, RunningService};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleClient, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;

pub type Client = RunningService<RoleClient, ClientConfig>;

pub async fn connect(server: &str, options: &ClientOptions) -> Result<Client> {
    match server {
        "hello-world" => in_process(hello_world::HelloWorld, options).await,
        "calculator" => in_process(calculator::Calculator::default(), options).await,
        "bmi-time" => in_process(bmi_time::BmiTime, options).await,
        other => in_process(Everyday::named(other)?, options).await,
    }
}

async fn in_process(server: impl ServerHandler, options: &ClientOptions) -> Result<Client> {
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    tokio::spawn(async { anyhow::Ok(server.serve(theirs).await?.waiting().await?) });
    let (read, write) = tokio::io::split(ours);
    let transport = options.watch("server", AsyncRwTransport::new_client(read, write));
    Ok(ClientConfig::default().serve(transport).await?)
}

#[derive(Deserialize)]
pub struct StandIn {
    server: String,
    #[serde(flatten)]
    pub tool: Tool,
    /// `{name}` stands for that argument.
    result: String,
}

pub struct Everyday(pub Vec<StandIn>);

impl Everyday {
    pub fn named(server: &str) -> Result<Self> {
        let tools = include_str!("everyday/tools.jsonl").lines().map(serde_json::from_str);
        let mut tools: Vec<StandIn> = tools.collect::<Result<_, _>>()?;
        tools.retain(|tool| tool.server == server);
        Ok(Self(tools))
    }
}

impl ServerHandler for Everyday {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.iter().map(|it| it.tool.clone()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.0.iter().find(|it| it.tool.name == request.name);
        let mut text = tool.ok_or(ErrorData::invalid_params("no such tool", None))?.result.clone();
        for (name, value) in request.arguments.iter().flatten() {
            let value = value.as_str().map_or_else(|| value.to_string().into(), Cow::from);
            text = text.replace(&format!("{{{name}}}"), &value);
        }
        Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into())
    }
}
