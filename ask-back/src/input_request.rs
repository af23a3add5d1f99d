//! Gets a question to the client. How it travels depends on the client's version of MCP.
//!
//! - Up to 2025-11-25 the server sends a request of its own, in the middle of the call.
//! - Since 2026-07-28 a server sends no requests. The call ends with an `input_required` result
//!   that holds the question, and the client repeats the call with the answer attached.

use rmcp::handler::server::tool::InputResponses;
use rmcp::model::{InputRequest, InputRequests, InputRequiredResult};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde::de::DeserializeOwned;
use serde_json::json;

/// The question's name. A tool that asks one question after another needs a name for each, and
/// must carry the earlier answers in `requestState`.
const KEY: &str = "question";

pub enum Asked<T> {
    Answered(T),
    /// The tool must return this. It then runs again from the top, with the answer.
    InputRequired(InputRequiredResult),
}

pub async fn ask<T: DeserializeOwned>(
    question: InputRequest,
    InputResponses(responses): InputResponses,
    context: RequestContext<RoleServer>,
) -> Result<Asked<T>, ErrorData> {
    let is_current = context.protocol_version().is_some_and(|version| !version.has_initialize());
    let answer = if is_current {
        let Some(answer) = responses.and_then(|mut responses| responses.remove(KEY)) else {
            let questions = InputRequests::from([(KEY.to_owned(), question)]);
            return Ok(Asked::InputRequired(InputRequiredResult::from_input_requests(questions)));
        };
        answer
    } else {
        // The question is the same JSON either way. Here it travels as a request.
        let request = serde_json::from_value(json!(question)).map_err(no_answer)?;
        let answer = context.ct.run_until_cancelled(context.peer.send_request(request)).await;
        json!(answer.ok_or_else(|| no_answer("the call was cancelled"))?.map_err(no_answer)?)
    };
    serde_json::from_value(answer).map(Asked::Answered).map_err(|error| {
        ErrorData::invalid_params(format!("the answer does not fit the question: {error}"), None)
    })
}

fn no_answer(reason: impl std::fmt::Display) -> ErrorData {
    ErrorData::internal_error(format!("the client did not answer: {reason}"), None)
}
