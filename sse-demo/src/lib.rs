//! Lesson 4: lesson 1's server switched to HTTP+SSE.

pub mod client;
pub mod server;
pub mod transport;
