//! A server to connect to, whether it came from the command line or from a file.

use std::collections::HashSet;
use std::net::SocketAddr;

use anyhow::{Context, Result, anyhow};
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use sign_in::{OAuthSettings, SignIn};
use transports::http::Client;
use transports::stdio::ServerCommand;

pub use super::options::ServerOptions;
use super::tool_filter::ToolFilter;

#[derive(Clone)]
pub struct Target {
    pub name: String,
    /// `Err` for an entry that cannot be used. It is reported like a server that fails to start.
    pub address: Result<Address, String>,
    pub approved: Approved,
    pub tools: ToolFilter,
}

#[derive(Clone)]
pub enum Address {
    Stdio(ServerCommand),
    Http(Box<Remote>),
}

#[derive(Clone)]
pub struct Remote {
    pub url: Url,
    pub headers: HeaderMap,
    /// Whether its config says that it speaks HTTP+SSE.
    pub sse: bool,
    pub oauth: OAuthSettings,
}

/// The tools that may run without asking the user.
#[derive(Clone)]
pub enum Approved {
    All,
    Only(HashSet<String>),
}

impl Target {
    /// Reads a `--server` target: a URL, a command line, or a script.
    pub fn parse(text: &str, approved: Approved) -> Result<Self> {
        let start = text.trim_start().to_lowercase();
        let is_url = start.split('/').next().is_some_and(|head| {
            matches!(head, "http:" | "https:" | "ws:" | "wss:")
                || head.starts_with("localhost:")
                || head.parse::<SocketAddr>().is_ok()
        });
        let (name, address) = if is_url {
            let remote = Remote::new(text)?;
            let port = remote.url.port().map_or_default(|port| format!(":{port}"));
            let name = format!("{}{port}", remote.url.host_str().unwrap_or_default());
            (name, Address::Http(remote.into()))
        } else {
            let command = ServerCommand::parse(text)?;
            (command.name(), Address::Stdio(command))
        };
        Ok(Self { name, address: Ok(address), approved, tools: ToolFilter::default() })
    }

    /// The running program once more, as a server whose tools need no approval.
    pub fn this_program(
        name: &str,
        args: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let program = std::env::current_exe().context("cannot find this program's own file")?;
        let command = ServerCommand {
            program: program.display().to_string(),
            args: args.into_iter().map(Into::into).collect(),
            ..ServerCommand::default()
        };
        let (name, address) = (name.to_owned(), Ok(Address::Stdio(command)));
        Ok(Self { name, address, approved: Approved::All, tools: ToolFilter::default() })
    }

    pub(super) fn address(&self) -> Result<&Address> {
        self.address.as_ref().map_err(|why| anyhow!("{why}"))
    }
}

impl Remote {
    pub(super) fn new(url: &str) -> Result<Self> {
        let url = net::client::parse_url(url)?;
        net::client::keep_private(&url);
        Ok(Self { url, headers: HeaderMap::new(), sse: false, oauth: OAuthSettings::default() })
    }

    pub(super) fn sign_in(&self, name: &str) -> SignIn {
        SignIn::new(name, &self.url, self.oauth.clone())
    }

    pub(super) fn client(&self, name: &str) -> Result<Client> {
        let http = net::client::builder(&self.url).default_headers(self.headers.clone()).build()?;
        // reqwest sends a URL's user and password in that header too.
        let has_token = self.headers.contains_key(AUTHORIZATION) || !self.url.username().is_empty();
        let sign_in = (!has_token).then(|| self.sign_in(name));
        Ok(Client { http, url: self.url.clone(), sign_in, signed_out: false })
    }
}
