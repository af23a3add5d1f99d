//! A reply that cannot be read must fail its request at once, or the client would wait in vain.

use std::fmt::Display;

use rmcp::ErrorData;
use rmcp::model::{JsonRpcMessage, RequestId, ServerJsonRpcMessage};

use crate::deadline::NO_ANSWER;

/// An error to hand to rmcp in place of `text`, if that was meant as a reply.
pub fn unreadable_reply(text: &str, why: impl Display) -> Option<ServerJsonRpcMessage> {
    let id = reply_id(text.trim())?;
    let why = format!("the server's reply cannot be read: {why}. Ask for less, or mend the server");
    Some(JsonRpcMessage::error(ErrorData::new(NO_ANSWER, why, None), Some(id)))
}

/// The id of a line that was meant as a reply. It stands before the payload, or after it.
fn reply_id(line: &str) -> Option<RequestId> {
    const ID: &str = "\"id\":";
    let payload = ["\"result\":", "\"error\":"].iter().filter_map(|key| line.find(key)).min()?;
    let is_reply = line.starts_with('{')
        && line.contains("\"jsonrpc\":")
        && !line[..payload].contains("\"method\":");
    let at = line[..payload].find(ID).or_else(|| line.rfind(ID)).filter(|_| is_reply)?;
    let digits = line[at + ID.len()..].split([',', '}']).next()?;
    digits.trim().parse().ok().map(RequestId::Number)
}
