//! The way back to the client, which depends on the client's age.
//!
//! - Up to 2025-11-25 the server sends a request of its own, in the middle of the call.
//! - Since 2026-07-28 a server sends no requests. The call ends with an `input_required` result
//!   that holds the question, and the client repeats the call with the answer attached.

use std::fmt::Display;

use rmcp::handler::server::{common::FromContextPart, tool::ToolCallContext};
use rmcp::model::*;
use rmcp::schemars::JsonSchema;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde::de::DeserializeOwned;

pub enum Answer<T> {
    Accepted(T),
    /// The user said no.
    Declined,
    /// The user closed the question without choosing.
    Cancelled,
}

/// What the tool must return instead of finishing: the question, or why it cannot be asked.
pub type NotYet = Box<CallToolResponse>;

/// Good for one question. A tool that asks two must carry the first answer in `requestState`.
pub struct WayBack {
    context: RequestContext<RoleServer>,
    answers: InputResponses,
}

impl WayBack {
    /// Elicitation: the client shows the user a form with the fields of `T`.
    pub async fn ask_user<T: JsonSchema + DeserializeOwned>(
        self,
        message: &str,
    ) -> Result<Answer<T>, NotYet> {
        if !self.capabilities().elicitation.is_some_and(|can| can.supports_form()) {
            return Err(tool_error(
                "this client cannot ask its user (it lacks the elicitation capability): pass the value as an argument",
            ));
        }
        let form = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: message.to_owned(),
            requested_schema: ElicitationSchema::from_type::<T>().map_err(tool_error)?,
        };
        let question = InputRequest::Elicitation(ElicitRequest::new(form));
        let reply: ElicitResult = self.ask("user", question).await?;
        Ok(match reply.action {
            ElicitationAction::Accept => Answer::Accepted(read(reply.content.unwrap_or_default())?),
            ElicitationAction::Decline => Answer::Declined,
            _ => Answer::Cancelled,
        })
    }

    /// Sampling: the client puts `prompt` to its model.
    pub async fn ask_model(self, prompt: String, max_tokens: u32) -> Result<String, NotYet> {
        if self.capabilities().sampling.is_none() {
            return Err(tool_error(
                "this client does not lend its model (it lacks the sampling capability)",
            ));
        }
        let request =
            CreateMessageRequestParams::new(vec![SamplingMessage::user_text(prompt)], max_tokens);
        let question = InputRequest::CreateMessage(CreateMessageRequest::new(request));
        let reply: CreateMessageResult = self.ask("model", question).await?;
        crate::sampling::text_of(&reply.message)
            .ok_or_else(|| tool_error("the client's model did not answer in text"))
    }

    /// The whole difference between the two generations.
    async fn ask<T: DeserializeOwned>(
        mut self,
        key: &str,
        question: InputRequest,
    ) -> Result<T, NotYet> {
        if self.context.protocol_version().is_some_and(|version| !version.has_initialize()) {
            return match self.answers.remove(key) {
                Some(answer) => read(answer),
                None => {
                    let questions = InputRequests::from([(key.to_owned(), question)]);
                    Err(Box::new(InputRequiredResult::from_input_requests(questions).into()))
                }
            };
        }
        // The question is the same JSON either way. Here it travels as a request.
        let request = read(serde_json::to_value(question).map_err(tool_error)?)?;
        let RequestContext { ct, peer, .. } = self.context;
        match ct.run_until_cancelled(peer.send_request(request)).await {
            Some(Ok(answer)) => read(serde_json::to_value(answer).map_err(tool_error)?),
            Some(Err(error)) => Err(tool_error(format!(
                "the client did not answer: {}",
                common::describe(&error.into())
            ))),
            None => Err(tool_error("the call was cancelled")),
        }
    }

    fn capabilities(&self) -> ClientCapabilities {
        self.context.client_capabilities().unwrap_or_default()
    }
}

/// Lets a tool take a `WayBack` as a parameter, as it takes `Parameters`.
impl<S> FromContextPart<ToolCallContext<'_, S>> for WayBack {
    fn from_context_part(call: &mut ToolCallContext<S>) -> Result<Self, ErrorData> {
        let answers = call.input_responses.take().unwrap_or_default();
        Ok(Self { context: call.request_context.clone(), answers })
    }
}

/// An answer is input like any other: the client may not have checked it against the schema.
fn read<T: DeserializeOwned>(json: serde_json::Value) -> Result<T, NotYet> {
    serde_json::from_value(json).map_err(|error| {
        tool_error(format!("the client's answer does not fit the question: {error}"))
    })
}

fn tool_error(why: impl Display) -> NotYet {
    Box::new(CallToolResult::error(vec![ContentBlock::text(why.to_string())]).into())
}
