//! `http-demo server`: where to listen, and what must change when that is beyond this machine.

use std::net::SocketAddr;

use anyhow::Result;
use axum::http::StatusCode;
use axum::serve::ListenerExt;
use common::show;
use net::Token;
use tokio::net::TcpListener;

use crate::router::{Options, router};
use crate::server::HttpDemo;

const CLIENT: &str = "cargo run -p http-demo -- client";
const WRONG_PATH: &str = "This is http-demo, for `http-demo client`. Use the URL that it printed.";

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
    #[arg(long, value_name = "NAME", value_parser = net::host_name)]
    allow_host: Vec<String>,
    /// Keep a session for each client older than 2026-07-28
    #[arg(long)]
    sessions: bool,
}

pub async fn run(options: ServerOptions, token: Option<Token>) -> Result<()> {
    let ServerOptions { host, port, path, allow_host: mut hosts, sessions } = options;
    let listener = TcpListener::bind((host.trim_matches(['[', ']']), port)).await;
    let listener = listener.map_err(|error| net::cannot_listen(error, &host, port))?;

    let bound = listener.local_addr()?;
    let mut urls = Vec::new();
    hosts.push(net::host_name(&host)?);
    for address in net::own_addresses(bound.ip())? {
        hosts.push(net::host_name(&address.to_string())?);
        urls.push(format!("http://{}{path}", SocketAddr::new(address, bound.port())));
    }
    // A server that other machines can reach never runs without a token.
    let is_open = !bound.ip().to_canonical().is_loopback();
    let made = (is_open && token.is_none()).then(Token::random);
    invite(&urls, is_open, made.as_ref());
    let token = token.or(made).map(|token| token.reveal().to_owned());
    token.iter().for_each(|token| show::secrets::hide(token));

    let app = router(&path, || HttpDemo, Options { token, hosts, sessions });
    let app = app.fallback((StatusCode::NOT_FOUND, WRONG_PATH));
    // This line is optional: it logs requests, and drops clients that stall or send too much.
    let (listener, app) = net::with_limits(listener, net::log::requests(app));
    // Without TCP_NODELAY, a reply's second small write waits about 40 ms for the client's ACK.
    let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
    Ok(axum::serve(listener, app).await?)
}

/// Prints what clients paste. A token that the user chose is theirs to hand out, and not shown.
fn invite(urls: &[String], is_open: bool, made: Option<&Token>) {
    // The first URL is the likeliest to work from other machines, and the last from this one.
    let (Some(url), Some(own_url)) = (urls.first(), urls.last()) else { return };
    show::aside(show::BOLD, format_args!("Listening on {own_url}"));
    if !is_open {
        return show::note(format_args!("In another terminal: {CLIENT} {url}"));
    }
    show::warning(
        "other machines can reach this server, and plain HTTP is unencrypted: whoever can watch \
         the network can read the token and every call. Beyond a classroom, put HTTPS in front.",
    );
    let (token, about) = match made {
        Some(token) => (token.reveal(), "MCP_TOKEN is not set, so a token was made for this run."),
        None => ("TOKEN", "Replace TOKEN with the value of your MCP_TOKEN."),
    };
    show::aside(show::PLAIN, about);
    show::aside(
        show::PLAIN,
        format_args!(
            "Clients paste:\n  MCP_TOKEN={token} {CLIENT} {url}\n\
             or, in PowerShell:\n  $env:MCP_TOKEN='{token}'; {CLIENT} {url}"
        ),
    );
    if urls.len() > 1 {
        show::note(format_args!("This machine's other addresses: {}", urls[1..].join(" ")));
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
