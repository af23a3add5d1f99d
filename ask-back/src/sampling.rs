//! Answers a server's sampling request with the configured model.

use std::sync::Arc;

use anyhow::Result;
use common::show;
use llm::{Message, Model, Settings};
use rmcp::ErrorData;
use rmcp::model::{CreateMessageRequestParams, CreateMessageResult, Role, SamplingMessage};
use tokio::sync::OnceCell;

/// The server names a limit, but the user pays.
const MOST_TOKENS: u32 = 2000;

/// The model, started when it is first needed, so that a run without it needs no settings.
#[derive(Clone, Default)]
pub struct LazyModel(Arc<OnceCell<Model>>);

impl LazyModel {
    pub async fn get(&self) -> Result<&Model> {
        let start = || async {
            let model = Model::start(Settings::load()?).await?;
            show::note(format_args!("   model: {}", model.describe()));
            Ok(model)
        };
        self.0.get_or_try_init(start).await
    }

    /// The model sees the server's messages alone, never the user's own conversation.
    pub async fn sample(
        &self,
        request: CreateMessageRequestParams,
    ) -> Result<CreateMessageResult, ErrorData> {
        let mut messages = Vec::from_iter(request.system_prompt.map(Message::System));
        for message in &request.messages {
            let text = text_of(message)
                .ok_or_else(|| ErrorData::invalid_params("this client samples text only", None))?;
            messages.push(if message.role == Role::User {
                Message::User(text)
            } else {
                Message::assistant(text)
            });
        }
        // The reason can describe the user's account, so it goes to the user and not the server.
        let failed = |error| {
            show::warning(common::describe(&error));
            ErrorData::internal_error("the client's model failed", None)
        };
        let model = self.get().await.map_err(failed)?;
        let limit = request.max_tokens.clamp(1, MOST_TOKENS);
        let turn = model.complete(&messages, Some(limit)).await.map_err(failed)?;
        let reply = SamplingMessage::assistant_text(common::secrets::redact(&turn.text));
        let stop_reason = if turn.cut { "maxTokens" } else { "endTurn" };
        Ok(CreateMessageResult::new(reply, model.name().to_owned()).with_stop_reason(stop_reason))
    }
}

/// A message's text, unless it holds anything else.
pub fn text_of(message: &SamplingMessage) -> Option<String> {
    let blocks = message.content.iter().map(|block| Some(block.as_text()?.text.as_str()));
    Some(blocks.collect::<Option<Vec<_>>>()?.join("\n"))
}

/// Everything that the model would be told, for the user to read.
pub fn transcript(request: &CreateMessageRequestParams) -> String {
    let system = request.system_prompt.iter().map(|text| format!("(system) {text}"));
    let messages = request
        .messages
        .iter()
        .map(|message| text_of(message).unwrap_or_else(|| "[not text]".to_owned()));
    system.chain(messages).collect::<Vec<_>>().join("\n")
}
