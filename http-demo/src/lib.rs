//! Lesson 5: streamable HTTP, with progress, a token and replicas.

pub mod client;
pub mod demo;
pub mod listen;
pub mod router;
pub mod server;
