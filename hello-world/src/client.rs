//! The client: start the server, see what it offers, call it, and close.

use anyhow::Result;
use common::{ClientOptions, ServerCommand, show};
use rmcp::model::{CallToolRequestParams, JsonObject};
use rmcp::{ClientServiceExt, Peer, RoleClient, ServiceError, object};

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
    let transport = ServerCommand::this_program(["server"])?.start(options)?;

    show::step("Connect", "The two sides agree on a version of the protocol.");
    let me = options.identity("hello-world-client");
    let client = me.serve_with_lifecycle(transport, options.lifecycle()).await?;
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
pub async fn call(
    client: &Peer<RoleClient>,
    tool: &'static str,
    arguments: JsonObject,
) -> Result<(), ServiceError> {
    show::call(tool, &arguments);
    let request = CallToolRequestParams::new(tool).with_arguments(arguments);
    show::result(&client.call_tool(request).await?);
    Ok(())
}
