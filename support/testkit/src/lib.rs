//! A scripted OpenAI-compatible endpoint for tests and exercise checks. It is not a model.
//!
//! It runs on plain threads, so blocking and async tests use it alike:
//!
//! ```text
//! let endpoint = Endpoint::start([Reply::call("add", json!({"a": 2, "b": 3})), Reply::text("5")]);
//! let output = endpoint.configure(&mut command).output()?;
//! assert_eq!(endpoint.requests()[1].tool_results(), ["5"]);
//! ```

mod endpoint;
mod reply;
mod request;
mod strict;

pub use endpoint::{Endpoint, KEY, without_settings};
pub use reply::{Reply, event};
pub use request::Request;
