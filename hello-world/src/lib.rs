//! Lesson 1: a tool over stdio, and a client that calls it.

pub mod client;
pub mod server;

pub use server::HelloWorld;
