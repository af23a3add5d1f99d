//! Opens a connection over whichever transport a server uses.

pub mod config;
mod login;
mod options;
mod sse;
pub mod target;
mod tool_filter;

use anyhow::Result;
use common::ClientOptions;
use rmcp::model::ProtocolVersion;
use rmcp::service::RunningService;
use rmcp::{ClientHandler, ClientLifecycleMode, RoleClient};
use transports::http::{Client, HttpError};

use crate::handler::Handler;
pub use login::{login, logout, offer_login};
use target::{Address, Remote, Target};

/// The same type for every transport, which is why the rest of the program need not care.
pub type Connection<H = Handler> = RunningService<RoleClient, H>;

/// The connection, and the name of its transport.
pub async fn connect<H: ClientHandler + Clone>(
    target: &Target,
    me: H,
    options: &ClientOptions,
) -> Result<(Connection<H>, &'static str)> {
    let name = &target.name;
    match target.address()? {
        Address::Stdio(command) => {
            let lifecycle = lifecycle(&me, options);
            Ok((transports::stdio::connect(name, command, me, lifecycle, options).await?, "stdio"))
        }
        Address::Http(remote) => {
            let client = remote.client(name)?;
            match over_http(name, remote, &client, me.clone(), options).await {
                Err(error) if login::offer(target, error.as_ref()).await? => {
                    over_http(name, remote, &client, me, options).await
                }
                outcome => outcome,
            }
        }
    }
}

/// A config's `"type": "sse"` is only a hint. If it is wrong, the transport is detected.
async fn over_http<H: ClientHandler + Clone>(
    name: &str,
    remote: &Remote,
    client: &Client,
    me: H,
    options: &ClientOptions,
) -> Result<(Connection<H>, &'static str)> {
    if remote.sse
        && let Ok(stream) = sse::open(remote, client).await
    {
        return Ok((sse::connect(name, stream, me, options).await?, "HTTP+SSE"));
    }
    detect(name, remote, client, me, options).await
}

/// As the specification says: POST first, and if that is turned away, GET the old event stream.
async fn detect<H: ClientHandler + Clone>(
    name: &str,
    remote: &Remote,
    client: &Client,
    me: H,
    options: &ClientOptions,
) -> Result<(Connection<H>, &'static str)> {
    let lifecycle = lifecycle(&me, options);
    let refused =
        match transports::http::connect(name, client, me.clone(), lifecycle, options).await {
            Ok(connection) => return Ok((connection, "streamable HTTP")),
            Err(error) if HttpError::suggests_other_transport(&error) => error,
            Err(error) => return Err(error),
        };
    match sse::open(remote, client).await {
        Ok(stream) => Ok((sse::connect(name, stream, me, options).await?, "HTTP+SSE")),
        Err(error) if HttpError::suggests_other_transport(&error) => Err(refused),
        Err(error) => Err(error),
    }
}

/// The current protocol with a fall-back to `initialize`, unless `--protocol` names a version.
fn lifecycle(me: &impl ClientHandler, options: &ClientOptions) -> ClientLifecycleMode {
    let preferred_versions = vec![ProtocolVersion::LATEST];
    let auto = ClientLifecycleMode::Auto { preferred_versions, legacy_version: None };
    options.pin_protocol(me.get_info(), auto).1
}
