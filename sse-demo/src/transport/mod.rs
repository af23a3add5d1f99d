//! The HTTP+SSE transport of MCP 2024-11-05, both ends.
//!
//! To rmcp a transport is three methods: `send` a message, `receive` one, and `close`. A pipe
//! carries both directions, but HTTP lets only the client ask. So this one uses two endpoints:
//!
//! ```text
//! GET  /sse                       stays open: server-sent events, server to client
//!        event: endpoint          first, where to POST
//!        event: message           then one event for each of the server's messages
//! POST /messages/?session_id=…    one message, client to server; answered 202 Accepted
//! ```

mod client;
mod events;
mod origin;
mod server;
mod sessions;

pub use client::{SseClient, SseError};
pub use server::router;
pub use sessions::MAX_SESSIONS;
