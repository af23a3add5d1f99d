//! The client: lesson 1's steps, with a URL where it had a child process.

use std::time::Duration;

use anyhow::{Context, Result};
use common::{ClientOptions, show};
use net::{Lesson, Token};
use reqwest::Url;
use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation, ProtocolVersion,
};
use rmcp::{ClientLifecycleMode, ClientServiceExt, object};
use tokio::time::timeout;

use crate::transport::SseClient;

const OPEN_TIMEOUT: Duration = Duration::from_secs(12);

pub fn title() {
    show::title(
        "Lesson 4: sse-demo",
        "A transport only carries messages. Swap it, and server and client stay the same.\n\
         HTTP+SSE is deprecated: a client lives on one open stream to one process, so a dropped\n\
         connection ends the session. Many servers still speak it. For a new one, see lesson 5.",
    );
}

pub async fn run(url: &Url, token: Option<Token>, options: &ClientOptions) -> Result<()> {
    show::step("Open the stream", "It stays open. Its first event says where to POST messages.");
    show::sent(format_args!("GET {url}"));
    let headers = token.as_ref().map_or_default(Token::headers);
    let http = net::client::builder(url).default_headers(headers).build()?;
    // Lesson 1 started a child process here. This line is the switch.
    let opening = SseClient::connect(http.clone(), url);
    let opened = timeout(OPEN_TIMEOUT, opening).await.ok();
    let transport = match opened.context("the server sent no `endpoint` event in time")? {
        Ok(transport) => transport,
        Err(error) => return Err(net::explain(error, &http, url, Lesson::SseDemo).await),
    };
    // Some servers copy the URL's key into the endpoint.
    let endpoint = transport.endpoint().as_str().replacen(&net::client::origin(url), "", 1);
    let endpoint = if net::client::is_echoed(url, &endpoint) { "…" } else { &endpoint };
    show::received(format_args!("event: endpoint\ndata: {endpoint}"));

    show::step(
        "Connect",
        "Each message is a POST. It gets 202, and the reply comes on the stream.",
    );
    // This transport is older than `server/discover`, and some of its servers crash on that.
    let me = Implementation::new("sse-demo-client", env!("CARGO_PKG_VERSION"));
    let me = ClientConfig::new(ClientCapabilities::default(), me)
        .with_protocol_version(ProtocolVersion::V_2024_11_05);
    let (me, lifecycle) = options.pin_protocol(me, ClientLifecycleMode::Initialize);
    let client = me.serve_with_lifecycle(options.watch("sse-demo", transport), lifecycle).await?;
    show::server(client.peer_info());

    show::step("List the tools", "From here on, nothing differs from lesson 1.");
    let tools = client.list_all_tools().await?;
    show::tools(&tools);

    show::step("Call them", "Someone else's server may lack lesson 1's tools: those are skipped.");
    let calls =
        [("hello", object!({ "text": "Ferris" })), ("plus_tool", object!({ "a": 3, "b": 2 }))];
    for (tool, arguments) in calls {
        if tools.iter().any(|offered| offered.name == tool) {
            show::call(tool, &arguments);
            let request = CallToolRequestParams::new(tool).with_arguments(arguments);
            show::result(&client.call_tool(request).await?);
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
