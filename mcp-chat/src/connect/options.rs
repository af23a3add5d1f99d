//! The flags that name servers.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use net::Token;

use super::config;
use super::target::{Address, Approved, Target};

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
    /// A variable for the servers that --server and --trust start; NAME alone passes yours on
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// An mcp.json, as Claude Desktop, Cursor or VS Code writes it; may be repeated
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,
}

impl ServerOptions {
    pub fn extend(&mut self, more: Self) {
        self.server.extend(more.server);
        self.trust.extend(more.trust);
        self.env.extend(more.env);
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
        add_variables(&mut targets, &self.env)?;
        add_token(&mut targets)?;
        for file in &self.config {
            targets.extend(config::read(file)?);
        }
        ensure!(
            !self.is_empty(),
            "no server to use: name one with --server TARGET or --config FILE"
        );
        ensure!(!targets.is_empty(), "no server to use: all those in --config are switched off");
        number_namesakes(&mut targets);
        Ok(targets)
    }
}

fn add_variables(targets: &mut [Target], flags: &[String]) -> Result<()> {
    let variables = flags.iter().map(|flag| variable(flag)).collect::<Result<Vec<_>>>()?;
    let mut used = variables.is_empty();
    for target in targets {
        if let Ok(Address::Stdio(command)) = &mut target.address {
            command.env.clone_from(&variables);
            used = true;
        }
    }
    ensure!(
        used,
        "--env is for a command given with --server or --trust. In a --config file, use `env`"
    );
    Ok(())
}

fn variable(flag: &str) -> Result<(String, String)> {
    ensure!(!flag.is_empty() && !flag.starts_with('='), "--env takes NAME or NAME=VALUE");
    if let Some((name, value)) = flag.split_once('=') {
        return Ok((name.to_owned(), common::expand_home(value.to_owned())));
    }
    // After `--env $KEY` by mistake, the flag is the key itself, so it is not repeated.
    let value = std::env::var(flag)
        .ok()
        .context("--env names a variable that is not set. Set it, or write --env NAME=VALUE")?;
    Ok((flag.to_owned(), value))
}

/// `MCP_TOKEN` belongs to one server, so it is sent only when there is no doubt which.
fn add_token(targets: &mut [Target]) -> Result<()> {
    let Some(token) = Token::from_env()? else { return Ok(()) };
    let remotes = targets.iter_mut().filter_map(|target| match &mut target.address {
        Ok(Address::Http(remote)) => Some((remote.url.origin(), &mut remote.headers)),
        _ => None,
    });
    let (origins, headers): (HashSet<_>, Vec<_>) = remotes.unzip();
    if origins.len() > 1 {
        output::warning(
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
