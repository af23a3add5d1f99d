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
        // The tool runs again from the top with the answer, so nothing may change before this.
        let Some(answer) = answers.and_then(|mut answers| answers.remove("who")) else {
            return question();
        };
        match (answer["action"].as_str(), answer["content"]["name"].as_str()) {
            (Some("accept"), Some(name)) => {
                let number = self.booked.fetch_add(1, Ordering::Relaxed) + 1;
                done(format!("Ticket {number} for {name}."))
            }
            (Some("decline"), _) => done("No ticket: the user declined.".to_owned()),
            (Some("cancel"), _) => done("No ticket: the user cancelled.".to_owned()),
            _ => question(),
        }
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
