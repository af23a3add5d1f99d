//! Turns a server's bytes into a message. rmcp skips what it cannot read in silence, so the
//! client would wait in vain.

use std::fmt::Display;

use common::NO_ANSWER;
use rmcp::ErrorData;
use rmcp::model::{JsonObject, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerRequest};

use crate::tool_result;

/// The same as rmcp's limit on its own transports.
pub const LARGEST_MESSAGE: usize = 16 << 20;
pub const NOT_UTF8: &str =
    "it is not UTF-8 text, which MCP requires. Set the server's encoding to UTF-8";
/// Each `{` that is tried as the start of a message costs a parse.
const MOST_STARTS: usize = 8;

/// The message in `bytes`. A reply that cannot be read becomes an error for its request.
/// `None` is for text that was not meant as a message, such as a banner or a stray `print`.
pub fn decode(bytes: &mut [u8]) -> Option<ServerJsonRpcMessage> {
    parse(bytes).map_or_else(|why| Some(unreadable(reply_id(bytes)?, why)), Some)
}

pub fn parse(bytes: &mut [u8]) -> Result<ServerJsonRpcMessage, String> {
    replace_lone_surrogates(bytes);
    message(bytes).or_else(|error| {
        // What was printed without a line break ends up in front of the next message.
        let starts = (1..bytes.len()).filter(|&at| bytes[at] == b'{').take(MOST_STARTS);
        let mut messages = starts.filter_map(|at| message(&bytes[at..]).ok());
        messages.find(|found| !is_our_request(found)).ok_or_else(|| match str::from_utf8(bytes) {
            Ok(_) => error.to_string(),
            Err(_) => NOT_UTF8.to_owned(),
        })
    })
}

fn message(json: &[u8]) -> serde_json::Result<ServerJsonRpcMessage> {
    let mut message = serde_json::from_slice(json).or_else(|_| {
        // Go and Java write an unused field as `null`, such as `error` beside a result.
        let mut fields: JsonObject = serde_json::from_slice(json)?;
        fields.retain(|_, value| !value.is_null());
        serde_json::from_value(fields.into())
    })?;
    if let JsonRpcMessage::Response(response) = &mut message {
        tool_result::keep_whole(&mut response.result, json);
    }
    Ok(message)
}

/// An error to hand to rmcp in place of the reply to request `id`.
pub fn unreadable(id: RequestId, why: impl Display) -> ServerJsonRpcMessage {
    let why = output::translate(&why.to_string());
    let why = format!("the server's reply cannot be read: {why}");
    JsonRpcMessage::error(ErrorData::new(NO_ANSWER, why, None), Some(id))
}

pub fn too_large() -> String {
    format!("it is larger than {} MiB. Ask for less", LARGEST_MESSAGE >> 20)
}

/// Why an event of a stream cannot be read.
pub fn unreadable_event(error: &sse_stream::Error) -> String {
    output::translate(&match error {
        sse_stream::Error::Utf8Parse(_) => NOT_UTF8.to_owned(),
        other => other.to_string(),
    })
}

/// The id of text that was meant as a reply. It stands before the payload, or after it.
pub fn reply_id(bytes: &[u8]) -> Option<RequestId> {
    const ID: &str = "\"id\":";
    let text = String::from_utf8_lossy(bytes.trim_ascii());
    let payload = ["\"result\":", "\"error\":"].iter().filter_map(|key| text.find(key)).min()?;
    let is_reply = text.starts_with('{')
        && text.contains("\"jsonrpc\":")
        && !text[..payload].contains("\"method\":");
    let at = text[..payload].find(ID).or_else(|| text.rfind(ID)).filter(|_| is_reply)?;
    let digits = text[at + ID.len()..].split([',', '}']).next()?;
    digits.trim().parse().ok().map(RequestId::Number)
}

/// A request that no server sends is our own, which the server has logged.
fn is_our_request(message: &ServerJsonRpcMessage) -> bool {
    let JsonRpcMessage::Request(asked) = message else { return false };
    matches!(asked.request, ServerRequest::CustomRequest(_))
}

/// JavaScript can cut an emoji in half, and writes the half as `\ud83d`. No Rust string can
/// hold that, so it becomes U+FFFD.
fn replace_lone_surrogates(json: &mut [u8]) {
    let mut at = 0;
    while let Some(offset) = json.iter().skip(at).position(|&byte| byte == b'\\') {
        at += offset;
        at += match (escape_at(json, at), escape_at(json, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                json[at..at + 6].copy_from_slice(br"\ufffd");
                6
            }
            // The backslash and what it escapes, which may be another backslash.
            _ => 2,
        };
    }
}

/// The number in a `\uXXXX` that starts at `at`.
fn escape_at(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + 6)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
