//! How the real binary names, starts, reaches and signs in to anyone's server.

mod config;
#[allow(dead_code, reason = "each test program uses a part of it")]
#[path = "../mcp_chat/harness.rs"]
mod harness;
mod http;
mod other_hosts;
mod processes;
mod scripted;
#[cfg(unix)]
mod secrets;
#[cfg(unix)]
mod sign_in;
#[cfg(unix)]
mod stdio;
