//! The server: two tools that cannot finish without asking the client for something.

use std::sync::LazyLock;

use rmcp::handler::server::{tool::ToolRouter, wrapper::Parameters};
use rmcp::model::{CallToolResponse, CallToolResult, ContentBlock};
use rmcp::{ServerHandler, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;

use crate::way_back::{Answer, WayBack};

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

pub struct AskBack;

// For a current client, a tool that asks runs twice: once to return the question, and again
// from the top with the answer. So ask first, and change things only afterwards.
#[tool_router]
impl AskBack {
    /// Greet the user. If no name is given, the user is asked for it.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn greet(
        Parameters(Greeting { name }): Parameters<Greeting>,
        client: WayBack,
    ) -> CallToolResponse {
        let answer = match name.filter(|name| !name.trim().is_empty()) {
            Some(name) => Ok(Answer::Accepted(Name { name })),
            None => client.ask_user("Who should I greet?").await,
        };
        match answer {
            Ok(Answer::Accepted(Name { name })) => done(format!("Hello, {name}!")),
            Ok(Answer::Declined) => done("Hello, stranger! (The user declined to give a name.)"),
            Ok(Answer::Cancelled) => done("Nobody was greeted: the user cancelled."),
            Err(not_yet) => *not_yet,
        }
    }

    /// Have the client's own model write one sentence about a topic.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn write_sentence(
        Parameters(Topic { topic }): Parameters<Topic>,
        client: WayBack,
    ) -> CallToolResponse {
        match client.ask_model(format!("Write one short sentence about: {topic}"), 200).await {
            Ok(sentence) => done(sentence),
            Err(not_yet) => *not_yet,
        }
    }
}

fn done(text: impl Into<String>) -> CallToolResponse {
    CallToolResult::success(vec![ContentBlock::text(text)]).into()
}

static TOOLS: LazyLock<ToolRouter<AskBack>> = LazyLock::new(AskBack::tool_router);

#[tool_handler(name = "ask-back", router = TOOLS)]
impl ServerHandler for AskBack {}
