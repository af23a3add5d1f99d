//! The real binary, with real servers on every transport and a scripted model.

mod commands;
mod config;
mod conversation;
mod harness;
mod processes;
#[cfg(target_os = "linux")]
mod terminal;
