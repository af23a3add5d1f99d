//! A server that asks the user for a name before it books a ticket.

use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;
use rmcp::handler::server::tool::InputResponses;
use rmcp::{ServiceExt, model::*, tool, tool_router};

#[derive(Default)]
struct BoxOffice {
    booked: AtomicU32,
}

#[tool_router(server_handler)]
impl BoxOffice {
    /// Book a ticket. The user is asked whose name to put on it.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn book_ticket(&self, InputResponses(answers): InputResponses) -> CallToolResponse {
        // TODO: this books a ticket on both runs, whatever the user says.
        let number = self.booked.fetch_add(1, Ordering::Relaxed) + 1;
        let Some(answer) = answers.and_then(|mut answers| answers.remove("who")) else {
            return question();
        };
        let name = answer["content"]["name"].as_str().unwrap_or_default();
        done(format!("Ticket {number} for {name}."))
    }
}

/// A result that says "ask the user this, and call me again".
fn question() -> CallToolResponse {
    let form = ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: "Whose name goes on the ticket?".to_owned(),
        requested_schema: ElicitationSchema::builder().required_string("name").build_unchecked(),
    };
    let questions = [("who".to_owned(), InputRequest::Elicitation(ElicitRequest::new(form)))];
    InputRequiredResult::from_input_requests(questions.into()).into()
}

fn done(text: String) -> CallToolResponse {
    CallToolResult::success(vec![ContentBlock::text(text)]).into()
}

#[tokio::main]
async fn main() -> Result<()> {
    BoxOffice::default().serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
