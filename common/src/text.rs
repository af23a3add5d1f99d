//! MCP's values as plain text, for a person or a model.

use rmcp::model::{
    CallToolResult, ContentBlock, JsonObject, ResourceContents, ServerPeerInfo, Tool,
};
use serde_json::Value;

pub use output::one_line;

/// `hello-world 0.1.0, speaking MCP 2026-07-28`
pub fn server(info: &ServerPeerInfo) -> String {
    let version = &info.protocol_version;
    output::translate(&match &info.server_info {
        Some(server) => format!("{} {}, speaking MCP {version}", server.name, server.version),
        None => format!("a server with no name, speaking MCP {version}"),
    })
}

/// `hello(text?)`: a tool's parameters, the optional ones marked.
pub fn signature(tool: &Tool) -> String {
    let schema = &tool.input_schema;
    let required = schema.get("required").and_then(Value::as_array);
    let properties = schema.get("properties").and_then(Value::as_object);
    let parameters: Vec<_> = (properties.into_iter().flat_map(JsonObject::keys))
        .map(|name| match required.is_some_and(|names| names.iter().any(|n| n == name)) {
            true => name.clone(),
            false => format!("{name}?"),
        })
        .collect();
    format!("{}({})", tool.name, parameters.join(", "))
}

/// `add(a = 1, b = 2)`
pub fn call(tool: &str, arguments: &JsonObject) -> String {
    let arguments: Vec<_> =
        (arguments.iter()).map(|(name, value)| format!("{name} = {value}")).collect();
    format!("{tool}({})", arguments.join(", "))
}

/// Every block of a result. The structured content stands in when no block is text.
pub fn result(result: &CallToolResult) -> String {
    let mut parts: Vec<_> = result.content.iter().map(block).collect();
    if result.content.iter().all(|block| block.as_text().is_none()) {
        parts.extend(result.structured_content.as_ref().map(Value::to_string));
    }
    parts.join("\n")
}

/// A block's text, or a note of what it holds instead.
pub fn block(block: &ContentBlock) -> String {
    match block {
        ContentBlock::Text(text) => text.text.clone(),
        ContentBlock::Image(image) => not_text(&image.mime_type, &image.data),
        ContentBlock::Audio(audio) => not_text(&audio.mime_type, &audio.data),
        ContentBlock::Resource(embedded) => resource(std::slice::from_ref(&embedded.resource)),
        ContentBlock::ResourceLink(link) => format!("[link to {}: {}]", link.name, link.uri),
        _ => "[content of an unknown kind]".to_owned(),
    }
}

/// A resource's text, or a note of what it holds instead.
pub fn resource(contents: &[ResourceContents]) -> String {
    let parts = contents.iter().map(|part| match part {
        ResourceContents::TextResourceContents { text, .. } => text.clone(),
        ResourceContents::BlobResourceContents { uri, mime_type, blob, .. } => {
            let kind = mime_type.as_deref().unwrap_or("binary data");
            not_text(&format!("{uri}: {kind}"), blob)
        }
        _ => "[content of an unknown kind]".to_owned(),
    });
    parts.collect::<Vec<_>>().join("\n")
}

fn not_text(kind: &str, base64: &str) -> String {
    let bytes = base64.trim_end_matches('=').len() * 3 / 4;
    format!("[{kind}, {bytes} bytes, not shown as text]")
}
