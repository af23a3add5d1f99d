//! Lesson 6: the server asks back, for a value from the user or a sentence from the model.

// The lesson teaches sampling although 2026-07-28 deprecates it: servers still use it.
#![allow(deprecated)]

pub mod client;
pub mod form;
pub mod sampling;
pub mod server;
pub mod terminal;
pub mod typed;
mod way_back;

pub use server::AskBack;
