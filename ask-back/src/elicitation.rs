//! Answers a server's elicitation request by asking the user.

use common::show;
use rmcp::ErrorData;
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::json;
use terminal::Dialog;
use terminal::form::{self, Outcome};

/// The user must know which server is asking, and be able to review the answer or say no.
pub async fn ask_user(
    server: &str,
    request: ElicitRequestParams,
) -> Result<ElicitResult, ErrorData> {
    let ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } = request
    else {
        return Err(ErrorData::invalid_params("this client fills in forms only", None));
    };
    let mut dialog = Dialog::open().await;
    dialog.tell(show::BOLD, &format!("{server} asks:"));
    dialog.quote(&message);
    Ok(match form::fill_in(&mut dialog, &json!(requested_schema)).await {
        Outcome::Accepted(values) => {
            ElicitResult::new(ElicitationAction::Accept).with_content(values.into())
        }
        Outcome::Declined => ElicitResult::new(ElicitationAction::Decline),
        Outcome::Cancelled => ElicitResult::new(ElicitationAction::Cancel),
    })
}
