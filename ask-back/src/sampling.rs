//! Answers a server's sampling request by asking the model.

use async_openai::{Client, config::OpenAIConfig};
use common::show;
use rmcp::ErrorData;
use rmcp::model::{CreateMessageRequestParams, CreateMessageResult, SamplingMessage};
use serde_json::{Value, json};

/// The server names a limit, but the user pays.
const MAX_TOKENS: u32 = 2000;

/// The model sees the server's messages alone, never the user's own conversation.
pub async fn ask_model(
    openai: &Client<OpenAIConfig>,
    model: &str,
    request: &CreateMessageRequestParams,
) -> Result<CreateMessageResult, ErrorData> {
    let max_tokens = request.max_tokens.clamp(1, MAX_TOKENS);
    let body = json!({ "model": model, "messages": messages(request)?, "max_tokens": max_tokens });
    let reply: Value = openai.chat().create_byot(body).await.map_err(model_failed)?;

    let choice = &reply["choices"][0];
    let text = choice["message"]["content"].as_str().unwrap_or_default();
    let stop_reason = if choice["finish_reason"] == "length" { "maxTokens" } else { "endTurn" };
    let result = CreateMessageResult::new(SamplingMessage::assistant_text(text), model.to_owned());
    Ok(result.with_stop_reason(stop_reason))
}

/// All that the model will be told, as its API takes it.
pub fn messages(request: &CreateMessageRequestParams) -> Result<Vec<Value>, ErrorData> {
    let system = request.system_prompt.iter();
    let mut messages =
        Vec::from_iter(system.map(|text| json!({ "role": "system", "content": text })));
    for message in &request.messages {
        let texts: Option<Vec<&str>> =
            message.content.iter().map(|block| Some(block.as_text()?.text.as_str())).collect();
        let texts = texts
            .ok_or_else(|| ErrorData::invalid_params("this client samples text only", None))?;
        messages.push(json!({ "role": message.role, "content": texts.join("\n") }));
    }
    Ok(messages)
}

/// The reason can describe the user's account, so it goes to the user and not to the server.
pub fn model_failed(error: impl Into<anyhow::Error>) -> ErrorData {
    show::warning(common::describe(&error.into()));
    ErrorData::internal_error("the client's model failed", None)
}
