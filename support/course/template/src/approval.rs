//! Asks the user before the model runs a tool that can change something.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use rmcp::model::{CallToolRequestParams, CallToolResult, Tool};

use crate::client::Client;
use crate::terminal;
use crate::tools::{Tools, failure};

/// The server's tools, as the loop sees them.
pub struct Approval {
    pub client: Client,
    approve_all: bool,
    listed: Vec<Tool>,
}

impl Approval {
    pub fn new(client: Client, approve_all: bool) -> Self {
        Self { client, approve_all, listed: Vec::new() }
    }

    /// `read_only_hint` is only a hint. We believe it because the server is our own.
    fn is_read_only(&self, name: &str) -> bool {
        let tool = self.listed.iter().find(|tool| tool.name == name);
        tool.and_then(|tool| tool.annotations.as_ref()?.read_only_hint) == Some(true)
    }
}

impl Tools for Approval {
    async fn list(&mut self) -> Result<Vec<Tool>> {
        self.listed = self.client.list().await?;
        Ok(self.listed.clone())
    }

    async fn call(&mut self, request: CallToolRequestParams) -> Result<CallToolResult> {
        let name = &request.name;
        if !self.approve_all && !self.is_read_only(name) {
            let nobody = format!("{name} can change something, and nobody is there to approve it");
            ensure!(io::stdin().is_terminal(), "{nobody}: pass --yes");
            // The loop has just shown the call with its arguments.
            let answer = terminal::read_line(&format!("Run {name}? [y/N] "))?.unwrap_or_default();
            if !["y", "yes"].contains(&answer.to_lowercase().as_str()) {
                return Ok(failure("The user did not allow this call, so it did not run."));
            }
        }
        self.client.call(request).await
    }
}
