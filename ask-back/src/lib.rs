//! Lesson 6: the server asks back, for a value from the user or a sentence from the model.

// 2026-07-28 deprecates sampling, but servers still use it.
#![allow(deprecated)]

pub mod client;
pub mod elicitation;
mod input_request;
pub mod sampling;
pub mod server;

pub use server::AskBack;
