//! The client: one call under each generation of the protocol, then progress, then cancelling.

use anyhow::{Result, bail};
use common::{ClientOptions, show};
use hello_world::client::call;
use net::Token;
use reqwest::Url;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientConfig, ProgressNotificationParam,
    ProtocolVersion, ServerResult, Tool,
};
use rmcp::service::{NotificationContext, PeerRequestOptions, RequestHandle};
use rmcp::{ClientHandler, Peer, RoleClient, object};
use sse_demo::client::sample_calls;
use tokio::sync::mpsc;

use crate::connect::connect;
use crate::progress::Bar;

/// Progress arrives apart from the call that it is about, so a client needs a handler for it.
struct Listener {
    identity: ClientConfig,
    progress: mpsc::Sender<ProgressNotificationParam>,
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        self.identity.clone()
    }

    async fn on_progress(
        &self,
        progress: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let _ = self.progress.try_send(progress);
    }
}

pub async fn run(url: &Url, token: Option<&Token>, options: &ClientOptions) -> Result<()> {
    show::step("Connect", "Every message is a POST to one URL, and its reply is the response.");
    let (progress, mut reports) = mpsc::channel(64);
    let me = Listener { identity: options.identity("http-demo-client"), progress };
    let client = connect(me, url, token, options).await?;
    show::server(client.peer_info());
    let tools = client.list_all_tools().await?;
    show::tools(&tools);

    show::step(
        "Call a tool",
        "Since 2026-07-28 a request is complete in itself: any replica can answer.",
    );
    call_one(&client, &tools).await?;

    if options.protocol.is_none() {
        show::step(
            "Call it as an older client",
            "That takes a handshake, and a session that the server must keep.",
        );
        let options =
            ClientOptions { protocol: Some(ProtocolVersion::V_2025_11_25), ..options.clone() };
        let older = connect(options.identity("http-demo-client"), url, token, &options).await?;
        show::server(older.peer_info());
        call_one(&older, &tools).await?;
        older.cancel().await?;
    }

    if tools.iter().any(|tool| tool.name == "slow_count") {
        show::step(
            "Watch a slow tool",
            "The response becomes a stream: progress first, then the result.",
        );
        let counting = start_counting(&client, 5).await?;
        let ServerResult::CallToolResult(result) =
            Bar::new().follow(&mut reports, counting.await_response()).await?
        else {
            bail!("slow_count did not answer with a tool's result");
        };
        show::result(&result);

        show::step(
            "Cancel it",
            "The client closes the stream (an older one sends a notification).",
        );
        let mut counting = start_counting(&client, 50).await?;
        Bar::new().follow_for(2, &mut reports, &mut counting.rx).await;
        show::sent("cancel");
        counting.cancel(Some("seen enough".to_owned())).await?;
    }
    client.cancel().await?;
    Ok(())
}

/// Someone else's server may have only one of lesson 1's tools, or neither.
async fn call_one(client: &Peer<RoleClient>, tools: &[Tool]) -> Result<()> {
    let mut calls = sample_calls().into_iter().rev();
    match calls.find(|(name, _)| tools.iter().any(|tool| tool.name == *name)) {
        Some((tool, arguments)) => call(client, tool, arguments).await?,
        None => show::line("This server has none of lesson 1's tools. mcp-chat can call any tool."),
    }
    Ok(())
}

/// Unlike `call_tool`, this returns at once, with a handle to await or to cancel.
async fn start_counting(
    client: &Peer<RoleClient>,
    steps: u32,
) -> Result<RequestHandle<RoleClient>> {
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
