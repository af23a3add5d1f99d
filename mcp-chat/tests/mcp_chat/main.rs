//! The real binary, with real servers on every transport and a scripted model.

mod commands;
mod conversation;
mod data;
mod harness;
mod lists;
mod scripted;
#[cfg(target_os = "linux")]
mod terminal;
mod translate;
