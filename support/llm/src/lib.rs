//! One turn from any OpenAI-compatible model. Nothing here knows MCP.
//!
//! [`Settings`] say which model, [`Model::start`] gets it ready, and [`Model::reply`] sends a
//! conversation and returns the model's [`Turn`]. The rule throughout: be lenient in what is
//! read from a provider, and send back what it gave.

mod embedded;
mod http;
mod message;
mod model;
mod prompt_mode;
mod reply;
mod request;
mod settings;

#[cfg(feature = "local-model")]
pub use embedded::export as export_embedded_model;
pub use message::{Call, Message, Tool, Turn, valid_name};
pub use model::{Model, Progress};
pub use request::{Request, ToolMode};
pub use settings::Settings;

/// A JSON object.
pub type Object = serde_json::Map<String, serde_json::Value>;
