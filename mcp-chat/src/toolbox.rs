//! Many servers behind one `Tools`. Lesson 3's loop uses it unchanged, and never learns about
//! routing or approval.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use bmi_time::tools::{Tools, failure};
use common::describe;
use rmcp::model::{CallToolRequestParams, CallToolResult, Tool};

use crate::approval;
use crate::client::Servers;
use crate::translate;

/// The tools for one question.
pub struct Toolbox<'a> {
    servers: &'a mut Servers,
    /// From the name that the model sees, to the server and the tool as that server defines it.
    routes: HashMap<String, (String, Tool)>,
    has_listed: bool,
    /// The next call's arguments, as the model wrote them.
    written: &'a RefCell<String>,
}

impl<'a> Toolbox<'a> {
    pub fn new(servers: &'a mut Servers, written: &'a RefCell<String>) -> Self {
        servers.explained.clear();
        Self { servers, routes: HashMap::new(), has_listed: false, written }
    }
}

impl Tools for Toolbox<'_> {
    async fn list(&mut self) -> Result<Vec<Tool>> {
        let already_down = self.servers.down.len();
        let tools = match self.servers.tools().await {
            // The last server died during this question. The model can still say so.
            Err(_) if self.has_listed => {
                for (_, why) in self.servers.down.clone().into_iter().skip(already_down) {
                    self.servers.explain(why);
                }
                Vec::new()
            }
            tools => tools?,
        };
        self.has_listed = true;
        self.routes.clear();
        let mut for_model = Vec::new();
        for (name, (server, tool)) in translate::names::distinct(&tools).into_iter().zip(tools) {
            let mut offered = tool.clone();
            offered.name = name.clone().into();
            offered.input_schema = Arc::new(translate::schema::parameters(&tool.input_schema));
            for_model.push(offered);
            self.routes.insert(name, (server, tool));
        }
        Ok(for_model)
    }

    async fn call(&mut self, request: CallToolRequestParams) -> Result<CallToolResult> {
        let (name, tool) = self.routes.get(&*request.name).context("that tool is not listed")?;
        let server = self.servers.named(name)?;
        let arguments = request.arguments.unwrap_or_default();
        if let Err(error) = terminal::parse::check_numbers(&self.written.borrow()) {
            return Ok(failure(error.to_string()));
        }
        if !approval::may_run(server, tool, &arguments).await? {
            return Ok(failure("The user did not allow this call. Do not try it again."));
        }
        Ok(match server.call(tool, arguments).await {
            Ok(result) => translate::result::as_text(result),
            Err(ref error) if let Some(refusal) = common::refusal(error) => {
                failure(refusal.message.clone())
            }
            // Even if this server has died, the model can go on with the others.
            Err(error) => {
                self.servers.explain(describe(&error.into()));
                failure(format!(
                    "The server {name} did not answer. The call may or may not have run."
                ))
            }
        })
    }
}
