//! The real binary, with real servers on every transport and a scripted model.

mod commands;
mod conversation;
mod harness;
#[cfg(target_os = "linux")]
mod terminal;
