//! What the HTTP lessons share. Nothing here knows MCP.

pub mod client;
