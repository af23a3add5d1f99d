//! The client: many servers behind one `ToolSource`. Lesson 3's loop uses it unchanged, and
//! never learns about routing or approval.

use anyhow::{Context, Result, anyhow, bail, ensure};
use ask_back::sampling::LazyModel;
use bmi_time::tool_source::failure;
use bmi_time::{ServerTool, ToolSource};
use common::{ClientOptions, describe, show};
use futures::future::join_all;
use rmcp::model::{
    CallToolRequestParams, CallToolResult, JsonObject, ReadResourceRequestParams,
    ReadResourceResult, ServerCapabilities,
};

use crate::approval;
use crate::connect::target::{Approved, Target};
use crate::connect::{Connection, connect};
use crate::handler::Handler;

pub struct Server {
    pub name: String,
    pub transport: &'static str,
    pub connection: Connection,
    approved: Approved,
}

pub struct Servers {
    pub up: Vec<Server>,
    /// The name of each server that failed, and why.
    pub down: Vec<(String, String)>,
    targets: Vec<Target>,
    model: LazyModel,
    yes: bool,
    options: ClientOptions,
}

impl Servers {
    /// Connects to all of them at once. It fails only if none can be reached.
    pub async fn connect(
        targets: Vec<Target>,
        model: &LazyModel,
        yes: bool,
        options: &ClientOptions,
    ) -> Result<Self> {
        let (model, options) = (model.clone(), options.clone());
        let mut servers = Self { up: Vec::new(), down: Vec::new(), targets, model, yes, options };
        servers.reconnect().await?;
        Ok(servers)
    }

    /// Starts every server afresh, for one that has died or whose code has changed.
    pub async fn reconnect(&mut self) -> Result<()> {
        self.close().await;
        self.down.clear();
        let attempts = self.targets.iter().map(async |target| {
            let Target { name, address, approved } = target.clone();
            let me = Handler {
                server: name.clone(),
                identity: self.options.identity("mcp-chat"),
                model: self.model.clone(),
                yes: self.yes,
                progress: Default::default(),
            };
            let approved = if self.yes { Approved::All } else { approved };
            let address = address.map_err(|why| (name.clone(), why))?;
            match connect(address, me, &self.options).await {
                Ok((connection, transport)) => Ok(Server { name, transport, connection, approved }),
                Err(error) => Err((name, describe(&error))),
            }
        });
        let outcomes = join_all(attempts).await;
        self.sort_out(outcomes)
    }

    /// Asks every server at once. One that fails is named and left out until `reconnect`.
    pub async fn ask_each<T>(
        &mut self,
        ask: impl AsyncFn(&mut Server) -> Result<T>,
    ) -> Result<Vec<T>> {
        let outcomes = join_all(self.up.iter_mut().map(|server| ask(server))).await;
        let mut answers = Vec::new();
        let servers = std::mem::take(&mut self.up).into_iter().zip(outcomes);
        self.sort_out(servers.map(|(server, outcome)| match outcome {
            Ok(answer) => {
                answers.push(answer);
                Ok(server)
            }
            Err(error) => Err((server.name, describe(&error))),
        }))?;
        Ok(answers)
    }

    fn sort_out(
        &mut self,
        outcomes: impl IntoIterator<Item = Result<Server, (String, String)>>,
    ) -> Result<()> {
        let known = self.down.len();
        for outcome in outcomes {
            match outcome {
                Ok(server) => self.up.push(server),
                Err(failed) => self.down.push(failed),
            }
        }
        if self.up.is_empty() {
            ensure!(!self.down.is_empty(), "no server is connected: try /reconnect");
            let reasons: Vec<_> =
                self.down.iter().map(|(name, why)| format!("{name}: {why}")).collect();
            bail!("{}", reasons.join("\n"));
        }
        for (name, why) in &self.down[known..] {
            show::warning(format_args!("going on without {name}: {why}"));
        }
        Ok(())
    }

    pub fn named(&mut self, name: &str) -> Result<&mut Server> {
        let server = self.up.iter_mut().find(|server| server.name == name);
        server.with_context(|| format!("{name} is no longer connected"))
    }

    /// A URI does not say whose it is, so each server that has resources is tried in turn.
    pub async fn read(&self, uri: &str) -> Result<ReadResourceResult> {
        let mut reasons = Vec::new();
        for server in self.up.iter().filter(|server| server.offers().resources.is_some()) {
            match server
                .waiting_for(server.connection.read_resource(ReadResourceRequestParams::new(uri)))
                .await
            {
                Ok(resource) => return Ok(resource),
                Err(error) => reasons.push(format!("{}: {}", server.name, describe(&error.into()))),
            }
        }
        match reasons.is_empty() {
            true => bail!("cannot read {uri}: no server here offers resources"),
            false => Err(anyhow!(reasons.join("\n"))),
        }
    }

    pub async fn close(&mut self) {
        join_all(self.up.drain(..).map(|server| server.connection.cancel())).await;
    }
}

impl ToolSource for Servers {
    async fn list(&mut self) -> Result<Vec<ServerTool>> {
        let lists = self.ask_each(async |server| {
            let mut tools = server.connection.list().await?;
            tools.iter_mut().for_each(|tool| tool.server.clone_from(&server.name));
            Ok(tools)
        });
        Ok(lists.await?.into_iter().flatten().collect())
    }

    async fn call(&mut self, tool: &ServerTool, arguments: JsonObject) -> Result<CallToolResult> {
        let server = self.named(&tool.server)?;
        if !approval::may_run(tool, &arguments, &mut server.approved).await? {
            return Ok(failure("The user did not allow this call. Do not try it again."));
        }
        // Even if this server has died, the model can go on with the others.
        server.call(&tool.tool.name, arguments).await.or_else(|error| {
            match common::refusal(&error) {
                Some(refusal) => Ok(failure(refusal.message.clone())),
                None => {
                    show::warning(describe(&error.into()));
                    Ok(failure(format!(
                        "The server {} did not answer. The call may or may not have run.",
                        server.name
                    )))
                }
            }
        })
    }
}

impl Server {
    pub fn offers(&self) -> ServerCapabilities {
        self.connection.peer_info().map(|info| info.capabilities.clone()).unwrap_or_default()
    }

    pub async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
    ) -> Result<CallToolResult, rmcp::ServiceError> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        self.waiting_for(self.connection.call_tool(request)).await
    }

    /// Runs a request during which the server may report progress and ask back.
    pub async fn waiting_for<T>(&self, request: impl Future<Output = T>) -> T {
        self.connection.service().progress.during(request).await
    }
}
