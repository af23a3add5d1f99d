//! Starting a stdio server as a child process, and making sure that it stops.

mod command;
mod nudge;
mod output;
mod process;

pub use command::ServerCommand;
pub(crate) use process::stop_all;
