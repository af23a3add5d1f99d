//! Starting a stdio server as a child process, and making sure that it stops.

mod command;
mod environment;
mod nudge;
mod output;
mod process;

pub use command::ServerCommand;
pub use environment::minimal_environment;
pub(crate) use process::stop_all;
