//! The server: two functions, offered as tools.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{schemars, tool, tool_router};
use serde::Deserialize;

// A tool's arguments are a struct. It becomes the JSON Schema that clients see, and the
// doc comments become the descriptions that a model reads.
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

#[derive(Clone)]
pub struct HelloWorld;

#[tool_router(server_handler)]
impl HelloWorld {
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
}
