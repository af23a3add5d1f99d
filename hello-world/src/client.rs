//! The client: start the server, see what it offers, call it, and close.

use std::env;

use anyhow::Result;
use common::{ClientOptions, show};
use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation, JsonObject,
    ProtocolVersion,
};
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientLifecycleMode, ClientServiceExt, Peer, RoleClient, ServiceError, object};
use tokio::process::Command;

pub async fn run(name: &str, a: f64, b: f64, options: &ClientOptions) -> Result<()> {
    show::title(
        "Lesson 1: hello-world",
        "A server offers tools. A client asks what they are, and calls them.",
    );

    show::step(
        "Start the server",
        "It is a child process. Its stdin and stdout are the transport.",
    );
    show::line("$ hello-world server");
    let mut command = Command::new(env::current_exe()?);
    // A child would inherit every variable, your keys included. It gets only these.
    let variables = ["PATH", "HOME", "SYSTEMROOT", "RUST_LOG"].into_iter();
    let variables = variables.filter_map(|name| Some((name, env::var_os(name)?)));
    command.arg("server").env_clear().envs(variables);
    let transport = TokioChildProcess::new(command)?;

    show::step("Connect", "The two sides agree on a version of the protocol.");
    let me = Implementation::new("hello-world-client", env!("CARGO_PKG_VERSION"));
    let me = ClientConfig::new(ClientCapabilities::default(), me);
    // The current protocol, or the older one if the server knows no other.
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    // Optional: these two lines are the course's --protocol, --wire, --diagram and --timeout.
    let (me, lifecycle) = options.pin_protocol(me, lifecycle);
    let transport = options.watch("server", transport);
    let client = me.serve_with_lifecycle(transport, lifecycle).await?;
    show::server(client.peer_info());

    show::step("List the tools", "Each has a name, a description and a schema for its arguments.");
    show::tools(&client.list_all_tools().await?);

    show::step("Call hello", "Its argument is optional: first without it, then with it.");
    call(&client, "hello", object!({})).await?;
    call(&client, "hello", object!({ "text": name })).await?;

    show::step("Call plus_tool", "The sum is worked out in the other process.");
    call(&client, "plus_tool", object!({ "a": a, "b": b })).await?;

    show::step("Close", "The client closes the server's stdin, and the server exits.");
    client.cancel().await?;

    show::next(&[
        ("cargo run -p hello-world -- --wire", "see the messages themselves"),
        ("cargo run -p hello-world -- Ada 15 8", "use your own values"),
        ("cargo course exercise", "write a tool yourself"),
        ("cargo run -p calculator", "lesson 2"),
    ]);
    Ok(())
}

/// Calls a tool, and shows the call and its result.
async fn call(
    client: &Peer<RoleClient>,
    tool: &'static str,
    arguments: JsonObject,
) -> Result<(), ServiceError> {
    show::call(tool, &arguments);
    let request = CallToolRequestParams::new(tool).with_arguments(arguments);
    show::result(&client.call_tool(request).await?);
    Ok(())
}
