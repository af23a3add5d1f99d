//! The client: it announces what it can be asked, and answers. rmcp calls the same two methods
//! whichever generation of the protocol the question came by.

use std::env;

use anyhow::Result;
use common::{ClientOptions, show};
use rmcp::model::*;
use rmcp::service::{RequestContext, RunningService};
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientHandler, ClientLifecycleMode, ClientServiceExt, RoleClient, object};
use serde_json::json;
use tokio::process::Command;

use crate::{elicitation, sampling};

struct AsksUser(ClientConfig);

impl ClientHandler for AsksUser {
    /// A server may ask only for what the client has announced.
    fn get_info(&self) -> ClientConfig {
        let mut me = self.0.clone();
        me.capabilities.elicitation =
            Some(ElicitationCapability::new().with_form(Default::default()));
        me
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        if terminal::is_terminal() {
            return elicitation::ask_user("ask-back", request).await;
        }
        let sample = json!({ "name": "Ferris" });
        show::line(format_args!("There is no terminal, so the sample answer is used: {sample}"));
        Ok(ElicitResult::new(ElicitationAction::Accept).with_content(sample))
    }
}

struct AsksModel(ClientConfig, llm::Provider);

impl ClientHandler for AsksModel {
    fn get_info(&self) -> ClientConfig {
        let mut me = self.0.clone();
        me.capabilities.sampling = Some(SamplingCapability::default());
        me
    }

    async fn create_message(
        &self,
        request: CreateMessageRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<CreateMessageResult, ErrorData> {
        // This server is our own. For anyone else's, ask the user first, as lesson 7 does.
        let messages = json!(sampling::messages(&request)?);
        show::line(format_args!("The server asks the model: {messages}"));
        sampling::ask_model(&self.1.client(), self.1.model(), &request).await
    }
}

pub async fn run(options: &ClientOptions) -> Result<()> {
    show::title("Lesson 6: ask-back", "So far only the client has asked. A tool can ask back.");

    show::step("Elicitation", "A value is missing, so the tool asks the user, who may say no.");
    call(connect(AsksUser, options).await?, "greet", object!({})).await?;

    show::step("A client that cannot be asked", "The server names the capability that it needs.");
    call(connect(|me| me, options).await?, "greet", object!({})).await?;

    show::step(
        "Sampling",
        "The tool borrows the client's model. This is deprecated since 2026-07-28:\n\
         a new server calls a model's API itself, as lesson 3 does.",
    );
    let provider = llm::connect().await?;
    let client = connect(|me| AsksModel(me, provider), options).await?;
    call(client, "write_sentence", object!({ "topic": output::translate("crabs") })).await?;

    show::next(&[
        ("cargo run -p ask-back -- --wire", "the question comes as a result"),
        ("cargo run -p ask-back -- --wire --protocol 2025-11-25", "and here as a request"),
        ("cargo run -p mcp-chat", "lesson 7"),
    ]);
    Ok(())
}

/// As in lesson 1, with a handler of our own around the `ClientConfig`.
async fn connect<H: ClientHandler>(
    handler: impl FnOnce(ClientConfig) -> H,
    options: &ClientOptions,
) -> Result<RunningService<RoleClient, H>> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("server").env_clear().envs(common::minimal_environment());
    let transport = options.watch("server", TokioChildProcess::new(command)?);
    let me = Implementation::new("ask-back-client", env!("CARGO_PKG_VERSION"));
    let me = ClientConfig::new(ClientCapabilities::default(), me);
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    let (me, lifecycle) = options.pin_protocol(me, lifecycle);
    Ok(handler(me).serve_with_lifecycle(transport, lifecycle).await?)
}

/// Makes one call, and closes. It takes the whole client: a bare `Peer` does not know the
/// handler, so it cannot answer an `input_required` result and repeat the call.
async fn call(
    client: RunningService<RoleClient, impl ClientHandler>,
    tool: &'static str,
    arguments: JsonObject,
) -> Result<()> {
    show::call(tool, &arguments);
    match client.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments)).await {
        Ok(result) => show::result(&result),
        Err(rmcp::ServiceError::McpError(ErrorData { code, message, data: Some(data) }))
            if code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY =>
        {
            show::failed(format_args!("protocol error {}: {message} {data}", code.0));
        }
        Err(error) => return Err(error.into()),
    }
    client.cancel().await?;
    Ok(())
}
