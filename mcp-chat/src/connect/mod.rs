//! Opens a connection over whichever transport a server uses.

pub mod config;
pub mod target;

use anyhow::Result;
use common::{ClientOptions, ServerCommand, secrets};
use http_demo::HttpClient;
use reqwest::{Url, header::HeaderMap};
use rmcp::service::RunningService;
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient};
use sse_demo::SseClient;

use crate::connect::target::Address;
use crate::handler::Handler;

/// The same type for every transport, which is why the rest of the program need not care.
pub type Connection = RunningService<RoleClient, Handler>;

/// The connection, and the name of its transport.
pub async fn connect(
    address: Address,
    me: Handler,
    options: &ClientOptions,
) -> Result<(Connection, &'static str)> {
    match address {
        Address::Stdio(command) => {
            let command = ServerCommand { name: me.server.clone(), ..command };
            Ok((command.connect(me, options).await?, "stdio"))
        }
        Address::Http { url, headers, sse } => {
            secrets::hide_in_url(url.as_str());
            if sse && let Ok(transport) = SseClient::connect(&url, headers.clone()).await {
                return over_sse(transport, me, options).await;
            }
            detect(&url, headers, me, options).await
        }
    }
}

/// As the specification says: POST first, and if that is turned away, GET the old event stream.
async fn detect(
    url: &Url,
    headers: HeaderMap,
    me: Handler,
    options: &ClientOptions,
) -> Result<(Connection, &'static str)> {
    let transport = options.watch(&me.server, HttpClient::new(url, headers.clone())?);
    let refused = match me.clone().serve_with_lifecycle(transport, options.lifecycle()).await {
        Ok(connection) => return Ok((connection, "streamable HTTP")),
        Err(error) if http_demo::may_be_sse(&error) => error,
        Err(error) => return Err(error.into()),
    };
    match SseClient::connect(url, headers).await {
        Ok(transport) => over_sse(transport, me, options).await,
        Err(failure) if failure.suggests_other_transport() => Err(refused.into()),
        Err(failure) => Err(failure.into()),
    }
}

async fn over_sse(
    transport: SseClient,
    me: Handler,
    options: &ClientOptions,
) -> Result<(Connection, &'static str)> {
    let transport = options.watch(&me.server, transport);
    // This transport is older than `server/discover`, and some of its servers crash on that.
    let lifecycle = if options.protocol.is_some() {
        options.lifecycle()
    } else {
        ClientLifecycleMode::Initialize
    };
    Ok((me.serve_with_lifecycle(transport, lifecycle).await?, "HTTP+SSE"))
}
