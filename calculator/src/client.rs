//! The client: each thing that a server can offer, and the two ways that a request can fail.

use anyhow::Result;
use common::{ClientOptions, ServerCommand, show, text};
use hello_world::client::call;
use rmcp::model::{GetPromptRequestParams, ReadResourceRequestParams};
use rmcp::{Peer, RoleClient, ServiceError, object};

pub async fn run(
    server: ServerCommand,
    [a, b]: [&str; 2],
    uris: &[&str],
    options: &ClientOptions,
) -> Result<()> {
    show::title(
        "Lesson 2: calculator",
        "A server can offer three things: tools, resources and prompts.",
    );

    show::step("Connect", "Lesson 1's first two steps, in one call.");
    let client = server.connect(options.identity("calculator-client"), options).await?;
    show::server(client.peer_info());

    show::step("Tools", "Actions that a model chooses. Numbers in quotes keep every digit.");
    for tool in ["add", "subtract", "multiply", "divide"] {
        call(&client, tool, object!({ "a": a, "b": b })).await?;
    }

    show::step(
        "A tool error",
        "The tool ran, and its result says why it failed. A model can try again.",
    );
    call(&client, "divide", object!({ "a": 1, "b": 0 })).await?;

    show::step("Protocol errors", "The request itself was wrong, so there is no result at all.");
    show_refusal(call(&client, "square_root", object!({ "a": 9 })).await)?;
    show_refusal(read(&client, "user://99").await)?;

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
    for uri in uris {
        show_refusal(read(&client, uri).await)?;
    }

    show::step("Completion", "The server suggests values for a blank, as an editor would.");
    show::sent("docs://api/{version}, with \"v\" typed");
    let versions = client.complete_resource_simple("docs://api/{version}", "version", "v").await?;
    show::received(versions.join(", "));

    show::step("A prompt", "Ready-made messages that a user picks, to start a conversation.");
    let arguments = object!({ "problem": format!("What is {a} plus {b}?") });
    show::call("math_tutor", &arguments);
    let request = GetPromptRequestParams::new("math_tutor").with_arguments(arguments);
    for message in client.get_prompt(request).await?.messages {
        show::received(text::block(&message.content));
    }

    client.cancel().await?;
    show::next(&[
        ("cargo run -p calculator -- 22 7 user://2", "use your own values"),
        ("cargo run -p bmi-time", "lesson 3: a model picks the tools"),
    ]);
    Ok(())
}

async fn read(client: &Peer<RoleClient>, uri: &str) -> Result<(), ServiceError> {
    show::sent(uri);
    let resource = client.read_resource(ReadResourceRequestParams::new(uri)).await?;
    show::received(text::resource(&resource.contents));
    Ok(())
}

/// A protocol error is `Err`, but the connection is fine, so the lesson goes on.
fn show_refusal(outcome: Result<(), ServiceError>) -> Result<(), ServiceError> {
    match outcome.as_ref().err().and_then(common::refusal) {
        Some(error) => show::failed(format!("protocol error {}: {}", error.code.0, error.message)),
        None => outcome?,
    }
    Ok(())
}
