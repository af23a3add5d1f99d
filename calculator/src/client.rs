//! The client: each thing that a server can offer, and the two ways that a request can fail.

use std::env;

use anyhow::Result;
use common::{ClientOptions, OwnValues, show, text};
use rmcp::model::*;
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceError, object};
use tokio::process::Command;

type Client = RunningService<RoleClient, ClientConfig>;

/// As in lesson 1: starts the server, and connects to it.
pub async fn connect(root: Option<&str>, options: &ClientOptions) -> Result<Client> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("server").args(root.map(|root| format!("--root={root}")));
    command.env_clear().envs(common::minimal_environment());
    let transport = options.watch("server", TokioChildProcess::new(command)?);

    let me = Implementation::new("calculator-client", env!("CARGO_PKG_VERSION"));
    let me = ClientConfig::new(ClientCapabilities::default(), me);
    let preferred_versions = vec![ProtocolVersion::LATEST];
    let legacy_version = Some(ProtocolVersion::LATEST_WITH_INITIALIZE);
    let lifecycle = ClientLifecycleMode::Auto { preferred_versions, legacy_version };
    let (me, lifecycle) = options.pin_protocol(me, lifecycle);
    Ok(me.serve_with_lifecycle(transport, lifecycle).await?)
}

/// Only what the learner asked for: the arithmetic, a resource, or both.
pub async fn try_values(client: &Client, own: OwnValues<'_>) -> Result<()> {
    if let Some([a, b]) = own.numbers {
        calculate(client, a, b).await?;
    }
    if let Some(uri) = own.word {
        read(client, uri).await?;
    }
    Ok(())
}

pub async fn tour(client: &Client) -> Result<()> {
    show::title(
        "Lesson 2: calculator",
        "A server can offer three things: tools, resources and prompts.",
    );

    show::step("Connect", "As in lesson 1.");
    show::server(client.peer_info());

    show::step("Tools", "Actions that a model chooses. Numbers in quotes keep every digit.");
    calculate(client, "0.1", "0.2").await?;

    show::step(
        "A tool error",
        "The tool ran, and its result says why it failed. A model can try again.",
    );
    call(client, "divide", object!({ "a": 1, "b": 0 })).await?;

    show::step("Protocol errors", "The request itself was wrong, so there is no result at all.");
    call(client, "square_root", object!({ "a": 9 })).await?;
    read(client, "user://99").await?;

    show::step(
        "Resources",
        "Data that an application reads by URI. A template has blanks to fill.",
    );
    let fixed = client.list_all_resources().await?.into_iter();
    let templates = client.list_all_resource_templates().await?.into_iter();
    let rows = fixed
        .map(|r| (r.uri, r.description))
        .chain(templates.map(|t| (t.uri_template, t.description)));
    show::table(rows.map(|(uri, description)| (uri, description.unwrap_or_default())));
    for uri in
        ["math://pi", "greeting://张三", "user://1", "product://books/42", "file://docs/readme.txt"]
    {
        read(client, uri).await?;
    }

    show::step("Completion", "The server suggests values for a blank, as an editor would.");
    show::sent("docs://api/{version}, version = v…");
    let versions = client.complete_resource_simple("docs://api/{version}", "version", "v").await?;
    show::received(versions.join(", "));

    show::step("A prompt", "Ready-made messages that a user picks, to start a conversation.");
    let arguments = object!({ "problem": "What is 0.1 plus 0.2?" });
    show::call("math_tutor", &arguments);
    let request = GetPromptRequestParams::new("math_tutor").with_arguments(arguments);
    for message in client.get_prompt(request).await?.messages {
        show::received(text::block(&message.content));
    }

    show::next(&[
        ("cargo run -p calculator -- 22 7 user://2", "use your own values"),
        ("cargo run -p bmi-time", "lesson 3: a model picks the tools"),
    ]);
    Ok(())
}

async fn calculate(client: &Client, a: &str, b: &str) -> Result<()> {
    for tool in ["add", "subtract", "multiply", "divide"] {
        call(client, tool, object!({ "a": a, "b": b })).await?;
    }
    Ok(())
}

async fn call(client: &Client, tool: &'static str, arguments: JsonObject) -> Result<()> {
    show::call(tool, &arguments);
    match client.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments)).await {
        // A tool error is `Ok` too, with `is_error` set.
        Ok(result) => show::result(&result),
        Err(error) => show_protocol_error(error)?,
    }
    Ok(())
}

async fn read(client: &Client, uri: &str) -> Result<()> {
    show::sent(uri);
    match client.read_resource(ReadResourceRequestParams::new(uri)).await {
        Ok(resource) => show::received(text::resource(&resource.contents)),
        Err(error) => show_protocol_error(error)?,
    }
    Ok(())
}

/// After a protocol error the connection is fine, so the lesson goes on.
fn show_protocol_error(error: ServiceError) -> Result<(), ServiceError> {
    match error {
        // `NO_ANSWER` is not from the server: it is the course's --timeout.
        ServiceError::McpError(error) if error.code != common::NO_ANSWER => {
            show::failed(format!("protocol error {}: {}", error.code.0, error.message));
            Ok(())
        }
        error => Err(error),
    }
}
