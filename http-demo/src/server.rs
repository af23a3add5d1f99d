//! The server: lesson 1's tools and a slow one, on one HTTP endpoint.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use hello_world::HelloWorld;
use net::{Hosts, Token};
use rmcp::handler::server::{tool::ToolRouter, wrapper::Parameters};
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{RoleServer, ServerHandler, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;
use tokio::sync::Semaphore;

use crate::sessions::BoundedSessions;

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Count {
    /// How far to count, from 1 to 300. Each step takes a fifth of a second.
    #[schemars(range(min = 1, max = 300))]
    pub steps: u32,
}

#[derive(Clone, Copy)]
pub struct HttpDemo {
    /// Where the server says what it is doing.
    pub log: fn(&str),
}

#[tool_router]
impl HttpDemo {
    /// Count slowly, reporting progress after each step. It can be cancelled.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn slow_count(
        &self,
        Parameters(Count { steps }): Parameters<Count>,
        context: RequestContext<RoleServer>,
    ) -> Result<String, String> {
        // The schema's range only informs the client. Nothing enforces it but this.
        if !(1..=300).contains(&steps) {
            return Err("steps must be from 1 to 300".to_owned());
        }
        // Slow work piles up, so it needs a limit of its own.
        static RUNNING: Semaphore = Semaphore::const_new(2000);
        let _place = RUNNING.try_acquire().map_err(|_| "the server is busy; try again soon")?;

        for step in 1..=steps {
            // Cancelling only sets this token. A tool that never looks at it runs on.
            let work = tokio::time::sleep(Duration::from_millis(200));
            if context.ct.run_until_cancelled(work).await.is_none() {
                (self.log)(&format!("slow_count was cancelled in step {step} of {steps}"));
                return Err("cancelled".to_owned());
            }
            // A client that wants progress sends a token to label it with.
            if let Some(token) = context.meta.get_progress_token() {
                let progress = ProgressNotificationParam::new(token, step.into());
                let _ = context.peer.notify_progress(progress.with_total(steps.into())).await;
            }
        }
        Ok(format!("Counted to {steps}."))
    }
}

static TOOLS: LazyLock<ToolRouter<HttpDemo>> = LazyLock::new(|| {
    HttpDemo::tool_router()
        .with_route((HelloWorld::hello_tool_attr(), HelloWorld::hello))
        .with_route((HelloWorld::plus_tool_tool_attr(), HelloWorld::plus_tool))
});

#[tool_handler(name = "http-demo", router = TOOLS)]
impl ServerHandler for HttpDemo {}

/// Serves `path`, with or without a slash at its end.
pub fn app(server: HttpDemo, path: &str, hosts: Hosts, token: Option<Token>) -> Router {
    let config = StreamableHttpServerConfig::default()
        // Plain JSON for a reply that is one message. Progress still turns it into a stream.
        .with_json_response(true)
        // No stream is resumed, so none needs to start with an event that says how.
        .with_sse_retry(None)
        // Only because `net::guard` below checks Host, and Origin too.
        .disable_allowed_hosts();
    let sessions = Arc::new(BoundedSessions::default());
    // The closure runs for every stateless request, so it must be cheap.
    let mcp = StreamableHttpService::new(move || Ok(server), sessions, config);

    let wrong_path = format!("This is http-demo. Its endpoint is {path}, for `http-demo client`.");
    let mut app = Router::new().route_service(path, mcp.clone());
    if path != "/" {
        app = app.route_service(&format!("{path}/"), mcp);
    }
    let app = net::guard(app.fallback((StatusCode::NOT_FOUND, wrong_path)), hosts);
    match token {
        Some(token) => token.protect(app),
        None => app,
    }
}
