//! Opens the lesson's connection. When that fails, finds out what to tell the learner to do.

use anyhow::{Result, anyhow};
use common::{ClientOptions, secrets};
use net::{Cause, Token};
use reqwest::{StatusCode, Url};
use rmcp::service::RunningService;
use rmcp::{ClientHandler, ClientServiceExt, RoleClient};
use sse_demo::SseClient;

use crate::{HttpClient, failure, may_be_sse};

pub async fn connect<H: ClientHandler>(
    me: H,
    url: &Url,
    token: Option<&Token>,
    options: &ClientOptions,
) -> Result<RunningService<RoleClient, H>> {
    secrets::hide_in_url(url.as_str());
    let headers = token.map(Token::headers).unwrap_or_default();
    let transport = options.watch("http-demo", HttpClient::new(url, headers.clone())?);
    let error = match me.serve_with_lifecycle(transport, options.lifecycle()).await {
        Ok(client) => return Ok(client),
        Err(error) => error,
    };

    if may_be_sse(&error) && SseClient::connect(url, headers).await.is_ok() {
        let url = net::client::without_secrets(url);
        return Err(anyhow!(
            "{url} speaks the older HTTP+SSE transport, not streamable HTTP.\n\
             Use lesson 4's client: cargo run -p sse-demo -- client {url}"
        ));
    }
    let Some(failure) = failure(&error) else { return Err(error.into()) };
    let next_step = match failure.cause {
        Cause::NothingListens => "In another terminal: cargo run -p http-demo -- server",
        Cause::Status(StatusCode::UNAUTHORIZED, _) => "Set MCP_TOKEN to the server's token.",
        Cause::Status(StatusCode::FORBIDDEN, _) => {
            "To be reached by a name, http-demo's server needs --allow-host NAME."
        }
        _ => return Err(error.into()),
    };
    Err(anyhow!("{failure}\n{next_step}"))
}
