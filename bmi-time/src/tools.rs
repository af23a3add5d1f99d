//! Between MCP and a model's API: a tool goes to the model, a call comes back, and its result
//! goes to the model again.

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ContentBlock, JsonObject, ResourceContents, Tool,
};
use rmcp::service::RunningService;
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde_json::{Value, json};

/// About 5,000 tokens of English. One huge result must not fill the model's whole context.
pub const MAX_RESULT_CHARS: usize = 20_000;

/// Where the loop gets its tools. Implement it to join several servers, or to ask the user first.
pub trait Tools {
    fn list(&mut self) -> impl Future<Output = Result<Vec<Tool>>>;

    /// A [`failure`] goes back to the model, which may try something else. `Err` ends the loop.
    fn call(
        &mut self,
        request: CallToolRequestParams,
    ) -> impl Future<Output = Result<CallToolResult>>;
}

/// An rmcp client, connected to one server.
impl<H: ClientHandler> Tools for RunningService<RoleClient, H> {
    async fn list(&mut self) -> Result<Vec<Tool>> {
        // A server need not have tools, and one that has none may refuse the question.
        if self.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) {
            return Ok(Vec::new());
        }
        Ok(self.list_all_tools().await?)
    }

    async fn call(&mut self, request: CallToolRequestParams) -> Result<CallToolResult> {
        match self.call_tool(request).await {
            // The model can act on a server's refusal, but not on a server that has died.
            Err(ServiceError::McpError(refusal)) => Ok(failure(refusal.message)),
            result => Ok(result?),
        }
    }
}

/// The model's wish to run a tool. Neither the name nor the arguments can be trusted.
pub struct Call {
    /// A call in prompt mode has none.
    pub id: Option<String>,
    pub name: String,
    /// JSON, if the model wrote it well.
    pub arguments: String,
}

/// A tool as the API describes it. MCP's `inputSchema` is the API's `parameters`.
pub fn as_function(tool: &Tool) -> Value {
    let mut parameters = JsonObject::clone(&tool.input_schema);
    // Some providers refuse the first field, and some need the second even if it is empty.
    parameters.retain(|field, _| field != "$schema");
    parameters.entry("properties").or_insert(json!({}));
    let description = tool.description.as_deref().unwrap_or_default();
    let function =
        json!({ "name": tool.name, "description": description, "parameters": parameters });
    json!({ "type": "function", "function": function })
}

/// The calls in a model's message. Broken arguments become `{}` in the message itself, because
/// a provider refuses a history that holds them, although its own model wrote them.
pub fn read_calls(message: &mut Value) -> Vec<Call> {
    let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let calls = calls.filter(|call| call["function"].is_object()).map(|call| {
        let (id, function) = (Some(text(&call["id"])), &mut call["function"]);
        let (name, arguments) = (text(&function["name"]), text(&function["arguments"]));
        if serde_json::from_str::<JsonObject>(&arguments).is_err() {
            function["arguments"] = json!("{}");
        }
        Call { id, name, arguments }
    });
    calls.collect()
}

/// A model can write broken JSON, or name a tool that does not exist. Then nothing runs.
pub async fn run(
    name: &str,
    arguments: &str,
    tools: &[Tool],
    server: &mut impl Tools,
) -> Result<CallToolResult> {
    let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
    let Ok(arguments) = serde_json::from_str(arguments) else {
        return Ok(failure(format!("The arguments must be one valid JSON object: {arguments}")));
    };
    let names: Vec<&str> = tools.iter().map(|tool| &*tool.name).collect();
    if !names.contains(&name) {
        let names = names.join(", ");
        return Ok(failure(format!("There is no tool named {name:?}. The tools are: [{names}]")));
    }
    server.call(CallToolRequestParams::new(name.to_owned()).with_arguments(arguments)).await
}

/// A result that tells the model why its call came to nothing.
pub fn failure(reason: impl Into<String>) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(reason)])
}

/// A result as the one string that the API takes.
pub fn result_text(result: &CallToolResult) -> String {
    let mut parts = Vec::from_iter(result.content.iter().map(|block| match block {
        ContentBlock::Text(block) => block.text.clone(),
        ContentBlock::Image(image) => format!("[{}, not shown as text]", image.mime_type),
        ContentBlock::Audio(audio) => format!("[{}, not shown as text]", audio.mime_type),
        ContentBlock::Resource(embedded) => match &embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text.clone(),
            _ => "[a binary resource, not shown as text]".to_owned(),
        },
        link => json!(link).to_string(),
    }));
    // A server that sends structured content usually repeats it as text.
    if result.content.iter().all(|block| block.as_text().is_none()) {
        parts.extend(result.structured_content.as_ref().map(Value::to_string));
    }
    match (result.is_error, parts.join("\n")) {
        // The API has no flag for a failed call, so the text has to say it.
        (Some(true), text) => shorten(&format!("Error: {text}")),
        (_, text) if text.is_empty() => "(The tool ran, and returned nothing.)".to_owned(),
        (_, text) => shorten(&text),
    }
}

pub fn shorten(text: &str) -> String {
    let Some((end, _)) = text.char_indices().nth(MAX_RESULT_CHARS) else {
        return text.to_owned();
    };
    let (kept, rest) = text.split_at(end);
    format!("{kept}\n[Cut here: {} more characters were left out.]", rest.chars().count())
}
