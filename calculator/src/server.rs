//! The server: tools for a model to call, resources for an application to read, and a prompt
//! for a user to pick.

use std::sync::LazyLock;

use rmcp::handler::server::{tool::ToolRouter, wrapper::Parameters};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, schemars};
use rmcp::{prompt, prompt_handler, prompt_router, tool, tool_handler, tool_router};
use serde::Deserialize;
use serde_json::json;

use crate::files::Files;
use crate::number::Number;
use crate::resources::{self, API_DOCS, PI, TEMPLATES, TEXT};

#[derive(Deserialize, schemars::JsonSchema)]
struct Operands {
    /// The first number. Put it in quotes if it has more than 15 digits.
    a: Number,
    /// The second number.
    b: Number,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Problem {
    /// The problem to work through, such as "15 plus 8".
    problem: String,
}

#[derive(Clone, Default)]
pub struct Calculator {
    pub files: Files,
}

// `Err(String)` is a tool error: an ordinary result marked `isError`, which a model reads and
// can act on.
#[tool_router]
impl Calculator {
    /// Add two numbers: a plus b (加).
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn add(Parameters(Operands { a, b }): Parameters<Operands>) -> Result<String, String> {
        Ok(a.plus(b)?.to_string())
    }

    /// Subtract b from a: a minus b (减).
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn subtract(Parameters(Operands { a, b }): Parameters<Operands>) -> Result<String, String> {
        Ok(a.minus(b)?.to_string())
    }

    /// Multiply two numbers: a times b (乘).
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn multiply(Parameters(Operands { a, b }): Parameters<Operands>) -> Result<String, String> {
        Ok(a.times(b)?.to_string())
    }

    /// Divide a by b (除以). A quotient of more than 28 digits is rounded.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn divide(
        Parameters(Operands { a, b }): Parameters<Operands>,
    ) -> Result<CallToolResult, String> {
        let quotient = a.divided_by(b)?;
        let mut content = vec![ContentBlock::text(quotient.to_string())];
        if quotient.times(b) != Ok(a) {
            content.push(ContentBlock::text("(rounded)"));
        }
        Ok(CallToolResult::success(content))
    }
}

#[prompt_router]
impl Calculator {
    /// Work through a problem step by step, like a patient tutor.
    #[prompt]
    fn math_tutor(
        &self,
        Parameters(Problem { problem }): Parameters<Problem>,
    ) -> Vec<PromptMessage> {
        let text = format!(
            "You are a patient maths tutor. Use the tools for all arithmetic, and explain each step.\n\
             The problem: {problem}"
        );
        vec![PromptMessage::new_text(Role::User, text)]
    }
}

// Left to itself, rmcp builds the table of tools again for every call.
static TOOLS: LazyLock<ToolRouter<Calculator>> = LazyLock::new(Calculator::tool_router);

// rmcp has no macro for resources, so their methods are written out. `Err(ErrorData)` is a
// protocol error: the request itself was wrong, and there is no result.
#[tool_handler(router = TOOLS)]
#[prompt_handler]
impl ServerHandler for Calculator {
    fn get_info(&self) -> ServerConfig {
        // A client asks only for what the server announces here.
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_resources()
            .enable_prompts()
            .enable_completions()
            .build();
        ServerConfig::new(capabilities).with_server_info(Implementation::new(
            env!("CARGO_PKG_NAME"),
            env!("CARGO_PKG_VERSION"),
        ))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        // A fixed resource has a whole URI, which a client can read as it is.
        let pi = Resource::new(PI, "pi")
            .with_description("The ratio of a circle's circumference to its diameter.")
            .with_mime_type(TEXT);
        Ok(ListResourcesResult::with_all_items(vec![pi]))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let templates = TEMPLATES.map(|(uri, name, mime_type, description)| {
            ResourceTemplate::new(uri, name).with_description(description).with_mime_type(mime_type)
        });
        Ok(ListResourceTemplatesResult::with_all_items(templates.into()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let uri = request.uri;
        let contents = resources::read(&uri, &self.files).map_err(|why| {
            let message = format!("cannot read {uri}: {why}");
            ErrorData::resource_not_found(message, Some(json!({ "uri": uri })))
        })?;
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        let mut completion = CompletionInfo::default();
        let typed = &request.argument;
        if request.r#ref.as_resource_uri() == Some(API_DOCS) && typed.name == "version" {
            completion.values = vec!["v1".into(), "v2".into()];
            completion.values.retain(|version| version.starts_with(&typed.value));
        }
        Ok(CompleteResult::new(completion))
    }
}
