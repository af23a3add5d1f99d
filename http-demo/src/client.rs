//! The client: one call under each generation of the protocol, then progress, then cancelling.

use std::sync::Arc;

use anyhow::{Result, bail};
use common::{ClientOptions, show};
use net::{Lesson, Token};
use reqwest::Url;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation,
    ProgressNotificationParam, ProtocolVersion, ServerResult, Tool,
};
use rmcp::service::{NotificationContext, PeerRequestOptions, RequestHandle, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::NeverRetry;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, ClientLifecycleMode, ClientServiceExt, RoleClient, object};
use tokio::sync::Notify;

type Client = RunningService<RoleClient, Handler>;

/// Progress arrives apart from the call that it is about, so a client needs a handler for it.
struct Handler {
    me: ClientConfig,
    got_progress: Notify,
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        self.me.clone()
    }

    async fn on_progress(
        &self,
        report: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let total = report.total.map_or("?".to_owned(), |total| total.to_string());
        show::received(show::tr!("progress {}/{total}", report.progress));
        self.got_progress.notify_waiters();
    }
}

async fn connect(http: &reqwest::Client, url: &Url, options: &ClientOptions) -> Result<Client> {
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    // Left alone, rmcp tries for ever to reopen a stream to a server that has died.
    config.retry_config = Arc::new(NeverRetry::default());
    // An error page often repeats the URL, and a URL can hold a key.
    config.max_error_response_size = 0;
    let transport = StreamableHttpClientTransport::with_client(http.clone(), config);

    let me = Implementation::new("http-demo-client", env!("CARGO_PKG_VERSION"));
    let me = ClientConfig::new(ClientCapabilities::default(), me);
    let preferred_versions = vec![ProtocolVersion::LATEST];
    let legacy_version = Some(ProtocolVersion::LATEST_WITH_INITIALIZE);
    let lifecycle = ClientLifecycleMode::Auto { preferred_versions, legacy_version };
    let (me, lifecycle) = options.pin_protocol(me, lifecycle);
    let handler = Handler { me, got_progress: Notify::new() };
    Ok(handler.serve_with_lifecycle(options.watch("http-demo", transport), lifecycle).await?)
}

pub async fn run(url: &Url, token: Option<&Token>, options: &ClientOptions) -> Result<()> {
    // rmcp's default client opens a connection for each message, and sends loopback to a proxy.
    let headers = token.map_or_default(Token::headers);
    let http = net::client::builder(url).default_headers(headers).build()?;
    match steps(&http, url, options).await {
        // An error that the server sent speaks for itself. For the others, there is advice.
        Err(error) if error.downcast_ref().and_then(common::refusal).is_none() => {
            Err(net::explain(error, &http, url, Lesson::HttpDemo).await)
        }
        outcome => outcome,
    }
}

async fn steps(http: &reqwest::Client, url: &Url, options: &ClientOptions) -> Result<()> {
    show::step("Connect", "Every message is a POST to one URL, and its reply is the response.");
    let client = connect(http, url, options).await?;
    show::server(client.peer_info());
    let tools = client.list_all_tools().await?;
    show::tools(&tools);

    show::step(
        "Call a tool",
        "Since 2026-07-28 a request is complete in itself: any replica can answer.",
    );
    add(&client, &tools).await?;

    if options.protocol.is_none() {
        show::step(
            "Call it as an older client",
            "That takes a handshake first. The server may open a session, but need not.",
        );
        let options =
            ClientOptions { protocol: Some(ProtocolVersion::V_2025_11_25), ..options.clone() };
        let older = connect(http, url, &options).await?;
        show::server(older.peer_info());
        add(&older, &tools).await?;
        older.cancel().await?;
    }

    if tools.iter().any(|tool| tool.name == "slow_count") {
        show::step(
            "Watch a slow tool",
            "The response becomes a stream: progress first, then the result.",
        );
        let response = start_counting(&client, 5).await?.await_response().await?;
        let ServerResult::CallToolResult(result) = response else {
            bail!("slow_count did not answer with a tool's result");
        };
        show::result(&result);

        show::step("Cancel it", "The client closes the stream, and the tool stops.");
        let progress = client.service().got_progress.notified();
        let mut counting = start_counting(&client, 50).await?;
        tokio::select! {
            () = progress => {
                show::sent(show::translate("cancel"));
                counting.cancel(Some("seen enough".to_owned())).await?;
            }
            _ = &mut counting.rx => bail!("slow_count ended before it reported any progress"),
        }
    }
    client.cancel().await?;
    Ok(())
}

async fn add(client: &Client, tools: &[Tool]) -> Result<()> {
    if !tools.iter().any(|tool| tool.name == "plus_tool") {
        show::line("This server has no plus_tool. mcp-chat can call any tool.");
        return Ok(());
    }
    let arguments = object!({ "a": 3, "b": 2 });
    show::call("plus_tool", &arguments);
    let request = CallToolRequestParams::new("plus_tool").with_arguments(arguments);
    show::result(&client.call_tool(request).await?);
    Ok(())
}

/// Unlike `call_tool`, this returns at once, with a handle to await or to cancel.
async fn start_counting(client: &Client, steps: u32) -> Result<RequestHandle<RoleClient>> {
    let arguments = object!({ "steps": steps });
    show::call("slow_count", &arguments);
    let request =
        CallToolRequest::new(CallToolRequestParams::new("slow_count").with_arguments(arguments));
    Ok(client.send_cancellable_request(request.into(), PeerRequestOptions::no_options()).await?)
}

pub fn title() {
    show::title(
        "Lesson 5: http-demo",
        "Streamable HTTP is the transport for a server that many clients share.",
    );
}

pub fn what_next() {
    show::next(&[
        ("cargo run -p http-demo -- server", "the server alone, logging each request"),
        ("cargo run -p http-demo -- client --wire", "the client, in a second terminal"),
        ("cargo run -p ask-back", "lesson 6"),
    ]);
}
