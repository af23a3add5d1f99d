//! Lesson 1's `hello`, written the shortest way that rmcp offers.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, schemars, tool, tool_handler, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Greeting {
    text: Option<String>,
}

pub struct Hello;

#[tool_router]
impl Hello {
    /// Say hello to someone, or to the world.
    #[tool]
    fn hello(Parameters(Greeting { text }): Parameters<Greeting>) -> String {
        format!("Hello, {}!", text.as_deref().unwrap_or("World"))
    }
}

#[tool_handler]
impl ServerHandler for Hello {}
