//! The chores that every lesson shares. Nothing here is MCP that a lesson teaches: the
//! lessons call `rmcp` themselves.

mod child;
mod deadline;
mod errors;
mod options;
mod own_values;
mod run;
pub mod secrets;
pub mod show;
mod stdio;
pub mod text;
mod unreadable;
pub mod wire;

pub use child::{ServerCommand, minimal_environment};
pub use errors::{describe, refusal};
pub use options::ClientOptions;
pub use own_values::OwnValues;
pub use run::{run, run_on_all_cores, until_ctrl_c};
pub use stdio::serve_stdio;
pub use unreadable::unreadable_reply;
