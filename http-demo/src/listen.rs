//! `http-demo server`: where to listen, and what must change when that is beyond this machine.

use std::net::SocketAddr;

use anyhow::Result;
use common::{secrets, show};
use net::{Hosts, Token};
use tokio_util::sync::CancellationToken;

use crate::server::{self, HttpDemo};

#[derive(clap::Args)]
pub struct ServerOptions {
    /// The address to listen on. 0.0.0.0 opens the server to your network, behind a token
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port; 0 picks a free one
    #[arg(long, default_value_t = 8000)]
    port: u16,
    /// The path of the endpoint
    #[arg(long, default_value = "/mcp", value_parser = endpoint_path)]
    path: String,
    /// A name that clients may use for this server, besides its addresses; repeatable
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
}

pub async fn run(options: ServerOptions, token: Option<Token>) -> Result<()> {
    let ServerOptions { host, port, path, allow_host } = options;
    let listener = net::listen(&host, port).await?;
    let bound = listener.local_addr()?;
    let addresses = net::own_addresses(bound.ip())?;

    let mut hosts = Hosts::loopback();
    let own_names = addresses.iter().map(ToString::to_string).chain([host]);
    for name in own_names.chain(allow_host) {
        hosts.allow(&name)?;
    }

    let urls: Vec<_> = (addresses.iter())
        .map(|&address| format!("http://{}{path}", SocketAddr::new(address, bound.port())))
        .collect();
    let is_open = !bound.ip().to_canonical().is_loopback();
    let made = (is_open && token.is_none()).then(Token::random);
    // The last address is the one that surely works from this machine.
    if let Some(url) = urls.last() {
        show::aside(show::BOLD, format_args!("Listening on {url}"));
    }
    if is_open {
        invite(&urls, made.as_ref());
    } else {
        let same_token = if token.is_some() { ", with the same MCP_TOKEN" } else { "" };
        show::note(format_args!("In another terminal{same_token}: {CLIENT} {}", urls[0]));
    }

    let token = token.or(made).inspect(|token| secrets::hide(token.reveal()));
    let app = server::app(HttpDemo { log: net::log::line }, &path, hosts, token);
    net::serve(listener, net::log::requests(app), CancellationToken::new()).await;
    Ok(())
}

const CLIENT: &str = "cargo run -p http-demo -- client";

/// Prints what others paste. A token that the user chose is theirs to hand out, and not shown.
fn invite(urls: &[String], made: Option<&Token>) {
    show::warning(
        "other machines can reach this server, and plain HTTP is unencrypted: whoever can watch \
         the network can read the token and every call. Beyond a classroom, put HTTPS in front.",
    );
    let (token, about) = match made {
        Some(token) => (token.reveal(), "MCP_TOKEN is not set, so a token was made for this run."),
        None => ("TOKEN", "Replace TOKEN with the value of your MCP_TOKEN."),
    };
    let Some((url, others)) = urls.split_first() else { return };
    show::aside(
        show::PLAIN,
        format_args!(
            "{about} Clients paste:\n  \
             MCP_TOKEN={token} {CLIENT} {url}\n\
             or, in PowerShell:\n  \
             $env:MCP_TOKEN='{token}'; {CLIENT} {url}"
        ),
    );
    if !others.is_empty() {
        show::note(format_args!("This machine's other addresses: {}", others.join(" ")));
    }
    show::note("To be reached by a name instead of an address, add --allow-host NAME.");
}

/// `mcp`, `/mcp` and `/mcp/` all mean `/mcp`.
fn endpoint_path(text: &str) -> Result<String, &'static str> {
    let path = text.trim_matches('/');
    let is_plain = |part: &str| {
        !matches!(part, "" | "." | "..")
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~".contains(c))
    };
    if path.is_empty() || path.split('/').all(is_plain) {
        Ok(format!("/{path}"))
    } else {
        Err("use ASCII letters, digits, `-`, `_`, `.` and `/`, as in api/mcp")
    }
}
