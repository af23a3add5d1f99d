//! The client: any number of servers, side by side. One that fails takes no other down.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use common::{ClientOptions, describe, show};
use futures::future::join_all;
use rmcp::model::{ReadResourceRequestParams, ReadResourceResult, Tool};

use crate::connect::target::Target;
use crate::connected::Server;
use crate::handler::LazyModel;

pub struct Servers {
    pub up: Vec<Server>,
    /// The name of each server that failed, and why.
    pub down: Vec<(String, String)>,
    /// The reasons that the user has just been given. A dead server fails every request alike.
    pub explained: HashSet<String>,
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
        let (up, down, explained) = Default::default();
        let mut servers = Self { up, down, explained, targets, model, yes, options };
        servers.reconnect().await?;
        Ok(servers)
    }

    /// Starts every server afresh, for one that has died or whose code has changed.
    pub async fn reconnect(&mut self) -> Result<()> {
        self.close().await;
        self.down.clear();
        self.explained.clear();
        let attempts = self.targets.iter().map(async |target| {
            let server = Server::connect(target, &self.model, self.yes, &self.options).await;
            server.map_err(|error| (target.name.clone(), describe(&error)))
        });
        let outcomes = join_all(attempts).await;
        self.sort_out(outcomes)
    }

    /// Asks every server at once. One that fails is named and left out until `reconnect`.
    pub async fn ask_each<T>(&mut self, ask: impl AsyncFn(&Server) -> Result<T>) -> Result<Vec<T>> {
        let outcomes = join_all(self.up.iter().map(|server| ask(server))).await;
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
            match self.explained.contains(why) {
                true => show::warning(format_args!("going on without {name} from here on")),
                false => show::warning(format_args!("going on without {name}: {why}")),
            }
        }
        Ok(())
    }

    /// Says why a request failed, unless that has just been said.
    pub fn explain(&mut self, why: String) {
        if self.explained.insert(why.clone()) {
            show::warning(why);
        }
    }

    pub fn named(&mut self, name: &str) -> Result<&mut Server> {
        let server = self.up.iter_mut().find(|server| server.name == name);
        server.with_context(|| format!("{name} is no longer connected"))
    }

    /// Every server's tools, each with its server's name.
    pub async fn tools(&mut self) -> Result<Vec<(String, Tool)>> {
        let lists = self.ask_each(async |server| {
            let tools = server.tools().await?.into_iter();
            Ok(Vec::from_iter(tools.map(|tool| (server.name.clone(), tool))))
        });
        Ok(lists.await?.into_iter().flatten().collect())
    }

    /// A URI does not say whose it is, so each server that has resources is tried in turn.
    pub async fn read(&self, uri: &str) -> Result<ReadResourceResult> {
        let mut reasons = Vec::new();
        for server in self.up.iter().filter(|server| server.capabilities().resources.is_some()) {
            let read = || server.connection.read_resource(ReadResourceRequestParams::new(uri));
            match server.request(read).await {
                Ok(resource) => return Ok(resource),
                Err(error) => reasons.push(format!("{}: {}", server.name, describe(&error.into()))),
            }
        }
        ensure!(!reasons.is_empty(), "cannot read {uri}: no server here offers resources");
        bail!("{}", reasons.join("\n"))
    }

    pub async fn close(&mut self) {
        join_all(self.up.drain(..).map(|server| server.connection.cancel())).await;
    }
}
