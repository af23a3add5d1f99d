//! What rmcp's types cannot hold of a tool's result is kept as text.

use rmcp::model::{CallToolResult, ContentBlock, ServerResult};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// `json` is the whole message that `result` was read from.
pub fn keep_whole(result: &mut ServerResult, json: &[u8]) {
    if let ServerResult::CustomResult(custom) = result
        && let Some(readable) = with_unknown_blocks_as_text(custom.0.clone())
    {
        output::warning(
            "a block of the result is one that MCP does not define, and is given as text",
        );
        *result = ServerResult::CallToolResult(readable);
    }
    if let ServerResult::CallToolResult(result) = result
        && result.structured_content.is_some()
    {
        keep_long_numbers(result, json);
    }
}

/// One block that rmcp cannot read would cost the whole result, of a tool that has already run.
fn with_unknown_blocks_as_text(mut result: Value) -> Option<CallToolResult> {
    for block in result.get_mut("content")?.as_array_mut()? {
        if ContentBlock::deserialize(&*block).is_err() {
            *block = json!(ContentBlock::text(block.to_string()));
        }
    }
    serde_json::from_value(result).ok()
}

/// rmcp holds structured content as a `Value`, which rounds a long number in silence.
fn keep_long_numbers(result: &mut CallToolResult, json: &[u8]) {
    #[derive(Deserialize)]
    struct Reply {
        result: Written,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Written {
        structured_content: Box<RawValue>,
    }
    let Ok(Reply { result: written }) = serde_json::from_slice(json) else { return };
    let exact = written.structured_content.get();
    if terminal::parse::check_numbers(exact).is_ok() {
        return;
    }
    output::warning(
        "a number in the result's structured content has too many digits, and is exact only in the result's text. The server should send it as a string",
    );
    // The specification asks a server to repeat it in a text block, and many do.
    let mut texts = result.content.iter().filter_map(ContentBlock::as_text);
    if !texts.any(|block| serde_json::from_str(&block.text).ok() == result.structured_content) {
        result.content.push(ContentBlock::text(exact));
    }
}
