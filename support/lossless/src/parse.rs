//! From a line to a message.

use rmcp::model::{
    CallToolRequest, CallToolRequestMethod, ClientJsonRpcMessage, JsonRpcMessage,
    JsonRpcVersion2_0, RequestId,
};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// rmcp tries each kind of request in turn, and `tools/call` is the fourteenth. Nearly every
/// message is one, so it is tried first here. All else takes rmcp's way, errors included.
pub fn message(line: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    tool_call(line).or_else(|_| serde_json::from_slice(line))
}

fn tool_call(line: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code, reason = "the fields are there to be checked")]
    struct Envelope {
        jsonrpc: JsonRpcVersion2_0,
        id: RequestId,
        method: CallToolRequestMethod,
        params: IgnoredAny,
    }

    let Envelope { id, .. } = serde_json::from_slice(line)?;
    let call: CallToolRequest = serde_json::from_slice(line)?;
    Ok(JsonRpcMessage::request(call.into(), id))
}

/// The id of a request that cannot be read whole, so that its sender stops waiting.
pub fn request_id(line: &[u8]) -> Option<RequestId> {
    struct FirstId<'a>(&'a mut Option<RequestId>);

    impl<'de> serde::de::Visitor<'de> for FirstId<'_> {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: serde::de::MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
            while fields.next_key::<String>()?.is_some_and(|name| name != "id") {
                fields.next_value::<IgnoredAny>()?;
            }
            *self.0 = fields.next_value()?;
            Ok(())
        }
    }

    let mut id = None;
    // The rest of the line is known to be bad.
    let _ = serde::Deserializer::deserialize_map(
        &mut serde_json::Deserializer::from_slice(line),
        FirstId(&mut id),
    );
    id
}
