//! A server to connect to, whether it came from the command line or from a file.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use common::{ServerCommand, secrets, show};
use net::Token;
use reqwest::{Url, header::HeaderMap};

use super::config;

#[derive(Clone)]
pub struct Target {
    pub name: String,
    /// `Err` for an entry that cannot be used. It is reported like a server that fails to start.
    pub address: Result<Address, String>,
    pub approved: Approved,
}

#[derive(Clone)]
pub enum Address {
    Stdio(ServerCommand),
    /// `sse` is a config's hint. Without it, or if it is wrong, the transport is detected.
    Http {
        url: Url,
        headers: HeaderMap,
        sse: bool,
    },
}

/// The tools that may run without asking the user.
#[derive(Clone)]
pub enum Approved {
    All,
    Only(HashSet<String>),
}

// Not `global`: clap would let a `--server` after the command replace those before it.
#[derive(clap::Args)]
#[command(next_help_heading = "Servers", about = None, long_about = None)]
pub struct ServerOptions {
    /// A command line, a .py or .js script, or a URL; may be repeated
    #[arg(long, value_name = "TARGET")]
    server: Vec<String>,
    /// Like --server, for a server whose tools may run without asking
    #[arg(long, value_name = "TARGET")]
    trust: Vec<String>,
    /// An mcp.json, as Claude Desktop, Cursor or VS Code writes it; may be repeated
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,
}

impl ServerOptions {
    pub fn extend(&mut self, more: Self) {
        self.server.extend(more.server);
        self.trust.extend(more.trust);
        self.config.extend(more.config);
    }

    pub fn is_empty(&self) -> bool {
        self.server.is_empty() && self.trust.is_empty() && self.config.is_empty()
    }

    pub fn targets(&self) -> Result<Vec<Target>> {
        let asking =
            self.server.iter().map(|text| Target::parse(text, Approved::Only(HashSet::new())));
        let trusted = self.trust.iter().map(|text| Target::parse(text, Approved::All));
        let mut targets = asking.chain(trusted).collect::<Result<Vec<_>>>()?;
        add_token(&mut targets)?;
        for file in &self.config {
            targets.extend(config::read(file)?);
        }
        ensure!(
            !targets.is_empty(),
            "no server to use: name one with --server TARGET or --config FILE"
        );
        number_namesakes(&mut targets);
        Ok(targets)
    }
}

impl Target {
    pub fn parse(text: &str, approved: Approved) -> Result<Self> {
        let start = text.trim_start().to_lowercase();
        let is_url = start.split('/').next().is_some_and(|head| {
            matches!(head, "http:" | "https:" | "ws:" | "wss:")
                || head.starts_with("localhost:")
                || head.parse::<SocketAddr>().is_ok()
        });
        let (name, address) = if is_url {
            let url = net::client::parse_url(text)?;
            let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
            let name = format!("{}{port}", url.host_str().unwrap_or_default());
            (name, Address::Http { url, headers: HeaderMap::new(), sse: false })
        } else {
            let command = ServerCommand::parse(text)?;
            (command.name.clone(), Address::Stdio(command))
        };
        Ok(Self { name, address: Ok(address), approved })
    }
}

/// `MCP_TOKEN` belongs to one server, so it is sent only when there is no doubt which.
fn add_token(targets: &mut [Target]) -> Result<()> {
    let Some(token) = Token::from_env()? else { return Ok(()) };
    secrets::hide(token.reveal());
    let remote = targets.iter_mut().filter_map(|target| match &mut target.address {
        Ok(Address::Http { url, headers, .. }) => Some((url.origin(), headers)),
        _ => None,
    });
    let (origins, headers): (HashSet<_>, Vec<_>) = remote.unzip();
    if origins.len() > 1 {
        show::warning(
            "MCP_TOKEN is not sent, since it is unclear whose it is: give each server its `headers` in a --config file",
        );
    } else {
        headers.into_iter().for_each(|headers| *headers = token.headers());
    }
    Ok(())
}

/// Calls are routed by a server's name, so no two may share one.
fn number_namesakes(targets: &mut [Target]) {
    let mut taken = HashSet::new();
    for target in targets {
        let (base, mut number) = (target.name.clone(), 1);
        while !taken.insert(target.name.clone()) {
            number += 1;
            target.name = format!("{base}-{number}");
        }
    }
}
