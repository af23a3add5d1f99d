//! The client: lesson 1's steps, with a URL where it had a child process.

use anyhow::{Result, anyhow};
use common::{ClientOptions, secrets, show};
use hello_world::client::call;
use net::{Cause, Failure};
use reqwest::{Url, header::HeaderMap};
use rmcp::model::{JsonObject, ProtocolVersion};
use rmcp::{ClientServiceExt, object};

use crate::SseClient;

pub fn title() {
    show::title(
        "Lesson 4: sse-demo",
        "A transport only carries messages. Swap it, and server and client stay the same.\n\
         HTTP+SSE is deprecated: a client lives on one open stream to one process, so a dropped\n\
         connection ends the session. Many servers still speak it. For a new one, see lesson 5.",
    );
}

pub async fn run(url: &Url, headers: HeaderMap, options: &ClientOptions) -> Result<()> {
    secrets::hide_in_url(url.as_str());
    show::step("Open the stream", "It stays open. Its first event says where to POST messages.");
    show::sent(format_args!("GET {}", url.path()));
    // Lesson 1 started a child process here. This line is the switch.
    let transport = SseClient::connect(url, headers).await.map_err(with_next_step)?;
    show::received(format_args!("event: endpoint\ndata: {}", transport.endpoint()));

    show::step(
        "Connect",
        "Each message is a POST. It gets 202, and the reply comes on the stream.",
    );
    // This transport is older than `server/discover`, and some of its servers crash on that.
    let mut options = options.clone();
    options.protocol.get_or_insert(ProtocolVersion::V_2024_11_05);
    let transport = options.watch("sse-demo", transport);
    let me = options.identity("sse-demo-client");
    let client = me.serve_with_lifecycle(transport, options.lifecycle()).await?;
    show::server(client.peer_info());

    show::step("List the tools", "From here on, nothing differs from lesson 1.");
    let tools = client.list_all_tools().await?;
    show::tools(&tools);

    show::step("Call them", "Someone else's server may lack lesson 1's tools: those are skipped.");
    for (tool, arguments) in sample_calls() {
        if tools.iter().any(|offered| offered.name == tool) {
            call(&client, tool, arguments).await?;
        }
    }

    show::step("Close", "The client drops the stream, and the server frees the session.");
    client.cancel().await?;

    show::next(&[
        ("cargo run -p sse-demo -- server", "the server alone, on port 8000"),
        ("cargo run -p sse-demo -- client --wire", "the client, in a second terminal"),
        ("cargo run -p http-demo", "lesson 5"),
    ]);
    Ok(())
}

pub fn sample_calls() -> [(&'static str, JsonObject); 2] {
    [("hello", object!({ "text": "Ferris" })), ("plus_tool", object!({ "a": 3, "b": 2 }))]
}

fn with_next_step(failure: Failure) -> anyhow::Error {
    let next_step = match &failure.cause {
        Cause::NothingListens => "In another terminal: cargo run -p sse-demo -- server".to_owned(),
        _ if failure.suggests_other_transport() => format!(
            "This client speaks HTTP+SSE. For a streamable HTTP server: \
             cargo run -p http-demo -- client {}",
            failure
                .url
                .strip_suffix("/sse")
                .map_or(failure.url.clone(), |base| format!("{base}/mcp"))
        ),
        _ => return failure.into(),
    };
    anyhow!("{failure}\n{next_step}")
}
