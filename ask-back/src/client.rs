//! The client: it says what it can be asked, and answers. rmcp calls the same two methods
//! whichever generation of the protocol the question came by.

use anyhow::Result;
use common::{ClientOptions, ServerCommand, show};
use rmcp::model::*;
use rmcp::service::{RequestContext, RunningService};
use rmcp::{ClientHandler, RoleClient, object};
use serde_json::json;

use crate::sampling::LazyModel;
use crate::{form, terminal};

#[derive(Clone)]
struct Answerer {
    identity: ClientConfig,
    model: LazyModel,
}

impl ClientHandler for Answerer {
    fn get_info(&self) -> ClientConfig {
        willing_to_answer(self.identity.clone())
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        if terminal::is_there() {
            return form::fill_in("the server", request).await;
        }
        let sample = json!({ "name": "Ferris" });
        show::line(format_args!("The server asks: {}", form::message(&request)));
        show::line(format_args!("There is no terminal, so the sample answer is used: {sample}"));
        Ok(ElicitResult::new(ElicitationAction::Accept).with_content(sample))
    }

    async fn create_message(
        &self,
        request: CreateMessageRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<CreateMessageResult, ErrorData> {
        // This server is our own. For anyone else's, ask the user first, as lesson 7 does.
        show::line(format_args!(
            "The server asks the model: {}",
            crate::sampling::transcript(&request)
        ));
        self.model.sample(request).await
    }
}

/// A server may ask only for what the client has announced.
pub fn willing_to_answer(mut identity: ClientConfig) -> ClientConfig {
    identity.capabilities.elicitation =
        Some(ElicitationCapability::new().with_form(Default::default()));
    identity.capabilities.sampling = Some(SamplingCapability::default());
    identity
}

pub async fn run(options: &ClientOptions) -> Result<()> {
    show::title("Lesson 6: ask-back", "So far only the client has asked. A tool can ask back.");
    let server = ServerCommand::this_program(["server"])?;
    let identity = options.identity("ask-back-client");

    show::step("Connect", "This client announces two capabilities: elicitation and sampling.");
    let model = LazyModel::default();
    let me = Answerer { identity: identity.clone(), model: model.clone() };
    let client = server.connect(me, options).await?;
    show::server(client.peer_info());

    show::step("Elicitation", "A value is missing, so the tool asks the user, who may say no.");
    call(&client, "greet", object!({})).await?;

    show::step("A client that cannot be asked", "The tool says so, rather than wait for ever.");
    let plain = server.connect(identity, options).await?;
    call(&plain, "greet", object!({})).await?;
    plain.cancel().await?;

    show::step(
        "Sampling",
        "The tool borrows the client's model. This is deprecated since 2026-07-28:\n\
         a new server calls a model's API itself, as lesson 3 does.",
    );
    model.get().await?;
    call(&client, "write_sentence", object!({ "topic": "crabs" })).await?;
    client.cancel().await?;

    show::next(&[
        ("cargo run -p ask-back -- --wire", "the question comes as a result"),
        ("cargo run -p ask-back -- --wire --protocol 2025-11-25", "and here as a request"),
        ("cargo run -p mcp-chat", "lesson 7"),
    ]);
    Ok(())
}

/// Unlike lesson 1's, this takes the whole client: a bare `Peer` does not know the handler, so
/// it cannot answer an `input_required` result and repeat the call.
async fn call(
    client: &RunningService<RoleClient, impl ClientHandler>,
    tool: &'static str,
    arguments: JsonObject,
) -> Result<()> {
    show::call(tool, &arguments);
    let request = CallToolRequestParams::new(tool).with_arguments(arguments);
    show::result(&client.call_tool(request).await?);
    Ok(())
}
