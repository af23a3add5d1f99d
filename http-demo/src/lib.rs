//! Lesson 5: streamable HTTP, with progress, a token and replicas.

pub mod client;
mod connect;
pub mod demo;
pub mod listen;
mod progress;
pub mod router;
pub mod server;
mod sessions;
mod transport;

pub use server::HttpDemo;
pub use sessions::MAX_SESSIONS;
pub use transport::{HttpClient, failure, may_be_sse};
