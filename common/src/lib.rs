//! What every lesson shares: narration, the wire view and the flags. Each of these wraps a value
//! of rmcp's or tokio's, and a lesson works without them.

mod child;
mod command_line;
mod deadline;
mod environment;
mod errors;
mod options;
mod own_values;
mod run;
pub mod secrets;
pub mod show;
mod stdio;
mod supervise;
pub mod text;
mod timeout;
mod unreadable;
pub mod wire;

pub use child::ServerCommand;
pub use command_line::{command_line, expand_home};
pub use environment::minimal_environment;
pub use errors::{describe, refusal};
pub use options::ClientOptions;
pub use own_values::OwnValues;
pub use run::{run, run_on_all_cores};
pub use stdio::serve_stdio;
pub use supervise::{supervise, until_ctrl_c};
pub use timeout::NO_ANSWER;
pub use unreadable::unreadable_reply;
