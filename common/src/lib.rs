//! What every lesson shares: narration, the wire view and the flags. Each of these wraps a value
//! of rmcp's or tokio's, and a lesson works without them.

mod command_line;
mod environment;
mod errors;
mod options;
mod own_values;
pub mod show;
mod supervise;
pub mod text;
mod timeout;
mod wire;

pub use command_line::{command_line, expand_home};
pub use environment::minimal_environment;
pub use errors::{describe, refusal};
pub use options::ClientOptions;
pub use own_values::OwnValues;
pub use supervise::{supervise, until_ctrl_c};
pub use timeout::NO_ANSWER;
