//! Lesson 8: a server worth keeping.

pub mod client;
pub mod database;
pub mod server;
pub mod store;
pub mod types;
