//! The server: two quick tools, and a slow one that reports progress and can be cancelled.

use std::sync::LazyLock;
use std::time::Duration;

use rmcp::handler::server::{tool::ToolRouter, wrapper::Parameters};
use rmcp::model::{Implementation, ProgressNotificationParam, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, schemars, tool, tool_handler, tool_router};
use serde::Deserialize;
use tokio::sync::Semaphore;

/// Slow work piles up, so it needs a limit of its own. Each count holds one permit.
pub static COUNTING: Semaphore = Semaphore::const_new(MAX_COUNTING as usize);
pub const MAX_COUNTING: u32 = 2000;

#[derive(Deserialize, schemars::JsonSchema)]
struct Greeting {
    /// Who to greet. Leave it out to greet the world.
    text: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Numbers {
    /// The first number.
    a: f64,
    /// The second number.
    b: f64,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Count {
    /// How far to count, from 1 to 300. Each step takes a fifth of a second.
    #[schemars(range(min = 1, max = 300))]
    steps: u32,
}

#[derive(Clone)]
pub struct HttpDemo;

#[tool_router]
impl HttpDemo {
    /// Say hello to someone, or to the world.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn hello(Parameters(Greeting { text }): Parameters<Greeting>) -> String {
        let who = text.filter(|text| !text.is_empty());
        format!("Hello, {}!", who.as_deref().unwrap_or("World"))
    }

    /// Add two numbers.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn plus_tool(Parameters(Numbers { a, b }): Parameters<Numbers>) -> Result<String, String> {
        let sum = a + b;
        if !sum.is_finite() {
            return Err("the sum is too large for a floating-point number".to_owned());
        }
        Ok(sum.to_string())
    }

    /// Count slowly, reporting progress at each step. It can be cancelled.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn slow_count(
        Parameters(Count { steps }): Parameters<Count>,
        context: RequestContext<RoleServer>,
    ) -> Result<String, String> {
        // The schema's range only informs the client. Nothing enforces it but this.
        if !(1..=300).contains(&steps) {
            return Err("steps must be from 1 to 300".to_owned());
        }
        let _permit = COUNTING.try_acquire().map_err(|_| "the server is busy; try again soon")?;

        for step in 1..=steps {
            // A client that wants progress sends a token to label it with.
            if let Some(token) = context.meta.get_progress_token() {
                let progress = ProgressNotificationParam::new(token, step.into());
                let _ = context.peer.notify_progress(progress.with_total(steps.into())).await;
            }
            // Cancelling only sets this token. A tool that never looks at it runs on.
            let work = tokio::time::sleep(Duration::from_millis(200));
            if context.ct.run_until_cancelled(work).await.is_none() {
                eprintln!("slow_count was cancelled in step {step} of {steps}");
                return Err("cancelled".to_owned());
            }
        }
        Ok(format!("Counted to {steps}."))
    }
}

// The table from tool names to functions. A bare `#[tool_handler]` builds it again for each call.
static TOOLS: LazyLock<ToolRouter<HttpDemo>> = LazyLock::new(HttpDemo::tool_router);

#[tool_handler(router = TOOLS)]
impl ServerHandler for HttpDemo {
    fn get_info(&self) -> ServerConfig {
        let me = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build()).with_server_info(me)
    }
}
