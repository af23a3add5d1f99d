//! One server that we are connected to.

use anyhow::Result;
use common::{ClientOptions, describe, show};
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, Implementation,
    JsonObject, ProtocolVersion, ServerCapabilities, Tool,
};
use rmcp::service::ClientCacheConfig;
use rmcp::{ClientLifecycleMode, ServiceError};

use crate::connect::target::{Approved, Target};
use crate::connect::{self, Connection};
use crate::handler::{Handler, LazyModel};
use crate::listing::list_all;

pub struct Server {
    pub name: String,
    pub transport: &'static str,
    pub connection: Connection,
    /// The tools that the user said "always" to, as they were defined then.
    pub always_allowed: Vec<Tool>,
    target: Target,
}

impl Server {
    pub async fn connect(
        target: &Target,
        model: &LazyModel,
        yes: bool,
        options: &ClientOptions,
    ) -> Result<Self> {
        let name = target.name.clone();
        let me = Implementation::new("mcp-chat", env!("CARGO_PKG_VERSION"));
        // This version is the one that `initialize` offers to an older server.
        let me = ClientConfig::new(ClientCapabilities::default(), me)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let (config, _) = options.pin_protocol(me, ClientLifecycleMode::Initialize);
        let progress = Default::default();
        let me = Handler { server: name.clone(), config, model: model.clone(), yes, progress };
        // Boxed, as this future is large, and each caller would hold a copy of it on the stack.
        let (connection, transport) = Box::pin(connect::connect(target, me, options)).await?;
        // rmcp's cache would give an old answer, even for a server that has died since.
        connection.set_response_cache_config(ClientCacheConfig::disabled()).await;
        Ok(Self { name, transport, connection, always_allowed: Vec::new(), target: target.clone() })
    }

    pub fn capabilities(&self) -> ServerCapabilities {
        self.connection.peer_info().map_or_default(|info| info.capabilities.clone())
    }

    /// What the server says about how to use it.
    pub fn instructions(&self) -> Option<String> {
        self.connection.peer_info()?.instructions.clone().filter(|text| !text.trim().is_empty())
    }

    /// Whether `--yes`, `--trust` or `autoApprove` lets the model run `tool`.
    pub fn is_trusted_with(&self, tool: &Tool) -> bool {
        match &self.target.approved {
            Approved::All => true,
            Approved::Only(names) => self.connection.service().yes || names.contains(&*tool.name),
        }
    }

    /// Its tools, without those that its config excludes. Only these can be called.
    pub async fn tools(&self) -> Result<Vec<Tool>> {
        // A server need not have tools, and one that has none may refuse the question.
        if self.capabilities().tools.is_none() {
            return Ok(Vec::new());
        }
        let mut tools: Vec<Tool> = list_all(self).await?;
        self.target.tools.warn_of_unknown_names(&self.name, &tools);
        tools.retain(|tool| self.target.tools.allows(&tool.name));
        Ok(tools)
    }

    pub async fn call(
        &self,
        tool: &Tool,
        arguments: JsonObject,
    ) -> Result<CallToolResult, ServiceError> {
        let request = CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments);
        self.request(|| self.connection.call_tool(request.clone())).await
    }

    /// Sends a request during which the server may report progress and ask back.
    pub async fn request<T, F>(&self, send: impl Fn() -> F) -> Result<T, ServiceError>
    where
        F: Future<Output = Result<T, ServiceError>>,
    {
        self.signed_in(|| self.connection.service().progress.during(send())).await
    }

    /// Sends a request, and once more if the server wanted a sign-in and the user gave it.
    pub async fn signed_in<T, F>(&self, send: impl Fn() -> F) -> Result<T, ServiceError>
    where
        F: Future<Output = Result<T, ServiceError>>,
    {
        let outcome = send().await;
        if let Err(error) = &outcome {
            match Box::pin(connect::offer_login(&self.target, error)).await {
                Ok(true) => return send().await,
                Ok(false) => {}
                Err(error) => show::warning(describe(&error)),
            }
        }
        outcome
    }
}
