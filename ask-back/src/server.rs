//! The server: two tools that cannot finish without asking the client for something.

// 2026-07-28 deprecates sampling, but servers still use it.
#![allow(deprecated)]

use rmcp::handler::server::{tool::InputResponses, wrapper::Parameters};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, schemars, tool, tool_router};
use serde::Deserialize;

use crate::input_request::{Asked, ask};

#[derive(Deserialize, schemars::JsonSchema)]
struct Greeting {
    /// Who to greet. Leave it out, and the user is asked.
    name: Option<String>,
}

// The form that the user sees. Never ask for a password or a key this way.
#[derive(Deserialize, schemars::JsonSchema)]
struct Name {
    /// Your name
    name: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Topic {
    /// What the sentence should be about.
    topic: String,
}

#[derive(Clone)]
pub struct AskBack;

// For a current client, a tool that asks runs twice: once to return the question, and again
// from the top with the answer. So ask first, and change things only afterwards.
#[tool_router(server_handler)]
impl AskBack {
    /// Greet the user. If no name is given, the user is asked for it.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn greet(
        Parameters(Greeting { name }): Parameters<Greeting>,
        responses: InputResponses,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if let Some(name) = name.filter(|name| !name.trim().is_empty()) {
            return Ok(success(format!("Hello, {name}!")));
        }
        let client = context.client_capabilities().unwrap_or_default();
        if !client.elicitation.is_some_and(|elicitation| elicitation.supports_form()) {
            let required = ClientCapabilities::builder().enable_elicitation().build();
            return Err(ErrorData::missing_required_client_capability(required));
        }
        let form = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: "Who should I greet?".to_owned(),
            requested_schema: ElicitationSchema::from_type::<Name>().expect("a flat struct"),
        };
        let question = InputRequest::Elicitation(ElicitRequest::new(form));
        let answer: ElicitResult = match ask(question, responses, context).await? {
            Asked::Answered(answer) => answer,
            Asked::InputRequired(result) => return Ok(result.into()),
        };
        // An answer is input like any other: the client may not have checked it.
        Ok(match (answer.action, serde_json::from_value(answer.content.unwrap_or_default())) {
            (ElicitationAction::Accept, Ok(Name { name })) => success(format!("Hello, {name}!")),
            (ElicitationAction::Accept, Err(_)) => failure("the answer does not fit the form"),
            (ElicitationAction::Decline, _) => success("Hello, stranger! (The user declined.)"),
            _ => success("Nobody was greeted: the user cancelled."),
        })
    }

    /// Have the client's own model write one sentence about a topic.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn write_sentence(
        Parameters(Topic { topic }): Parameters<Topic>,
        responses: InputResponses,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if context.client_capabilities().unwrap_or_default().sampling.is_none() {
            let required = ClientCapabilities::builder().enable_sampling().build();
            return Err(ErrorData::missing_required_client_capability(required));
        }
        let prompt = SamplingMessage::user_text(format!("Write one short sentence about: {topic}"));
        let request = CreateMessageRequestParams::new(vec![prompt], 200);
        let question = InputRequest::CreateMessage(CreateMessageRequest::new(request));
        let answer: CreateMessageResult = match ask(question, responses, context).await? {
            Asked::Answered(answer) => answer,
            Asked::InputRequired(result) => return Ok(result.into()),
        };
        Ok(match answer.message.content.iter().find_map(|block| block.as_text()) {
            Some(sentence) => success(&sentence.text),
            None => failure("the client's model did not answer in text"),
        })
    }
}

fn success(text: impl Into<String>) -> CallToolResponse {
    CallToolResult::success(vec![ContentBlock::text(text)]).into()
}

fn failure(reason: &str) -> CallToolResponse {
    CallToolResult::error(vec![ContentBlock::text(reason)]).into()
}
