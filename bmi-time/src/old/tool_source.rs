//! Where the loop gets its tools. Here that is one MCP server; lesson 7 puts many behind it.

use anyhow::Result;
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, JsonObject, Tool};
use rmcp::service::RunningService;
use rmcp::{ClientHandler, RoleClient};

/// A list comes in pages. rmcp stops at 64, which a server with small pages can exceed.
pub const MAX_PAGES: usize = 2000;

#[derive(Clone, Debug)]
pub struct ServerTool {
    /// Whose tool it is. Two servers may each have a tool of the same name.
    pub server: String,
    pub tool: Tool,
}

pub trait ToolSource {
    /// Asked once for each question, so the tools may change between questions.
    fn list(&mut self) -> impl Future<Output = Result<Vec<ServerTool>>>;

    /// A [`failure`] goes back to the model, which may try something else. `Err` ends the turn.
    fn call(
        &mut self,
        tool: &ServerTool,
        arguments: JsonObject,
    ) -> impl Future<Output = Result<CallToolResult>>;
}

/// A result that tells the model why its call came to nothing.
pub fn failure(reason: impl Into<String>) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(reason)])
}

impl<H: ClientHandler> ToolSource for RunningService<RoleClient, H> {
    async fn list(&mut self) -> Result<Vec<ServerTool>> {
        // A server need not have tools, and one that has none may refuse the question.
        if self.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) {
            return Ok(Vec::new());
        }
        let tools = self.list_all_tools_with_max_pages(MAX_PAGES).await?.items;
        Ok(tools.into_iter().map(|tool| ServerTool { server: String::new(), tool }).collect())
    }

    async fn call(&mut self, tool: &ServerTool, arguments: JsonObject) -> Result<CallToolResult> {
        let request = CallToolRequestParams::new(tool.tool.name.clone()).with_arguments(arguments);
        // The model can act on a server's refusal, but not on a server that has died.
        self.call_tool(request).await.or_else(|error| match common::refusal(&error) {
            Some(refusal) => Ok(failure(refusal.message.clone())),
            None => Err(error.into()),
        })
    }
}
